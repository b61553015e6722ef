// Small components that the pages share.
import { h } from './dom.js';
import { capitalize, formatDuration, formatNumber, getStateTone } from './format.js';
import { getTaskUrl } from './route.js';

export const renderDot = (tone) => h(`span.dot.${tone}`);
export const renderPill = (text, tone = getStateTone(text)) => h(`span.pill.${tone}`, text);
export const renderCountBadge = (n, tone = 'idle') => n > 0 && h(`span.count.${tone}`, formatNumber(n));
export const renderNotice = (tone, ...content) => h(`.notice.${tone}`, ...content);
export const renderError = (error) => renderNotice('error', { role: 'alert' }, capitalize(error.message));
export const renderEmptyState = (title, ...description) => h('.empty', h('h2', title), h('p', ...description));
export const renderLoading = () => h('.empty', 'Loading…');
export const renderOutput = (text) => Boolean(text?.trim()) && h('pre', { tabindex: 0 }, text.trimEnd());
export const renderButton = (label, onclick, style = '') =>
  h(`button${style}`, { type: 'button', 'data-key': label, onclick }, label);
export const renderTaskLinks = (ids) => ids.map((id, i) => [i > 0 && ', ', h('a', { href: getTaskUrl(id) }, h('code', id))]);
export const renderLegend = (entries) =>
  h(
    '.row.legend',
    entries.map(([tone, label]) => h('span', renderDot(tone), label)),
  );

// renderMeter renders [tone, amount] segments of total.
export function renderMeter(parts, total) {
  return h(
    '.meter',
    parts.map(([tone, amount]) => h(`.${tone}`, { style: { width: `${total ? (100 * amount) / total : 0}%` } })),
  );
}

// renderDefinitionList lists [name, value] pairs, and omits those with no value.
export const renderDefinitionList = (pairs) =>
  h(
    'dl',
    pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]),
  );

// renderTable takes columns of [title, function that renders an item's cell, classes].
export function renderTable(columns, items) {
  return h(
    '.panel.scrollable',
    h(
      'table',
      h(
        'thead',
        h(
          'tr',
          columns.map(([title, , style = '']) => h(`th${style}`, { scope: 'col' }, title)),
        ),
      ),
      h(
        'tbody',
        items.map((item, i) =>
          h(
            'tr',
            columns.map(([, renderCell, style = '']) => h(`td${style}`, renderCell(item, i))),
          ),
        ),
      ),
    ),
  );
}

export const phaseTones = { planning: 'plan', waiting: 'warning', agent: 'busy', test: 'test', gate: 'gate' };

export function renderTimeBreakdown(title, seconds) {
  const total = Object.values(seconds).reduce((sum, part) => sum + part);
  const parts = Object.entries(phaseTones);
  return h(
    '.stack.breakdown',
    h('h3', title),
    renderMeter(
      parts.map(([phase, tone]) => [tone, seconds[phase]]),
      total,
    ),
    renderLegend(parts.map(([phase, tone]) => [tone, `${capitalize(phase)} ${formatDuration(seconds[phase])}`])),
  );
}
