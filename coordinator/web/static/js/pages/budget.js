import { getJson } from '../api.js';
import { openDailyBudgetDialog, openRaiseDialog } from '../commands.js';
import { renderButton, renderMeter } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatDollars, formatTokens } from '../format.js';
import { createLoader, getIntervalKey } from '../loader.js';
import { getTaskUrl } from '../route.js';
import { createVirtualList } from '../virtual-list.js';

const formatCap = ({ usd, tokens: amount }) =>
  [usd.budget && formatDollars(usd.budget), amount.budget && `${formatTokens(amount.budget)} tokens`]
    .filter(Boolean)
    .join(' or ');

const getUsedAmount = (spending, total) => spending[total.usd.used > 0 && !total.unpriced_model ? 'usd' : 'tokens'].used;

// renderUsageMeter shows usage against the account's nearest cap, or against the mission's total if it has no cap.
function renderUsageMeter(spending, total) {
  const capped = [spending.usd, spending.tokens]
    .filter((amount) => amount.budget)
    .sort((a, b) => b.used / b.budget - a.used / a.budget)[0];
  if (!capped) return renderMeter([['idle', getUsedAmount(spending, total)]], getUsedAmount(total, total));
  return renderMeter(
    [
      [capped.used > 0.9 * capped.budget ? 'error' : 'busy', capped.used],
      ['gate', capped.reserved],
    ],
    capped.budget,
  );
}

// listAccounts lists the budget tree depth-first, by descending cost. A planner's tasks are charged to the mission.
function listAccounts({ overview, tasks }) {
  const tasksWithUsage = [...tasks.values()]
    .filter((task) => task.spending)
    .sort((a, b) => getUsedAmount(b.spending, overview) - getUsedAmount(a.spending, overview));
  const children = Map.groupBy(tasksWithUsage, (task) => (tasks.get(task.parent_id)?.planner ? undefined : task.parent_id));
  const listDescendants = (id, depth) =>
    (children.get(id) ?? []).flatMap((task) => [{ ...task, depth, overview }, ...listDescendants(task.task_id, depth + 1)]);
  return [{ title: 'The mission', spending: overview, depth: 0, overview }, ...listDescendants(undefined, 1)];
}

const renderCells = ({ task_id: id, title, spending, depth, overview }) => [
  h('span.truncate', { style: { paddingLeft: `${Math.max(0, depth - 1) * 18}px` } }, id && h('code.muted', `└ ${id} `), title),
  h('.wide-only', renderUsageMeter(spending, overview)),
  h('span.numeric', formatDollars(spending.usd.used)),
  h('span.numeric', formatTokens(spending.tokens.used)),
  h('span.numeric.muted.wide-only', spending.tokens.reserved > 0 && formatTokens(spending.tokens.reserved)),
  h('span.numeric.muted.truncate.wide-only', formatCap(spending)),
];

const describeDailyBudget = (daily) =>
  daily
    ? `All missions may spend ${formatCap(daily)} in any 24 hours, and have used ` +
      `${formatDollars(daily.usd.used)} and ${formatTokens(daily.tokens.used)} tokens.`
    : 'There is no daily budget over all missions.';

export function createBudgetTab(id) {
  const list = createVirtualList('Accounts', { renderCells, getItemUrl: (account) => getTaskUrl(account.task_id) });
  const note = h('span.grow.muted');
  const dailyNote = h('span.grow.muted');
  const loadDailyBudget = createLoader(
    () => getJson('/daily-budget'),
    (reply) => patchChildren(dailyNote, describeDailyBudget(reply.daily_budget)),
    (error) => patchChildren(dailyNote, error.message),
  );
  const header = h(
    '.list-row.header',
    h('span', 'Account'),
    h('span.wide-only', 'Share'),
    h('span.numeric', 'Dollars'),
    h('span.numeric', 'Tokens'),
    h('span.numeric.wide-only', 'Reserved'),
    h('span.numeric.wide-only', 'Cap'),
  );
  return {
    node: h(
      '.panel.full-height.accounts',
      h(
        '.row.toolbar',
        note,
        renderButton('Raise budget…', () => openRaiseDialog(id, '')),
      ),
      h('.row.toolbar', dailyNote, renderButton('Set daily budget…', openDailyBudgetDialog)),
      header,
      list.node,
    ),
    update(mission) {
      const { unpriced_model: unpriced, highest_price_model: estimated } = mission.overview;
      const estimateNote = estimated ? ` ${estimated} has no known price, and is charged at its provider's highest.` : '';
      patchChildren(
        note,
        unpriced
          ? `The dollars leave out ${unpriced}, which has no known price.`
          : `The mission may spend ${formatCap(mission.overview)}.${estimateNote}`,
      );
      loadDailyBudget(getIntervalKey(2));
      list.show(listAccounts(mission));
    },
  };
}
