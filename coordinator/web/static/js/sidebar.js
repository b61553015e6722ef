// The sidebar.
import { renderButton, renderCountBadge, renderDot } from './components.js';
import { h } from './dom.js';
import { getStateTone } from './format.js';
import { getMissionUrl } from './route.js';
import { showShortcuts } from './shortcuts.js';
import { scheduleRender, store } from './store.js';

const themes = ['auto', 'light', 'dark'];
const connectionLabels = {
  connecting: ['idle', 'Connecting'],
  live: ['success', 'Live'],
  lost: ['error', 'Offline'],
  locked: ['error', 'Locked'],
};

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem('theme', theme);
  scheduleRender();
}

const cycleTheme = () => setTheme(themes[(themes.indexOf(document.documentElement.dataset.theme) + 1) % themes.length]);

setTheme(localStorage.getItem('theme') ?? 'auto');
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', scheduleRender);

export function renderSidebar({ page, mission }) {
  const renderItem = (name, title, extra) =>
    h('a.item', { href: `#/${name}`, 'aria-current': page === name && !mission && 'page' }, title, extra);
  const recent = store.missions?.items.slice(0, 8) ?? [];
  const [tone, state] = connectionLabels[store.connection];
  const { theme } = document.documentElement.dataset;
  return [
    h(
      'a.brand',
      { href: '#/missions', 'aria-label': 'Muster' },
      h('img', { src: 'icon.svg', alt: '', width: 22, height: 22 }),
      h('span', 'Muster'),
    ),
    renderItem('missions', 'Missions'),
    renderItem('inbox', 'Inbox', renderCountBadge(store.missions?.needs, 'warning')),
    renderItem('fleet', 'Fleet'),
    renderItem('outcomes', 'Outcomes'),
    recent.length > 0 && h('h3', 'Recent'),
    recent.map((m) =>
      h(
        'a.item.recent',
        { href: getMissionUrl(m.id), 'aria-current': m.id === mission && 'page' },
        renderDot(getStateTone(m.state)),
        h('span.truncate', m.title || m.id),
      ),
    ),
    h(
      'footer',
      h(`span.${tone}`, { id: 'connection', role: 'status' }, renderDot(tone), h('span', state)),
      h('button.subtle', { 'aria-label': `Theme: ${theme}`, onclick: cycleTheme }, `◐ ${theme}`),
      renderButton('Keys', showShortcuts, '.subtle'),
    ),
  ];
}
