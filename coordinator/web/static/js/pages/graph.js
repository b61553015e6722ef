import { createCanvasView, drawLabel } from '../canvas-view.js';
import { renderLegend } from '../components.js';
import { h } from '../dom.js';
import { getStateTone } from '../format.js';
import { computeLayout, getEdgeWaypoints } from './graph-layout.js';

// Below minLabelZoom a task is drawn as a plain rectangle. A group of more than maxVisibleEdges edges is not drawn.
const minLabelZoom = 0.45;
const maxVisibleEdges = 400;

function drawEdges({ context, toScreenRect, isVisible, selected, colors }, layout, visibleBoxes, tasks) {
  const isOnLongestChain = (box) => tasks.get(box.id).on_longest_chain;
  const normalEdges = [];
  const chainEdges = [];
  const selectedEdges = [];
  function addEdge(from, to) {
    if (from === selected || to === selected) selectedEdges.push([from, to]);
    else if (isOnLongestChain(from) && isOnLongestChain(to)) chainEdges.push([from, to]);
    else normalEdges.push([from, to]);
  }
  for (const box of visibleBoxes) {
    for (const from of box.from) addEdge(from, box);
    for (const to of box.to) if (!isVisible(toScreenRect(to))) addEdge(box, to);
  }
  for (const [edges, color, weight] of [
    [normalEdges, colors.outline, 1],
    [chainEdges, colors.accent, 2],
    [selectedEdges, colors.text, 1.5],
  ]) {
    if (edges.length > maxVisibleEdges) continue;
    Object.assign(context, { strokeStyle: color, lineWidth: weight });
    for (const [from, to] of edges) {
      const waypoints = [from, ...getEdgeWaypoints(layout, from, to), to].map((box) => toScreenRect(box));
      context.beginPath();
      for (const [i, b] of waypoints.slice(1).entries()) {
        const a = waypoints[i];
        const middle = (a.x + a.w + b.x) / 2;
        context.lineTo(a.x + a.w, a.y + a.h / 2);
        context.bezierCurveTo(middle, a.y + a.h / 2, middle, b.y + b.h / 2, b.x, b.y + b.h / 2);
      }
      context.stroke();
    }
  }
}

function drawTask({ context, view: { kx: scale }, colors, font }, rect, task, selected) {
  const tone = colors[getStateTone(task.state)];
  if (scale < minLabelZoom) {
    context.fillStyle = selected ? colors.text : getStateTone(task.state) === 'idle' ? colors.outline : tone;
    context.fillRect(rect.x, rect.y, rect.w, rect.h);
    return;
  }
  context.beginPath();
  context.roundRect(rect.x, rect.y, rect.w, rect.h, 8 * scale);
  Object.assign(context, { fillStyle: colors.panel, strokeStyle: selected ? colors.text : tone, lineWidth: selected ? 2 : 1 });
  context.fill();
  Object.assign(context, { fillStyle: tone, globalAlpha: 0.09 });
  context.fill();
  context.globalAlpha = selected ? 1 : 0.5;
  context.stroke();
  Object.assign(context, { globalAlpha: 1, font: `500 ${11 * scale}px ${font}` });
  drawLabel(context, `${task.state} · ${task.task_id}`, rect.x + 10 * scale, rect.y + 14 * scale, rect.w - 20 * scale);
  Object.assign(context, { fillStyle: colors.text, font: `${12.5 * scale}px ${font}` });
  drawLabel(context, task.title || task.task_id, rect.x + 10 * scale, rect.y + 31 * scale, rect.w - 20 * scale);
}

export function createGraphTab() {
  let tasks;
  let graphVersion;
  let layout = computeLayout(new Map());
  const graph = createCanvasView('Task graph', {
    maxZoom: 2,
    getBoxes: () => layout.boxes,
    getInitialView({ width, height }) {
      const zoomToFit = Math.min(1, (width - 40) / layout.width, (height - 40) / layout.height);
      // For a small graph, legible labels matter more than fitting all of it.
      const scale = Math.max(zoomToFit, layout.boxes.length <= 60 ? 0.75 : 0.02);
      return { kx: scale, ky: scale, x: Math.max(20, (width - layout.width * scale) / 2), y: height / 2 };
    },
    draw(frame) {
      const visibleBoxes = layout.boxes.filter((box) => frame.isVisible(frame.toScreenRect(box)));
      drawEdges(frame, layout, visibleBoxes, tasks);
      for (const box of visibleBoxes) drawTask(frame, frame.toScreenRect(box), tasks.get(box.id), box === frame.selected);
    },
    describeBox({ id }) {
      const task = tasks.get(id);
      return [id, task.title, task.state, task.waiting_for && `waits for ${task.waiting_for}`].filter(Boolean).join(' · ');
    },
  });
  const legend = renderLegend([
    ['success', 'Done'],
    ['gate', 'At the gate'],
    ['busy', 'Running'],
    ['warning', 'Waits for you'],
    ['error', 'Failed'],
    ['idle', 'Not started'],
  ]);
  legend.append(h('span', 'The bold line is the longest chain'));
  return {
    node: h('.panel.full-height', h('.toolbar', legend), graph.node),
    update(mission) {
      if (mission.graphVersion !== graphVersion) layout = computeLayout(mission.tasks);
      tasks = mission.tasks;
      graphVersion = mission.graphVersion;
      graph.redraw();
    },
  };
}
