import { getJson } from '../api.js';
import {
  renderEmptyState,
  renderError,
  renderLoading,
  renderMeter,
  renderNotice,
  renderPill,
  renderTable,
} from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatBytes, formatCount, formatDateTime, formatNumber } from '../format.js';
import { createLoader, getIntervalKey } from '../loader.js';
import { getMissionUrl } from '../route.js';

const renderName = (text) => h('.truncate', { title: text }, h('code', text));
const createNumberColumn = (title, field, style = '') => [title, (item) => formatNumber(item[field]), `.numeric${style}`];

const workerColumns = [
  [
    'Worker',
    (w) => [
      renderName(w.name),
      h(
        'small.muted.truncate',
        w.pool === 'fleet'
          ? `Takes ${[...new Set(w.lanes.map((lane) => lane.split('-', 2).join(' ')))].join(', ')}`
          : 'Takes only its own mission',
      ),
    ],
    '.main',
  ],
  [
    'Health',
    (w) =>
      w.fault
        ? renderPill('unfit', 'error')
        : w.open_breakers
          ? renderPill('breaker open', 'warning')
          : renderPill('healthy', 'success'),
  ],
  ['Busy', (w) => [h('small.muted', `${w.busy} of ${w.slots}`), renderMeter([['busy', w.busy]], w.slots)]],
  createNumberColumn('Gate slots', 'gate_slots', '.wide-only'),
];
const lockColumns = [
  ['Files', (lock) => renderName(lock.files.join(', ')), '.main'],
  ['Task', (lock) => h('a', { href: getMissionUrl(lock.mission_id, 'tasks', lock.task_id) }, lock.task_id)],
  ['Worker', (lock) => lock.worker, '.muted.wide-only'],
];
const streamColumns = [
  ['Stream', (s) => renderName(s.name), '.main'],
  createNumberColumn('Messages', 'messages'),
  ['Size', (s) => formatBytes(s.bytes), '.numeric'],
  ['Replicas', (s) => (s.behind ? renderPill(`${s.behind.join(', ')} behind`, 'warning') : s.replicas), '.numeric.wide-only'],
];
const consumerColumns = [
  ['Consumer', (c) => [renderName(c.subject || c.name), h('small.muted.truncate', `${c.name} on ${c.stream}`)], '.main'],
  createNumberColumn('Pending', 'pending'),
  createNumberColumn('Unacked', 'unacked'),
  createNumberColumn('Redelivered', 'redelivered', '.wide-only'),
];

function renderFleet(fleet) {
  const renderSection = (title, columns, items) =>
    items.length > 0 && h('section.stack', { 'data-key': title }, h('h2', title), renderTable(columns, items));
  const offerCount = Object.values(fleet.queued).reduce((sum, n) => sum + n, 0);
  return [
    h(
      'p.muted',
      `${formatCount(fleet.active_missions, 'active mission')}, ${formatCount(fleet.running_jobs, 'running job')}, `,
      `${formatCount(fleet.ready_tasks, 'ready task')} and ${formatCount(offerCount, 'offer')} on the work queue.`,
    ),
    !fleet.coordinator &&
      fleet.workers.some((w) => w.pool === 'fleet') &&
      renderNotice('warning', 'No coordinator of the fleet answers this dashboard.'),
    fleet.workers.map((w) => [
      w.fault && renderNotice('error', `${w.name} takes no jobs: ${w.fault}`),
      w.open_breakers?.map((o) =>
        renderNotice('warning', `${w.name} calls ${o.model} again at ${formatDateTime(o.until)}: ${o.reason}`),
      ),
    ]),
    renderSection('Workers', workerColumns, fleet.workers) ||
      h(
        '.panel',
        renderEmptyState(
          'No worker answers',
          h('code', 'muster run'),
          ' starts its own, and ',
          h('code', 'muster serve'),
          ' keeps one.',
        ),
      ),
    renderSection('File locks', lockColumns, fleet.locks),
    renderSection('JetStream streams', streamColumns, fleet.streams),
    renderSection(
      'JetStream consumers',
      consumerColumns,
      fleet.streams.flatMap((s) => (s.consumers ?? []).map((c) => ({ ...c, stream: s.name }))),
    ),
  ];
}

export function createFleetPage() {
  const node = h('.page.narrow');
  const showContent = (content) => patchChildren(node, h('h1', 'Fleet'), content);
  const load = createLoader(
    () => getJson('/fleet'),
    (fleet) => showContent(renderFleet(fleet)),
    (error) => showContent(renderError(error)),
  );
  showContent(renderLoading());
  return { node, update: () => load(getIntervalKey(10)) };
}
