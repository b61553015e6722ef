// Layered graph layout: each task is placed in a column to the right of all its dependencies.

const width = 196;
const height = 46;
const gap = 10;
const layerGap = 64;
const maxCrossedLayers = 12;

function getPredecessorIds(task, tasks) {
  return task.depends_on ?? (tasks.get(task.parent_id)?.planner ? [task.parent_id] : []);
}

export function computeLayout(tasks) {
  const boxes = new Map([...tasks.keys()].map((id) => [id, { id, task: id, w: width, h: height, from: [], to: [] }]));
  for (const box of boxes.values()) {
    box.from = getPredecessorIds(tasks.get(box.id), tasks).map((id) => boxes.get(id));
    box.unplacedCount = box.from.length;
    for (const source of box.from) source.to.push(box);
  }
  // A very tall layer wraps into several columns, which keeps the graph near a screen's aspect ratio.
  const maxRows = Math.max(12, Math.ceil(Math.sqrt(boxes.size * 1.8)));
  const layers = [];
  let x = 0;
  let maxHeight = 0;
  for (let layer = [...boxes.values()].filter((box) => !box.unplacedCount); layer.length;) {
    // Sorting by the mean y of a task's predecessors reduces edge crossings.
    for (const box of layer) box.y = box.from.reduce((sum, source) => sum + source.y, 0) / (box.from.length || 1);
    layer.sort((a, b) => a.y - b.y);
    const columns = Math.ceil(layer.length / maxRows);
    const rows = Math.ceil(layer.length / columns);
    for (const [i, box] of layer.entries()) {
      box.layer = layers.length;
      box.x = x + (i % columns) * (width + gap);
      box.y = (Math.floor(i / columns) - rows / 2) * (height + gap);
    }
    layers.push({ x, w: columns * (width + gap) - gap, rows });
    x += layers.at(-1).w + layerGap;
    maxHeight = Math.max(maxHeight, rows * (height + gap));
    const nextLayer = [];
    for (const next of layer.flatMap((box) => box.to)) {
      next.unplacedCount -= 1;
      if (next.unplacedCount === 0) nextLayer.push(next);
    }
    layer = nextLayer;
  }
  return { boxes: [...boxes.values()], layers, width: Math.max(1, x - layerGap), height: Math.max(1, maxHeight) };
}

// getEdgeWaypoints routes an edge between the rows of the layers that it crosses. An edge that passed behind a task would appear to connect to it.
export function getEdgeWaypoints({ layers }, from, to) {
  if (to.layer - from.layer > maxCrossedLayers) return [];
  return layers.slice(from.layer + 1, to.layer).map(({ x, w, rows }, i) => {
    const interpolatedY = from.y + height / 2 + ((to.y - from.y) * (i + 1)) / (to.layer - from.layer);
    return {
      x,
      w,
      h: 0,
      y: (Math.round((interpolatedY + gap / 2) / (height + gap) + rows / 2) - rows / 2) * (height + gap) - gap / 2,
    };
  });
}
