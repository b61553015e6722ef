import { renderCountBadge, renderEmptyState, renderLoading, renderNotice } from '../components.js';
import { h, patchChildren, replaceChildren } from '../dom.js';
import { capitalize } from '../format.js';
import { getMissionUrl } from '../route.js';
import { store } from '../store.js';
import { createBudgetTab } from './budget.js';
import { createErrorsTab } from './errors.js';
import { createGraphTab } from './graph.js';
import { createInboxTab } from './inbox.js';
import { createQueueTab } from './queue.js';
import { createResultTab } from './result.js';
import { renderSummary } from './summary.js';
import { createTaskDrawer } from './task.js';
import { createTasksTab } from './tasks.js';
import { createTimelineTab } from './timeline.js';

const tabs = new Map(
  Object.entries({
    tasks: createTasksTab,
    graph: createGraphTab,
    timeline: createTimelineTab,
    queue: createQueueTab,
    budget: createBudgetTab,
    errors: createErrorsTab,
    inbox: createInboxTab,
    result: createResultTab,
  }),
);

function renderTabLinks({ overview, errors }, current) {
  const counts = {
    queue: renderCountBadge(overview.queues.flat().length, 'gate'),
    errors: renderCountBadge(errors.size, 'error'),
    inbox: renderCountBadge(overview.needs, 'warning'),
  };
  return [...tabs.keys()].map((name) =>
    h(
      'a',
      { href: getMissionUrl(overview.id, name), 'aria-current': name === current && 'page' },
      capitalize(name),
      counts[name],
    ),
  );
}

export function createMissionPage() {
  const header = h('.stack');
  const links = h('nav.tabs', { 'aria-label': 'Views of the mission', hidden: true });
  const body = h('.tab');
  const node = h('.page.full-height', header, links, body);
  let tab = {};
  let drawer = {};

  function showTab(name, id) {
    tab = { name, ...(tabs.get(name) ?? createTasksTab)(id) };
    replaceChildren(body, tab.node);
    body.querySelector('.list, canvas')?.focus({ preventScroll: true });
  }

  function showTask(task, id) {
    const opener = drawer.opener ?? document.activeElement;
    drawer.node?.remove();
    drawer = task ? { task, opener, ...createTaskDrawer(id, task) } : {};
    if (task) node.append(drawer.node);
    (drawer.node ?? opener).focus({ preventScroll: true });
  }

  function update(route) {
    const { mission } = store;
    if (!mission) {
      patchChildren(
        header,
        store.errorMessage ? renderEmptyState('This mission cannot be shown', capitalize(store.errorMessage)) : renderLoading(),
      );
      return;
    }
    patchChildren(
      header,
      renderSummary(mission.overview),
      store.connection === 'lost' && renderNotice('error', 'The connection is lost, so this may be out of date. Trying again…'),
    );
    links.hidden = false;
    patchChildren(links, renderTabLinks(mission, route.tab));
    if (route.tab !== tab.name) showTab(route.tab, mission.overview.id);
    if (route.task !== drawer.task) showTask(route.task, mission.overview.id);
    tab.update(mission);
    drawer.update?.(mission);
  }

  return { node, update };
}
