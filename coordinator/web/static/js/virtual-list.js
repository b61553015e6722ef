// A virtual list: only the visible rows are in the DOM.
import { h, patchChildren } from './dom.js';
import { navigateTo } from './route.js';

const rowHeight = 40;
const overscanRows = 4;

// createVirtualList renders each item with renderCells, and links it to getItemUrl.
export function createVirtualList(label, { renderCells, getItemUrl }) {
  let items = [];
  let selectedIndex = 0;
  const rowContainer = h('');
  const node = h(
    '.list',
    { tabindex: 0, role: 'listbox', 'aria-label': label, onscroll: renderRows, onkeydown: handleKeyDown },
    rowContainer,
  );

  const renderRow = (i) =>
    h(
      'a.list-row',
      {
        id: `line-${i}`,
        href: getItemUrl(items[i]),
        tabindex: -1,
        role: 'option',
        style: { top: `${i * rowHeight}px` },
        'aria-selected': String(i === selectedIndex),
        'aria-posinset': i + 1,
        'aria-setsize': items.length,
        onclick() {
          selectedIndex = i;
          node.focus({ preventScroll: true });
        },
      },
      renderCells(items[i]),
    );

  function renderRows() {
    const count = Math.min(items.length, Math.ceil(node.clientHeight / rowHeight) + 2 * overscanRows);
    const first = Math.max(0, Math.min(Math.floor(node.scrollTop / rowHeight) - overscanRows, items.length - count));
    rowContainer.style.height = `${items.length * rowHeight}px`;
    node.setAttribute('aria-activedescendant', `line-${selectedIndex}`);
    // An item keeps its element while it is visible, so scrolling rewrites only the rows that come into view.
    const ringBuffer = [];
    for (let i = first; i < first + count; i++) ringBuffer[i % count] = renderRow(i);
    patchChildren(rowContainer, ringBuffer);
  }

  function handleKeyDown(event) {
    const rowsPerPage = Math.floor(node.clientHeight / rowHeight);
    const step = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: rowsPerPage,
      PageUp: -rowsPerPage,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (event.key === 'Enter' && items[selectedIndex]) navigateTo(getItemUrl(items[selectedIndex]));
    if (step === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    selectedIndex = Math.max(0, Math.min(items.length - 1, selectedIndex + step));
    node.scrollTop = Math.max(
      Math.min(node.scrollTop, selectedIndex * rowHeight),
      (selectedIndex + 1) * rowHeight - node.clientHeight,
    );
    renderRows();
  }

  return {
    node,
    show(newItems) {
      items = newItems;
      selectedIndex = Math.max(0, Math.min(selectedIndex, items.length - 1));
      renderRows();
    },
  };
}
