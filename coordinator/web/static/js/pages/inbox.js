import { getActionKey, renderActionCard } from '../action-card.js';
import { getApiPath, getPages } from '../api.js';
import { renderButton, renderEmptyState, renderError, renderLoading } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatNumber } from '../format.js';
import { createLoader, getIntervalKey } from '../loader.js';
import { scheduleRender, store } from '../store.js';
import { renderUnownedNotice } from './summary.js';

const pageSize = 30;
const maxEagerDiffs = 3;

// createActionList keeps each card while its action is pending, which preserves any text typed into it.
function createActionList(path, heading) {
  const cards = new Map();
  const list = h('.stack');
  const footer = h('.stack', renderLoading());
  let maxItems = pageSize;
  let diffCount = 0;
  let enableTimer;

  // Removing a card shifts the layout, so a click could land on another card's Approve button.
  function disableApproveBriefly() {
    const setDisabled = (isDisabled) =>
      list.querySelectorAll('[data-key=Approve]').forEach((approve) => {
        approve.disabled = isDisabled;
      });
    setDisabled(true);
    clearTimeout(enableTimer);
    enableTimer = setTimeout(setDisabled, 1000, false);
  }

  const load = createLoader(
    () => getPages(path, maxItems),
    ({ items, total }) => {
      const keys = new Set(items.map(getActionKey));
      for (const [key, card] of cards) {
        if (keys.has(key)) continue;
        card.remove();
        disableApproveBriefly();
        cards.delete(key);
      }
      diffCount = 0;
      // A new card is appended, so that no button moves under the pointer.
      for (const action of items) {
        const hasDiff = ['approval', 'plan'].includes(action.kind);
        const eager = hasDiff && diffCount < maxEagerDiffs;
        if (hasDiff) diffCount += 1;
        if (cards.has(getActionKey(action))) continue;
        const card = renderActionCard(action, { eager, heading });
        list.append(card);
        cards.set(getActionKey(action), card);
      }
      patchChildren(
        footer,
        total === 0 && h('.panel', renderEmptyState('Nothing needs you', 'Approvals, questions and failed tasks show here.')),
        total > items.length &&
          h(
            '.row',
            renderButton(`Show more: ${formatNumber(total - items.length)} left`, () => {
              maxItems += pageSize;
              scheduleRender();
            }),
          ),
      );
    },
    (error) => patchChildren(footer, renderError(error)),
  );
  // One action can replace another with no change in their count, so the list also reloads every two seconds.
  return { node: h('.stack', list, footer), refresh: (count) => load(`${count} ${maxItems} ${getIntervalKey(2)}`) };
}

export function createInboxPage() {
  const actionList = createActionList('/inbox', 'task and mission');
  const notices = h('.stack');
  return {
    node: h('.page.narrow', h('h1', 'Inbox'), notices, actionList.node),
    update() {
      patchChildren(
        notices,
        store.missions?.items.map((m) => renderUnownedNotice(m, m.title || m.id)),
      );
      actionList.refresh(store.missions?.needs);
    },
  };
}

export function createInboxTab(id) {
  const actionList = createActionList(`${getApiPath(id)}/inbox`, 'task');
  return { node: actionList.node, update: ({ overview }) => actionList.refresh(overview.needs) };
}
