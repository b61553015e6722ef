import { renderButton } from './components.js';
import { h } from './dom.js';
import { formatCount } from './format.js';

const linesPerPage = 1500;

// formatDiffSize gives the number of lines and files, because a scrollable box can look complete when it is not.
export function formatDiffSize(text) {
  const files = text.match(/(^|\n)diff --git /g)?.length;
  return `${formatCount(text.trimEnd().split('\n').length, 'line')}${files ? ` in ${formatCount(files, 'file')}` : ''}`;
}

// renderDiff renders a patch, or any other text as a plan. It adds linesPerPage lines at a time.
export function renderDiff(text) {
  const lines = text.replace(/\n$/, '').split('\n');
  const node = h('.stack');
  let file;
  let renderedLineCount = 0;
  let oldLineNumber = 0;
  let newLineNumber = 0;
  let inHunk = false;

  function startFile(title) {
    file = h('details.file', { open: true }, h('summary', title));
    node.append(file);
    inHunk = false;
  }

  function appendLine(line) {
    const appendRow = (tone, oldNumber, newNumber) =>
      file.append(h(tone, h('i', oldNumber), h('i', newNumber), h('span', line || ' ')));
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (!text.startsWith('diff --git ')) {
      newLineNumber += 1;
      appendRow('', '', newLineNumber);
    } else if (line.startsWith('diff --git ')) {
      startFile(line.slice('diff --git '.length).replace(/^a\/(.*) b\/\1$/, '$1'));
    } else if (hunk) {
      oldLineNumber = Number(hunk[1]);
      newLineNumber = Number(hunk[2]);
      inHunk = true;
      appendRow('.busy');
    } else if (!inHunk) {
      if (!/^(index|---|\+\+\+) /.test(line)) appendRow('.idle');
    } else if (line[0] === '+') {
      appendRow('.success', '', newLineNumber);
      newLineNumber += 1;
    } else if (line[0] === '-') {
      appendRow('.error', oldLineNumber);
      oldLineNumber += 1;
    } else if (line[0] === ' ') {
      appendRow('', oldLineNumber, newLineNumber);
      oldLineNumber += 1;
      newLineNumber += 1;
    } else {
      appendRow('.idle');
    }
  }

  function appendPage() {
    lines.slice(renderedLineCount, renderedLineCount + linesPerPage).forEach(appendLine);
    renderedLineCount += linesPerPage;
    if (renderedLineCount >= lines.length) return;
    const moreButton = renderButton(`Show more: ${formatCount(lines.length - renderedLineCount, 'line')} left`, () => {
      moreButton.remove();
      appendPage();
    });
    node.append(moreButton);
  }

  if (!text.startsWith('diff --git ')) startFile('The plan');
  appendPage();
  return node;
}
