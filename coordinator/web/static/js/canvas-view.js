// A canvas of boxes, with panning, zooming, pointer selection and arrow-key navigation.
import { escapeInvisible, h, patchChildren } from './dom.js';
import { getTaskUrl, navigateTo } from './route.js';

const colorNames = [
  'panel',
  'inset',
  'border',
  'outline',
  'text',
  'muted',
  'accent',
  'success',
  'busy',
  'gate',
  'test',
  'plan',
  'warning',
  'error',
  'idle',
];
const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const palettes = new Map();

// getPalette resolves the theme's colors, because a canvas cannot use CSS variables.
function getPalette(probe) {
  const theme = getComputedStyle(document.body).color;
  if (!palettes.has(theme)) {
    palettes.set(
      theme,
      Object.fromEntries(
        colorNames.map((name) => {
          probe.style.color = `var(--${name})`;
          return [name, getComputedStyle(probe).color];
        }),
      ),
    );
  }
  return palettes.get(theme);
}

// drawLabel draws text, truncated to width.
export function drawLabel(context, text, x, y, width) {
  let visibleText = escapeInvisible(text.slice(0, width / 3));
  if (!visibleText) return;
  const textWidth = context.measureText(visibleText).width;
  if (textWidth > width || text.length > width / 3)
    visibleText = `${visibleText.slice(0, Math.max(0, visibleText.length * Math.min(1, width / textWidth) - 2))}…`;
  if (visibleText.length > 2 || visibleText === text) context.fillText(visibleText, x, y, width);
}

function findNearestBox(boxes, from, [dx, dy], view) {
  let best = from;
  let lowestCost = Infinity;
  for (const box of boxes) {
    const x = (box.x - from.x) * view.kx;
    const y = (box.y - from.y) * view.ky;
    const forwardDistance = x * dx + y * dy;
    const cost = forwardDistance + 4 * Math.abs(x * dy + y * dx);
    if (forwardDistance > 0 && cost < lowestCost) {
      best = box;
      lowestCost = cost;
    }
  }
  return best;
}

