// The keyboard shortcuts that work on every page.
import { openDialog } from './commands.js';
import { renderButton, renderDefinitionList } from './components.js';
import { h } from './dom.js';
import { getRoute, getTaskUrl, navigateTo } from './route.js';

const routesByKey = { m: '#/missions', i: '#/inbox', f: '#/fleet', o: '#/outcomes' };

export function showShortcuts() {
  openDialog('Keys', (close) => [
    renderDefinitionList(
      [
        ['m i f o', 'Missions, inbox, fleet, outcomes'],
        ['1 – 8', 'A mission’s tabs'],
        ['/', 'Filter the tasks'],
        ['↑ ↓ ← →', 'Move in a list, the graph or the timeline'],
        ['Enter', 'Open a task'],
        ['Esc', 'Close it'],
        ['+ − 0', 'Zoom in, out, and to fit'],
        ['Ctrl Enter', 'Send what you typed'],
      ].map(([keys, action]) => [keys.split(' ').map((key) => [key === '–' ? key : h('kbd', key), ' ']), action]),
    ),
    h('.row', renderButton('Close', close)),
  ]);
}

export function handleShortcut(event) {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.matches('input, textarea, select') ||
    document.querySelector('dialog')
  )
    return;
  const tab = /^[1-9]$/.test(event.key) && document.querySelectorAll('nav.tabs a')[event.key - 1];
  if (tab) tab.click();
  else if (event.key === 'Escape' && getRoute().task) navigateTo(getTaskUrl(''));
  else if (event.key === '/') document.querySelector('input[type=search]')?.focus();
  else if (event.key === '?') showShortcuts();
  else if (Object.hasOwn(routesByKey, event.key)) navigateTo(routesByKey[event.key]);
  else return;
  event.preventDefault();
}
