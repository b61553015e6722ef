// One task, in a drawer over the mission.
import { getActionKey, renderActionCard } from '../action-card.js';
import { getApiPath, getJson } from '../api.js';
import { openMessageDialog, openRaiseDialog, openRetryDialog, openTaskRejectDialog } from '../commands.js';
import {
  renderButton,
  renderDefinitionList,
  renderEmptyState,
  renderError,
  renderLoading,
  renderOutput,
  renderPill,
  renderTaskLinks,
  renderTimeBreakdown,
} from '../components.js';
import { renderDiff } from '../diff.js';
import { h, patchChildren, replaceChildren } from '../dom.js';
import { capitalize, formatCount, formatDateTime, formatDollars, formatTokens } from '../format.js';
import { createLoader } from '../loader.js';
import { getTaskUrl } from '../route.js';
import { scheduleRender } from '../store.js';
import { createLogsPane } from './logs.js';

const terminalStates = ['landed', 'unchanged', 'planned', 'failed', 'skipped', 'expired', 'cancelled', 'reverted', 'withdrawn'];
const messageableStates = ['pending', 'ready', 'running', 'waiting'];
const renderCode = (text) => text && h('code', text);

function renderSpec(task) {
  const { spec, spending } = task;
  const operations = spec.operations?.map((op) =>
    [op.type, op.file, op.to, op.instruction, op.template].filter(Boolean).join(' '),
  );
  return [
    renderDefinitionList([
      ['Waits for', !task.need && task.waiting_for],
      ['Error', !task.need && task.error],
      [task.finish_status ? `Summary (${task.finish_status})` : 'Summary', task.summary],
      ['Review', task.review && [task.review.outcome.replace('_', ' '), ...(task.review.findings ?? [])].join('\n• ')],
      ['Instructions', spec.instructions?.join('\n')],
      ['Operations', operations?.join('\n')],
      ['Runs', renderCode(spec.run)],
      ['Test', renderCode(spec.validation?.test_command)],
      ['Done when', spec.validation?.success_criteria],
      ['Repository', task.repo],
      ['Files', renderCode(spec.affected_files?.join('\n'))],
      ['Not declared', renderCode(task.undeclared_files?.join('\n'))],
      ['Depends on', task.depends_on && renderTaskLinks(task.depends_on)],
      ['Made by', task.parent_id && renderTaskLinks([task.parent_id])],
      ['Difficulty', spec.difficulty],
      ['Priority', spec.priority],
      ['Agent', spec.agent],
      ['Model', [task.model ?? spec.model, task.model_reason].filter(Boolean).join(': ')],
      ['Spent', spending && `${formatDollars(spending.usd.used)}, ${formatTokens(spending.tokens.used)} tokens`],
      ['Worker', task.worker],
      ['Commit', renderCode(task.commit)],
      [`${capitalize(task.state)} since`, formatDateTime(task.since)],
      ['Messages', task.messages?.map((m) => h('p', h('span.muted', `${m.from}${m.read ? '' : ', unread'}: `), m.text))],
    ]),
    !task.need && task.detail !== task.summary && renderOutput(task.detail),
    renderTimeBreakdown('Time', task.seconds),
    h('details', h('summary.muted', 'The whole spec'), h('.stack', renderOutput(JSON.stringify(spec, null, 2)))),
  ];
}

function createDiffPane(path) {
  const node = h('.stack', renderLoading());
  let renderedDiff;
  const load = createLoader(
    () => getJson(`${path}/diff`),
    ({ diff }) => {
      if (diff !== renderedDiff)
        replaceChildren(
          node,
          diff ? renderDiff(diff) : renderEmptyState('No change', 'A diff shows here once an attempt has made one.'),
        );
      renderedDiff = diff;
    },
    (error) => {
      replaceChildren(node, renderError(error));
      renderedDiff = undefined;
    },
  );
  return { node, update: (task) => load(task.since) };
}

export function createTaskDrawer(mission, id) {
  const path = getApiPath(mission, id);
  const header = h('.heading');
  const actionContainer = h('.stack');
  const links = h('.tabs');
  const body = h('');
  const spec = h('.stack', renderLoading());
  const panes = {
    Spec: () => ({ node: spec, update() {} }),
    Transcript: () => createLogsPane(mission, id, (run) => run.kind !== 'gate' && run.kind !== 'review'),
    Diff: () => createDiffPane(path),
    'Gate logs': () => createLogsPane(mission, id, (run) => run.kind === 'gate'),
    Reviews: () => createLogsPane(mission, id, (run) => run.kind === 'review'),
  };
  let currentPaneName;
  let pane;
  let renderedActionKey;
  let hasAgent;

  function openPane(name) {
    currentPaneName = name;
    pane = panes[name]();
    replaceChildren(body, pane.node);
    scheduleRender();
  }

  const load = createLoader(
    () => getJson(path),
    (task) => {
      patchChildren(spec, renderSpec(task));
      hasAgent = !task.spec.run;
      scheduleRender();
      const action = task.need;
      if ((action && getActionKey(action)) !== renderedActionKey)
        replaceChildren(actionContainer, action && renderActionCard(action, { eager: true }));
      renderedActionKey = action && getActionKey(action);
    },
    (error) => patchChildren(spec, renderError(error)),
  );

  function update({ tasks, jobs }) {
    const task = tasks.get(id);
    patchChildren(
      header,
      h(
        '',
        h('h1', task?.title || id),
        task && h('.row.muted', renderPill(task.state), renderCode(id), formatCount(task.attempts, 'attempt')),
      ),
      h(
        '.row',
        hasAgent &&
          messageableStates.includes(task?.state) &&
          !task.needs_approval &&
          renderButton('Message…', () => openMessageDialog(mission, id)),
        task?.state === 'pending' &&
          tasks.get(task.parent_id)?.needs_approval &&
          tasks.get(task.parent_id).planner &&
          renderButton('Reject…', () => openTaskRejectDialog(mission, id, task.parent_id), '.danger'),
        ['skipped', 'cancelled', 'reverted', 'withdrawn'].includes(task?.state) &&
          renderButton('Retry…', () => openRetryDialog(mission, id)),
        task &&
          !terminalStates.includes(task.state) &&
          (task.spending?.usd.budget > 0 || task.spending?.tokens.budget > 0) &&
          renderButton('Raise cap…', () => openRaiseDialog(mission, id)),
        h('a.button.subtle', { href: getTaskUrl(''), 'aria-label': 'Close' }, '✕'),
      ),
    );
    patchChildren(
      links,
      Object.keys(panes).map((name) =>
        h('button', { 'aria-current': name === currentPaneName && 'true', onclick: () => openPane(name) }, name),
      ),
    );
    load(task ?? 'unknown');
    if (task) pane.update(task, jobs);
  }

  openPane('Spec');
  return { node: h('aside.drawer', { tabindex: -1, 'aria-label': `Task ${id}` }, header, actionContainer, links, body), update };
}
