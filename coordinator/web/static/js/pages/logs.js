// The output of a task's jobs. A running job's output is polled from its worker once a second.
import { getApiPath, getJson, getPages } from '../api.js';
import { renderEmptyState, renderError, renderLoading, renderOutput, renderPill } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { capitalize, formatDuration, getSecondsBetween } from '../format.js';
import { createLoader, getIntervalKey } from '../loader.js';

function renderRun(run) {
  const name = ['attempt', 'plan'].includes(run.kind)
    ? `Attempt ${run.attempt}`
    : `${capitalize(run.kind)} after attempt ${run.attempt}`;
  const outcome = run.failure
    ? renderPill(run.failure.cause, run.failure.cause === 'question' ? 'warning' : 'error')
    : run.ended
      ? renderPill(run.kind === 'review' ? 'ended' : 'passed', run.kind === 'review' ? 'idle' : 'success')
      : renderPill('running');
  return h(
    'section.stack',
    { 'data-key': run.attempt_id },
    h(
      '.row',
      h('h2', name),
      outcome,
      h('span.grow.truncate.muted', `${formatDuration(getSecondsBetween(run.started, run.ended))} on ${run.worker}`),
    ),
    run.failure && h('p.prose', capitalize(run.failure.reason)),
    renderOutput(run.output) || h('p.muted', 'No output.'),
  );
}

export function createLogsPane(mission, id, includeRun) {
  const node = h('.stack', renderLoading());
  let runs = [];

  function showRuns() {
    // An output scrolls to its end as it grows, unless the user has scrolled up.
    const scrolledUp = [...node.querySelectorAll('pre')].filter((pre) => pre.scrollHeight - pre.scrollTop - pre.clientHeight > 8);
    patchChildren(
      node,
      runs.length
        ? runs.toReversed().map(renderRun)
        : renderEmptyState('Nothing has run yet', 'A gate run that tests several tasks shows under the last of them.'),
    );
    for (const pre of node.querySelectorAll('pre')) if (!scrolledUp.includes(pre)) pre.scrollTop = pre.scrollHeight;
  }

  const load = createLoader(
    () => getPages(`${getApiPath(mission, id)}/logs`),
    ({ items }) => {
      runs = items.filter(includeRun);
      showRuns();
    },
    (error) => patchChildren(node, renderError(error)),
  );

  const pollOutput = createLoader(
    () =>
      Promise.all(
        runs
          .filter((run) => !run.ended)
          .map(async (run) => {
            run.output = (await getJson(`${getApiPath(mission)}/jobs/${run.attempt_id}/output`)).output;
          }),
      ),
    showRuns,
    () => {},
  ); // an error means that the job has just ended, and load will fetch its output

  return {
    node,
    update(task, jobs) {
      load(
        [...jobs.values()]
          .filter((job) => job.task_id === id)
          .map((job) => job.ended ?? '')
          .join(' ') + task.since,
      );
      if (runs.some((run) => !run.ended)) pollOutput(getIntervalKey(1));
    },
  };
}
