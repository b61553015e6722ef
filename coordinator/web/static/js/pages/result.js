// The mission's report, as muster report prints it.
import { getApiPath, getJson } from '../api.js';
import { renderButton, renderError, renderLoading } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatNumber } from '../format.js';
import { createLoader, getIntervalKey } from '../loader.js';
import { getTaskUrl } from '../route.js';

const reloadSeconds = 3;

function renderSpan({ text, style }, taskId) {
  if (style === 'strong') return h('strong', text);
  if (style !== 'literal') return text;
  return text === taskId ? h('a', { href: getTaskUrl(taskId) }, h('code', text)) : h('span.literal', text);
}

const renderLine = (line, taskId) => line.map((span) => renderSpan(span, taskId));

const renderEntry = ({ task_id: taskId, line, details }) =>
  h(
    'li',
    renderLine(line, taskId),
    details &&
      h(
        'ul',
        details.map((detail) => h('li', renderLine(detail))),
      ),
  );

export function createResultTab(id) {
  const node = h('.stack.result', renderLoading());
  let maxEntries = 100;
  let sections = [];

  function renderSection({ title, entries }) {
    const omittedCount = entries.length - maxEntries;
    return h(
      'section.panel.padded.stack',
      { 'data-key': title },
      h('h2', title),
      h('ul', entries.slice(0, maxEntries).map(renderEntry)),
      omittedCount > 0 &&
        h(
          '.row',
          renderButton('Show more', () => {
            maxEntries *= 4;
            showSections();
          }),
          h('span.muted', `${formatNumber(omittedCount)} more`),
        ),
    );
  }

  const showSections = () => patchChildren(node, sections.map(renderSection));
  const load = createLoader(
    () => getJson(`${getApiPath(id)}/report`),
    (report) => {
      sections = report.sections;
      showSections();
    },
    (error) => patchChildren(node, renderError(error)),
  );

  // A running mission changes many times a second, and its report can be large.
  const getReloadKey = ({ state, updated }) => (state === 'running' ? getIntervalKey(reloadSeconds) : updated);
  return { node, update: ({ overview }) => load(getReloadKey(overview)) };
}
