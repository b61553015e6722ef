// A timeline with a lane for each slot and a bar for each job. The x unit is seconds since the mission was created.
import { createCanvasView, drawLabel } from '../canvas-view.js';
import { renderTimeBreakdown } from '../components.js';
import { h, patchChildren } from '../dom.js';
import { formatCount, formatDuration, getSecondsBetween } from '../format.js';
import { describeGateRun } from '../gate-run.js';

const laneHeight = 26;
const axisHeight = 26;
const tonesByJobKind = { attempt: 'busy', regenerate: 'busy', gate: 'gate', plan: 'plan', review: 'test' };
const tickIntervals = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 604800];

// A planner numbers its slots separately from the worker in the same process.
const getLaneName = (job) => `${job.worker} ${job.kind === 'plan' ? 'planner' : 'slot'} ${job.slot + 1}`;

// An updated job is a new object, so a bar can be cached by its job's identity.
const barCache = new WeakMap();

function getBar(job, overview) {
  if (!barCache.has(job)) {
    const x = getSecondsBetween(overview.created, job.started);
    const w = job.ended && getSecondsBetween(job.started, job.ended);
    barCache.set(job, { id: job.attempt_id, task: job.task_id, job, lane: getLaneName(job), x, w });
  }
  return barCache.get(job);
}

function computeLayout({ overview, jobs }) {
  const length = Math.max(1, getSecondsBetween(overview.created, overview.as_of));
  const boxes = [...jobs.values()].map((job) => getBar(job, overview));
  const lanes = [...new Set(boxes.map((box) => box.lane))].sort(new Intl.Collator('en', { numeric: true }).compare);
  const rows = new Map(lanes.map((lane, i) => [lane, i]));
  for (const box of boxes) {
    Object.assign(box, { y: rows.get(box.lane) * laneHeight + 3, h: laneHeight - 6 });
    if (!box.job.ended) box.w = length - box.x;
  }
  return { boxes, lanes, length, hasSingleWorker: new Set(boxes.map((box) => box.job.worker)).size === 1 };
}

function drawBar({ context, colors, view }, rect, { job }, isOnLongestChain, left) {
  const stopped = ['interrupted', 'question', 'budget'].includes(job.cause);
  const width = rect.w > 3 ? rect.w - 1 : rect.w;
  Object.assign(context, {
    fillStyle: colors[stopped ? 'idle' : job.cause ? 'error' : tonesByJobKind[job.kind]],
    globalAlpha: isOnLongestChain ? 1 : 0.38,
  });
  const testWidth = Math.min(width, (job.test_seconds ?? 0) * view.kx);
  context.fillRect(rect.x, rect.y, width - testWidth, rect.h);
  if (testWidth) {
    context.fillStyle = colors.test;
    context.fillRect(rect.x + width - testWidth, rect.y, testWidth, rect.h);
  }
  context.globalAlpha = 1;
  const start = Math.max(rect.x, left);
  const labelWidth = rect.x + rect.w - start - 10;
  if (labelWidth < 20) return;
  context.fillStyle = isOnLongestChain ? colors.panel : colors.text;
  const label = job.kind === 'gate' ? describeGateRun(job) : job.kind === 'review' ? job.kind : job.task_id;
  drawLabel(context, label, start + 5, rect.y + rect.h / 2 + 0.5, labelWidth);
}

// forEachTick calls callback with the time and the x coordinate of each tick on the axis.
function forEachTick({ view, width }, left, callback) {
  const step = tickIntervals.find((seconds) => seconds * view.kx > 80) ?? 80 / view.kx;
  for (let i = Math.max(0, Math.ceil((left - view.x) / view.kx / step)); i * step * view.kx + view.x < width; i++) {
    callback(i * step, Math.round(i * step * view.kx + view.x));
  }
}

function drawMargins(frame, layout, left) {
  const { context, colors, view, width, height } = frame;
  context.fillStyle = colors.panel;
  context.fillRect(0, 0, left - 1, height);
  context.fillStyle = colors.muted;
  layout.lanes.forEach((lane, i) => {
    const y = view.y + (i + 0.5) * laneHeight;
    if (y > 0 && y < height)
      drawLabel(
        context,
        layout.hasSingleWorker ? lane.split(' ').slice(-2).join(' ') : lane.slice(-left / 6.5),
        12,
        y,
        left - 18,
      );
  });
  context.fillStyle = colors.panel;
  context.fillRect(0, 0, width, axisHeight);
  context.fillStyle = colors.muted;
  forEachTick(frame, left, (seconds, x) =>
    context.fillText(seconds < 1 ? `${Number(seconds.toFixed(2))}s` : formatDuration(seconds), x, axisHeight / 2 + 2),
  );
}

export function createTimelineTab() {
  let tasks;
  let layout = { boxes: [], lanes: [], length: 1 };
  const margin = { x: 0, y: axisHeight };
  const breakdowns = h('.breakdowns.toolbar');
  const timeline = createCanvasView('Timeline', {
    zoomsOnlyX: true,
    maxZoom: 10000,
    margin,
    getBoxes: () => layout.boxes,
    getInitialView({ width }) {
      margin.x = layout.hasSingleWorker ? 76 : Math.min(190, width / 3);
      return { kx: (width - margin.x - 16) / layout.length, ky: 1, x: margin.x, y: axisHeight };
    },
    draw(frame) {
      const { context, colors, selected } = frame;
      Object.assign(context, {
        font: `500 11px ${frame.font}`,
        fillStyle: colors.border,
        strokeStyle: colors.text,
        lineWidth: 2,
      });
      forEachTick(frame, margin.x, (_, x) => context.fillRect(x, 0, 1, frame.height));
      for (const box of layout.boxes) {
        const rect = frame.toScreenRect(box);
        if (frame.isVisible(rect))
          drawBar(frame, rect, box, box.job.kind !== 'gate' && tasks.get(box.task)?.on_longest_chain, margin.x);
        if (box === selected) context.strokeRect(rect.x, rect.y, rect.w, rect.h);
      }
      drawMargins(frame, layout, margin.x);
    },
    describeBox: ({ job, w, lane }) =>
      [
        job.kind === 'gate'
          ? `Gate: ${describeGateRun(job)}`
          : job.kind === 'review'
            ? `Review of ${job.task_id ?? 'the goal'}`
            : `${job.task_id} ${tasks.get(job.task_id).title}`,
        job.cause ?? (job.ended ? (job.kind === 'review' ? 'ended' : 'passed') : 'running'),
        formatDuration(w),
        lane,
      ].join(' · '),
  });
  return {
    node: h('.panel.full-height', breakdowns, timeline.node),
    update(mission) {
      tasks = mission.tasks;
      layout = computeLayout(mission);
      const chainLength = [...tasks.values()].filter((task) => task.on_longest_chain).length;
      patchChildren(
        breakdowns,
        renderTimeBreakdown(
          `Longest chain: ${formatCount(chainLength, 'task')}, in solid color below`,
          mission.overview.longest_chain_seconds,
        ),
        renderTimeBreakdown('All tasks together', mission.overview.seconds),
      );
      timeline.redraw();
    },
  };
}
