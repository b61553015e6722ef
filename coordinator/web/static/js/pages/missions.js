import { getPages } from '../api.js';
import {
  renderButton,
  renderCountBadge,
  renderEmptyState,
  renderError,
  renderLoading,
  renderMeter,
  renderNotice,
  renderPill,
  renderTable,
} from '../components.js';
import { h, patchChildren } from '../dom.js';
import { capitalize, formatDollars, formatNumber, formatRelativeTime, formatTokens } from '../format.js';
import { createLoader } from '../loader.js';
import { getMissionUrl } from '../route.js';
import { scheduleRender, store } from '../store.js';

const columns = [
  [
    'Mission',
    (m) => [h('a.truncate', { href: getMissionUrl(m.id) }, m.title || m.id), h('small.muted.truncate', `${m.id} · ${m.branch}`)],
    '.main',
  ],
  ['State', (m) => (m.waits_for_command ? renderPill('not running', 'warning') : renderPill(m.state))],
  [
    'Landed',
    (m) => [
      h('small.muted', `${formatNumber(m.landed)} of ${formatNumber(m.tasks)}`),
      renderMeter([['success', m.landed]], m.tasks),
    ],
  ],
  [
    'Needs you',
    (m) => m.in_inbox && h('a', { href: getMissionUrl(m.id, 'inbox') }, renderCountBadge(m.needs, 'warning')),
    '.numeric.wide-only',
  ],
  [
    'Cost',
    (m) =>
      m.used.tokens
        ? [formatDollars((m.used.nanodollars ?? 0) / 1e9), h('small.muted', `${formatTokens(m.used.tokens)} tokens`)]
        : '–',
    '.numeric.wide-only',
  ],
  ['Started', (m) => formatRelativeTime(m.created), '.numeric.muted.wide-only'],
];

export function createMissionsPage() {
  const node = h('.page');
  let fetchedPage = { items: [] };
  let maxItems = 0;
  let failure;
  const load = createLoader(
    () => getPages('/missions', maxItems),
    (page) => {
      fetchedPage = page;
      failure = undefined;
      scheduleRender();
    },
    (error) => {
      failure = error;
    },
  );

  function renderContent() {
    if (!store.missions) return store.errorMessage ? renderNotice('error', capitalize(store.errorMessage)) : renderLoading();
    const { items: newest, total } = store.missions;
    if (total === 0)
      return h(
        '.panel',
        renderEmptyState('No missions yet', 'Start one with ', h('code', 'muster run "GOAL"'), '. It shows here at once.'),
      );
    if (maxItems) load(maxItems);
    const ids = new Set(newest.map((m) => m.id));
    const items = [...newest, ...fetchedPage.items.filter((m) => !ids.has(m.id))];
    return [
      renderTable(columns, items),
      failure && renderError(failure),
      items.length < total &&
        h(
          '.row',
          renderButton('Show older missions', () => {
            maxItems = items.length + 100;
            scheduleRender();
          }),
        ),
    ];
  }

  return { node, update: () => patchChildren(node, h('h1', 'Missions'), renderContent()) };
}
