import { renderButton, renderCountBadge, renderEmptyState, renderOutput, renderTaskLinks } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { capitalize, formatCount, formatRelativeTime } from '../format.js';
import { scheduleRender } from '../store.js';

const causeTitles = {
  failed: 'The work failed',
  conflict: 'Merge conflicts',
  lost: 'Lost workers',
  outage: 'Provider outages',
  budget: 'Out of budget',
  review: 'Not approved by a review',
  fatal: 'Stopped the mission',
};

const renderReason = (group, i) =>
  h(
    'details',
    { 'data-key': group.reason, open: i === 0 },
    h(
      'summary',
      renderCountBadge(group.count, 'error'),
      capitalize(group.reason),
      h('span.muted', ` · ${formatRelativeTime(group.last)}`),
    ),
    h('.stack', group.task_ids && h('p.muted', 'In ', renderTaskLinks(group.task_ids)), renderOutput(group.evidence)),
  );

export function createErrorsTab() {
  const node = h('.stack');
  let maxGroups = 30;

  function renderCause([cause, groups]) {
    groups.sort((a, b) => b.count - a.count);
    return h(
      'section.panel.padded.stack',
      { 'data-key': cause },
      h(
        '.row',
        h('h2', causeTitles[cause] ?? cause),
        h(
          'span.muted',
          formatCount(
            groups.reduce((sum, group) => sum + group.count, 0),
            'time',
          ),
        ),
      ),
      groups.slice(0, maxGroups).map(renderReason),
      groups.length > maxGroups &&
        h(
          '.row',
          renderButton('Show more', () => {
            maxGroups *= 2;
            scheduleRender();
          }),
        ),
    );
  }

  return {
    node,
    update: ({ errors }) =>
      patchChildren(
        node,
        errors.size
          ? [...Map.groupBy(errors.values(), (group) => group.cause)].map(renderCause)
          : h('.panel', renderEmptyState('No errors', 'Failures show here by cause, also those that a later attempt put right.')),
      ),
  };
}
