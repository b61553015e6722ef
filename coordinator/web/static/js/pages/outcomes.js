import { getJson } from '../api.js';
import { renderEmptyState, renderError, renderLoading, renderMeter, renderTable } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatCount, formatDollars, formatDuration, formatNumber, formatTokens } from '../format.js';
import { createLoader } from '../loader.js';

const groupings = { by_model: 'Model', by_agent: 'Agent', by_planner: 'Planner', by_kind: 'Kind of task' };

const getColumns = (title) => [
  [title, (row) => h('.truncate', row.name), '.main'],
  ['Tasks', (row) => formatNumber(row.tasks), '.numeric'],
  [
    'Succeeded',
    ({ success_rate: rate }) =>
      rate === null
        ? '–'
        : [
            h('small.muted', `${Math.floor(100 * rate + 1e-9)}%`),
            renderMeter(
              [
                ['success', rate],
                ['error', 1 - rate],
              ],
              1,
            ),
          ],
  ],
  ['Retries', (row) => formatNumber(row.retries), '.numeric.wide-only'],
  ['Time', (row) => formatDuration(row.seconds), '.numeric.wide-only'],
  ['Tokens', (row) => formatTokens(row.tokens), '.numeric.wide-only'],
  ['Cost', (row) => formatDollars(row.usd), '.numeric'],
];

function renderOutcomes({ missions, total, ...stats }) {
  if (!total.tasks)
    return h(
      '.panel',
      renderEmptyState('Nothing to compare yet', 'Once tasks have run, this shows how each model, agent and planner did.'),
    );
  return [
    h('p.muted', `${formatCount(total.tasks, 'task')} in ${formatCount(missions, 'mission')}, for ${formatDollars(total.usd)}.`),
    Object.entries(groupings).map(([key, title]) => stats[key]?.length > 0 && renderTable(getColumns(title), stats[key])),
  ];
}

export function createOutcomesPage() {
  const node = h('.page.narrow');
  const showContent = (content) => patchChildren(node, h('h1', 'Outcomes'), content);
  const load = createLoader(
    () => getJson('/stats'),
    (stats) => showContent(renderOutcomes(stats)),
    (error) => showContent(renderError(error)),
  );
  showContent(renderLoading());
  return { node, update: () => load('once') };
}
