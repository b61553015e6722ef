import { renderPill } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatAge, formatCount, formatDollars, formatNumber, getStateTone } from '../format.js';
import { getTaskUrl } from '../route.js';
import { scheduleRender } from '../store.js';
import { createVirtualList } from '../virtual-list.js';

// The groups in display order: tasks that wait for the user first, and finished tasks last.
const groupTitles = {
  warning: 'Waits for you',
  error: 'Failed',
  busy: 'Running',
  gate: 'At the gate',
  idle: 'Not started or not done',
  success: 'Done',
};

function formatDetails(task) {
  if (task.error) return task.error;
  if (task.waiting_for) return `Waits for ${task.waiting_for}`;
  return [
    task.attempts > 1 && formatCount(task.attempts, 'attempt'),
    task.model?.split('/').pop(),
    task.worker,
    task.commit.slice(0, 10),
    task.summary?.split('\n', 1)[0],
  ]
    .filter(Boolean)
    .join(' · ');
}

const renderCells = (task) => [
  renderPill(task.state),
  h('code.truncate.muted', task.task_id),
  h('span.truncate', task.title, task.repo && h('span.muted', ` in ${task.repo}`)),
  h('span.truncate.muted.wide-only', { title: formatDetails(task) }, formatDetails(task)),
  h('span.numeric.muted.wide-only', task.spending?.usd.used > 0 && formatDollars(task.spending.usd.used)),
  h('span.numeric.muted.wide-only', formatAge(task.since)),
];

export function createTasksTab() {
  const list = createVirtualList('Tasks', { renderCells, getItemUrl: (task) => getTaskUrl(task.task_id) });
  const filter = h('input', {
    type: 'search',
    placeholder: 'Filter tasks',
    'aria-label': 'Filter tasks',
    oninput: scheduleRender,
    onkeydown(event) {
      if (['Enter', 'ArrowDown', 'Escape'].includes(event.key)) list.node.focus();
    },
  });
  const stateFilter = h(
    'select',
    { 'aria-label': 'State', onchange: scheduleRender },
    h('option', { value: '' }, 'All states'),
    Object.entries(groupTitles).map(([value, name]) => h('option', { value }, name)),
  );
  const total = h('span.grow.numeric.muted.wide-only');

  function update({ tasks }) {
    const query = filter.value.toLowerCase().trim();
    const matchesQuery = (task) =>
      !query || `${task.task_id} ${task.title} ${task.state} ${task.repo ?? ''} ${task.error}`.toLowerCase().includes(query);
    const tasksByTone = Object.fromEntries(Object.keys(groupTitles).map((tone) => [tone, []]));
    for (const task of tasks.values()) if (matchesQuery(task)) tasksByTone[getStateTone(task.state)].push(task);
    const visibleTasks = stateFilter.value ? tasksByTone[stateFilter.value] : Object.values(tasksByTone).flat();
    list.show(visibleTasks);
    patchChildren(
      total,
      visibleTasks.length < tasks.size && `${formatNumber(visibleTasks.length)} of ${formatNumber(tasks.size)}`,
    );
  }

  return { node: h('.panel.full-height.tasks', h('.row.toolbar', filter, stateFilter, total), list.node), update };
}
