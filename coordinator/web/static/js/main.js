// A page is a function that returns {node, update}. update runs after each change, and once a second.
import { storeKeyFromUrl } from './auth.js';
import { renderEmptyState } from './components.js';
import { escapeInvisible, h, patchChildren, replaceChildren } from './dom.js';
import { createFleetPage } from './pages/fleet.js';
import { createInboxPage } from './pages/inbox.js';
import { createMissionPage } from './pages/mission.js';
import { createMissionsPage } from './pages/missions.js';
import { createOutcomesPage } from './pages/outcomes.js';
import { getRoute } from './route.js';
import { handleShortcut } from './shortcuts.js';
import { renderSidebar } from './sidebar.js';
import { onChange, scheduleRender, store, subscribe } from './store.js';

const createStaticPage =
  (...message) =>
  () => ({ node: h('.page', renderEmptyState(...message)), update() {} });
const lockedPage = createStaticPage(
  'This page needs its key',
  'Open the whole link that ',
  h('code', 'muster dashboard'),
  ' or ',
  h('code', 'muster serve'),
  ' printed.',
);
const notFoundPage = createStaticPage('There is no such page', h('a', { href: '#/missions' }, 'See the missions'));
const pages = new Map(
  Object.entries({ missions: createMissionsPage, inbox: createInboxPage, fleet: createFleetPage, outcomes: createOutcomesPage }),
);

const main = document.getElementById('page');
let currentPage = {};

function render() {
  const route = getRoute();
  const createPage =
    store.connection === 'locked' ? lockedPage : route.mission ? createMissionPage : (pages.get(route.page) ?? notFoundPage);
  if (createPage !== currentPage.createPage || route.mission !== currentPage.mission) {
    currentPage = { createPage, mission: route.mission, ...createPage() };
    replaceChildren(main, currentPage.node);
    main.scrollTop = 0;
    main.focus();
  }
  currentPage.update(route);
  patchChildren(document.getElementById('sidebar'), renderSidebar(route));
  document.title = escapeInvisible(
    `${store.missions?.needs ? `(${store.missions.needs}) ` : ''}${store.mission ? `${store.mission.overview.title} · ` : ''}Muster`,
  );
}

function handleNavigation() {
  storeKeyFromUrl();
  subscribe(getRoute().mission);
  render();
}

addEventListener('hashchange', handleNavigation);
addEventListener('keydown', handleShortcut);
onChange(render);
setInterval(scheduleRender, 1000);
handleNavigation();