// createCanvasView renders a scene, which has:
//   getBoxes()            a list of {id, x, y, w, h, task}, in scene units
//   getInitialView(size)  the initial {x, y, kx, ky}: a point is drawn at x * kx + view.x
//   draw(frame)           paints one frame
//   describeBox(box)      the tooltip text of a box
//   zoomsOnlyX            true if zooming scales only the x axis
export function createCanvasView(title, scene) {
  let view;
  let hasUserMovedView = false;
  let selected;
  let isFrameRequested = false;
  let drag;
  const tooltip = h('.tooltip.truncate', { role: 'status' });
  const canvas = h('canvas', {
    tabindex: 0,
    role: 'application',
    'aria-label': `${title}. Arrow keys move, Enter opens a task, plus and minus zoom.`,
  });
  const renderControl = (text, name, onclick) => h('button', { 'aria-label': name, onclick }, text);
  const node = h(
    '.canvas-view',
    canvas,
    tooltip,
    h(
      '.row',
      renderControl('−', 'Zoom out', () => zoomBy(1 / 1.5)),
      renderControl('+', 'Zoom in', () => zoomBy(1.5)),
      renderControl('Fit', 'Fit', resetView),
    ),
  );
  const getSize = () => ({ width: canvas.clientWidth, height: canvas.clientHeight });
  const toScreenRect = (box) => ({
    x: box.x * view.kx + view.x,
    y: box.y * view.ky + view.y,
    w: Math.max(1, box.w * view.kx),
    h: box.h * view.ky,
  });
  const getSelectedBox = () => (selected === undefined ? undefined : scene.getBoxes().find((box) => box.id === selected));

  function paintFrame() {
    isFrameRequested = false;
    if (!node.isConnected) {
      resizeObserver.disconnect();
      return;
    }
    const { width, height } = getSize();
    if (!hasUserMovedView) view = scene.getInitialView({ width, height });
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = 'middle';
    const isVisible = (rect) => rect.x < width && rect.x + rect.w > 0 && rect.y < height && rect.y + rect.h > 0;
    const box = getSelectedBox();
    scene.draw({
      context,
      view,
      width,
      height,
      toScreenRect,
      isVisible,
      selected: box,
      colors: getPalette(canvas),
      font: getComputedStyle(node).fontFamily,
    });
    patchChildren(tooltip, box && scene.describeBox(box));
  }

  function redraw() {
    if (!isFrameRequested) requestAnimationFrame(paintFrame);
    isFrameRequested = true;
  }

  function resetView() {
    hasUserMovedView = false;
    redraw();
  }

  function panBy(dx, dy) {
    view.x += dx;
    view.y += dy;
    hasUserMovedView = true;
    redraw();
  }

  function zoomBy(requestedFactor, x = getSize().width / 2, y = getSize().height / 2) {
    const factor = Math.max(scene.getInitialView(getSize()).kx / 8, Math.min(view.kx * requestedFactor, scene.maxZoom)) / view.kx;
    const verticalFactor = scene.zoomsOnlyX ? 1 : factor;
    view.kx *= factor;
    view.ky *= verticalFactor;
    panBy((x - view.x) * (1 - factor), (y - view.y) * (1 - verticalFactor));
  }

  function selectAtPointer({ offsetX: x, offsetY: y }) {
    selected = scene.getBoxes().findLast((box) => {
      const rect = toScreenRect(box);
      return x >= rect.x - 1 && x <= rect.x + rect.w + 1 && y >= rect.y && y <= rect.y + rect.h;
    })?.id;
    canvas.style.cursor = selected === undefined ? 'grab' : 'pointer';
    redraw();
  }

  function moveSelection(direction) {
    const box = getSelectedBox() ? findNearestBox(scene.getBoxes(), getSelectedBox(), direction, view) : scene.getBoxes()[0];
    if (!box) return;
    const rect = toScreenRect(box);
    const { width, height } = getSize();
    selected = box.id;
    const getRevealOffset = (start, length, min, extent) =>
      start < min || start + Math.min(length, 40) > extent ? extent / 2 - start : 0;
    const dx = getRevealOffset(rect.x, rect.w, scene.margin?.x ?? 0, width);
    const dy = getRevealOffset(rect.y, rect.h, scene.margin?.y ?? 0, height);
    if (dx || dy) panBy(dx, dy);
    redraw();
  }

  function openSelectedTask() {
    const task = getSelectedBox()?.task;
    if (task) navigateTo(getTaskUrl(task));
  }

  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
    selectAtPointer(event);
  };
  canvas.onpointermove = (event) => {
    if (!drag) {
      if (view) selectAtPointer(event);
      return;
    }
    const dx = event.clientX - drag.x;
    const dy = event.clientY - drag.y;
    if (!drag.hasMoved && Math.hypot(dx, dy) < 4) return;
    drag = { x: event.clientX, y: event.clientY, hasMoved: true };
    panBy(dx, dy);
  };
  canvas.onpointerup = () => {
    if (drag?.hasMoved === false) openSelectedTask();
  };
  canvas.onlostpointercapture = () => {
    drag = undefined;
  };
  canvas.onpointerleave = () => {
    selected = undefined;
    redraw();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey)
      zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), event.offsetX, event.offsetY);
    else panBy(-event.deltaX, -event.deltaY);
  };
  canvas.onkeydown = (event) => {
    const direction = directions[event.key];
    const handler = direction
      ? () => moveSelection(direction)
      : { Enter: openSelectedTask, '+': () => zoomBy(1.5), '=': () => zoomBy(1.5), '-': () => zoomBy(1 / 1.5), 0: resetView }[
          event.key
        ];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    handler();
  };
  const resizeObserver = new ResizeObserver(redraw);
  resizeObserver.observe(node);
  return { node, redraw };
}
