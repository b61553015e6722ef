// The card for one pending action. It is rendered for one version of the action, and never updated.
import { getApiPath, getJson } from './api.js';
import { openRaiseDialog, openRejectDialog, openRetryDialog, renderAnswerForm, runCommand } from './commands.js';
import { renderButton, renderError, renderNotice, renderOutput, renderPill } from './components.js';
import { formatDiffSize, renderDiff } from './diff.js';
import { h, replaceChildren } from './dom.js';
import { capitalize, formatRelativeTime } from './format.js';
import { getMissionUrl } from './route.js';

const actionKinds = {
  approval: ['Approval', 'warning', renderReview],
  plan: ['Plan', 'plan', renderReview],
  answer: ['Question', 'busy', renderAnswerForm],
  budget: [
    'Budget',
    'warning',
    (action) =>
      h(
        '.row',
        renderButton('Raise budget…', () => openRaiseDialog(action.mission_id, action.capped_task_id), '.primary'),
      ),
  ],
  retry: [
    'Failed',
    'error',
    (action) =>
      h(
        '.row',
        renderButton('Retry…', () => openRetryDialog(action.mission_id, action.task_id)),
      ),
  ],
  repair: [
    'Stopped',
    'error',
    (action) =>
      h(
        '.row',
        renderButton('Resume', () => runCommand(action.mission_id, '', 'resume'), '.primary'),
      ),
  ],
};

export const getActionKey = (action) => [action.mission_id, action.task_id, action.kind, action.version, action.since].join(' ');

// renderReview shows Approve only after the diff is rendered, and sends the version of that diff.
function renderReview(action, eager) {
  const { mission_id: mission, task_id: task } = action;
  const node = h('.stack');
  const renderReviewButton = () => h('.row', renderButton('Review', loadDiff, '.primary'));

  async function loadDiff() {
    replaceChildren(node, h('p.muted', 'Loading…'));
    try {
      const { diff, version } = await getJson(`${getApiPath(mission, task)}/diff`);
      if (version !== action.version) {
        replaceChildren(node, renderNotice('warning', 'This has changed, or has been decided meanwhile.'));
        return;
      }
      replaceChildren(
        node,
        h('.stack.review', { tabindex: 0 }, renderDiff(diff)),
        h(
          '.row',
          renderButton('Approve', () => runCommand(mission, task, 'approve', { version }), '.primary'),
          renderButton('Reject…', () => openRejectDialog(action), '.danger'),
          version.startsWith('review-') && renderButton('Retry…', () => openRetryDialog(mission, task)),
          h('span.muted', formatDiffSize(diff)),
        ),
      );
      if (!eager) node.firstChild.focus();
    } catch (error) {
      replaceChildren(node, renderError(error), renderReviewButton());
    }
  }

  if (eager) loadDiff();
  else replaceChildren(node, renderReviewButton());
  return node;
}

// renderActionCard loads the diff immediately if eager is true. heading is undefined, 'task' or 'task and mission'.
export function renderActionCard(action, { eager, heading }) {
  const [title, tone, renderControls] = actionKinds[action.kind];
  const url = getMissionUrl(action.mission_id, 'inbox', action.task_id);
  return h(
    'article.panel.padded.stack',
    { 'data-need': action.kind },
    h(
      '.row',
      renderPill(title, tone),
      h(
        'h2.grow.truncate',
        heading &&
          h('a', { href: url }, action.task_id ? [h('code.muted', action.task_id), ' ', action.title] : action.mission_title),
      ),
      heading === 'task and mission' &&
        action.task_id &&
        h('a.muted.truncate.wide-only', { href: getMissionUrl(action.mission_id) }, action.mission_title),
      h('span.muted.wide-only', heading === 'task and mission' && action.task_id && '· ', formatRelativeTime(action.since)),
    ),
    h(
      'p.prose',
      action.kind === 'answer' ? action.text : capitalize(action.text),
      action.repo && h('span.muted', ` · in ${action.repo}`),
    ),
    renderOutput(action.evidence),
    renderControls(action, eager),
  );
}
