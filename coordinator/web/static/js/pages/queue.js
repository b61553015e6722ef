import { renderDefinitionList, renderEmptyState, renderPill, renderTable } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatCount, formatDuration, getSecondsBetween } from '../format.js';
import { describeGateRun } from '../gate-run.js';
import { getTaskUrl } from '../route.js';

const stages = [
  { name: 'confirming', title: 'Passed, and waiting to land' },
  { name: 'suspect', title: 'Suspected of a failed run' },
  { name: 'screening', title: 'Not yet screened' },
];

const changeColumn = [
  'Change',
  (task) => h('a.truncate', { href: getTaskUrl(task.task_id) }, h('code.muted', task.task_id), ' ', task.title),
  '.main',
];
const waitTimeColumn = ['For', (task) => formatDuration(getSecondsBetween(task.since)), '.numeric.muted.wide-only'];
const waitReasonColumn = ['Waits for', (task) => task.waiting_for, '.muted.wide-only'];

function describeFlakyRun({ tasks, reason, uncertain }) {
  const subject = tasks ? (tasks.length > 3 ? formatCount(tasks.length, 'change') : tasks.join(', ')) : 'The base commit';
  return h('div', `${subject} failed the gate, and later passed it ${uncertain ? 'together with other changes' : 'unchanged'}: ${reason}`);
}

function renderQueue(repo, queued, gates) {
  const testedIds = new Set(gates.flatMap((job) => job.tasks ?? []));
  const renderGateCell = (task) => (testedIds.has(task.task_id) ? renderPill('under test', 'gate') : renderPill('next', 'idle'));
  const renderStage = ({ name, title }) => {
    const tasks = queued.filter((task) => task.queue_stage === name);
    const columns = [changeColumn, ['Gate', renderGateCell], waitReasonColumn, waitTimeColumn];
    return tasks.length > 0 && [h('h2', title), renderTable(columns, tasks)];
  };
  return [
    h(
      '.panel.padded',
      renderDefinitionList([
        ['Repository', repo.repo],
        ['Branch', h('code', `${repo.branch} at ${repo.head.slice(0, 10)}`)],
        ['Gate', repo.gate ? h('code', repo.gate) : 'The test commands of the tasks'],
        ['Already failing', repo.failing_tests && formatCount(repo.failing_tests, 'test')],
        ['Flaky', repo.flaky_tests?.join(', ')],
        ['Flaky runs', repo.flaky_runs?.map(describeFlakyRun)],
      ]),
    ),
    queued.length
      ? stages.map(renderStage)
      : h('.panel', renderEmptyState('The queue is empty', 'Accepted changes are screened here in groups, then confirmed together.')),
  ];
}

export function createQueueTab() {
  const node = h('.stack');
  function update({ overview, tasks, jobs }) {
    const gates = [...jobs.values()].filter((job) => job.kind === 'gate' && !job.ended);
    const tasksOutsideQueue = [...tasks.values()].filter((task) => ['verifying', 'held', 'provisional'].includes(task.state));
    patchChildren(
      node,
      (overview.repos ?? [overview]).map((repo, i) =>
        renderQueue(
          repo,
          overview.queues[i].map((id) => tasks.get(id)),
          gates,
        ),
      ),
      gates.length > 0 && [
        h('h2', 'Gate runs in progress'),
        renderTable(
          [
            ['Tests', describeGateRun, '.main'],
            ['Worker', (job) => job.worker, '.muted.wide-only'],
            ['For', (job) => formatDuration(getSecondsBetween(job.started)), '.numeric.muted'],
          ],
          gates,
        ),
      ],
      tasksOutsideQueue.length > 0 && [
        h('h2', 'Set aside'),
        renderTable([changeColumn, ['State', (task) => renderPill(task.state)], waitReasonColumn, waitTimeColumn], tasksOutsideQueue),
      ],
    );
  }
  return { node, update };
}
