// The header of a mission's page.
import { openCancelDialog, openReplanDialog, openRetryDialog, runCommand } from '../commands.js';
import { renderButton, renderMeter, renderNotice, renderPill } from '../components.js';
import { h } from '../dom.js';
import {
  capitalize,
  formatCount,
  formatDollars,
  formatDuration,
  formatNumber,
  formatTokens,
  getSecondsBetween,
  getStateTone,
} from '../format.js';

export function renderUnownedNotice({ waits_for_command: command }, name = 'this mission') {
  return command && renderNotice('warning', `Nothing runs ${name} now. Go on with `, h('code', command));
}

function renderControls({ id, goal, state, resumable, task_states: states }) {
  const hasEnded = ['succeeded', 'failed', 'cancelled'].includes(state);
  return h(
    '.row',
    (states.failed || states.expired || states.cancelled) && !resumable
      ? renderButton('Retry all…', () => openRetryDialog(id, ''))
      : null,
    goal && renderButton('Replan…', () => openReplanDialog(id)),
    (state === 'paused' || resumable) && renderButton('Resume', () => runCommand(id, '', 'resume'), '.primary'),
    !hasEnded && state !== 'paused' && renderButton('Pause', () => runCommand(id, '', 'pause')),
    !hasEnded && renderButton('Cancel…', () => openCancelDialog(id), '.danger'),
  );
}

function renderStats(overview) {
  const byTone = { success: 0, gate: 0, busy: 0, warning: 0, error: 0, idle: 0 };
  for (const [state, n] of Object.entries(overview.task_states)) byTone[getStateTone(state)] += n;
  const { usd, remaining } = overview;
  const renderStat = (title, value, ...note) => h('', h('h3', title), h('b', value), h('small', ...note));
  const cap = usd.budget ? `of ${formatDollars(usd.budget)}` : `of ${formatTokens(overview.tokens.budget)}`;
  return h(
    '.panel.stats',
    h(
      '',
      h('h3', 'Done'),
      h('b', formatNumber(byTone.success)),
      h('span.muted', ` of ${formatCount(overview.tasks, 'task')}`),
      renderMeter(Object.entries(byTone).slice(0, -1), overview.tasks),
    ),
    renderStat('Running', formatNumber(byTone.busy), `${formatNumber(byTone.gate)} at the gate`),
    renderStat(
      'Needs you',
      h(overview.needs ? 'span.tone-text.warning' : 'span', formatNumber(overview.needs)),
      `${formatNumber(byTone.error)} failed`,
    ),
    renderStat(
      'Spent',
      usd.budget ? formatDollars(usd.used) : `${formatTokens(overview.tokens.used)} tokens`,
      cap,
      remaining?.usd > 0 && ` · about ${formatDollars(remaining.usd)} to go`,
    ),
    renderStat(
      'Time',
      formatDuration(getSecondsBetween(overview.created, overview.as_of)),
      remaining?.seconds > 0 ? `about ${formatDuration(remaining.seconds)} to go` : formatCount(overview.gate_runs, 'gate run'),
    ),
  );
}

export function renderSummary(overview) {
  const { until } = overview;
  return [
    h(
      '.heading',
      h(
        '',
        h('h1', overview.title || overview.id),
        h(
          '.row.muted',
          renderPill(overview.state),
          h('code', overview.id),
          (overview.repos ?? [overview]).map((r) => r.branch && h('code.truncate', r.repo && `${r.repo}: `, r.branch)),
          until && h('span.truncate', 'until ', h('code', until.command), until.passed ? ' passed' : `, round ${until.round}`),
        ),
      ),
      renderControls(overview),
    ),
    renderStats(overview),
    renderUnownedNotice(overview) || (overview.waiting_for && renderNotice('idle', `Waits for ${overview.waiting_for}`)),
    overview.error && renderNotice('error', capitalize(overview.error)),
    overview.findings.length > 0 &&
      h(
        'details',
        { open: overview.goal_verdict === 'unmet' },
        h('summary', `${formatCount(overview.findings.length, 'finding')} about the goal`),
        overview.findings.map((finding) => h('p.prose', finding)),
      ),
  ];
}
