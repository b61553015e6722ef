// The state that the server has sent to this page, kept current by one event stream.
import { readEventStream } from './api.js';

export const store = {
  // connection is connecting, live, lost or locked.
  connection: 'connecting',
  // missions is the first page of the list, and mission the one that is open.
  missions: null,
  mission: null,
  // errorMessage is why the server cannot provide it.
  errorMessage: '',
};

const changes = new EventTarget();
let isFrameRequested = false;

// onChange calls listener at most once per animation frame.
export const onChange = (listener) => changes.addEventListener('change', listener);

export function scheduleRender() {
  if (isFrameRequested) return;
  isFrameRequested = true;
  requestAnimationFrame(() => {
    isFrameRequested = false;
    changes.dispatchEvent(new Event('change'));
  });
}

function applyUpdate(mission, update) {
  mission.overview = update.mission;
  for (const task of update.tasks) {
    const previous = mission.tasks.get(task.task_id);
    if (!previous || previous.depends_on?.length !== task.depends_on?.length) mission.graphVersion = {};
    if (task.planner) task.title ||= 'Plan the work';
    if (task.planner && task.state === 'unchanged') task.state = 'planned';
    if (task.withdrawn) task.state = 'withdrawn';
    mission.tasks.set(task.task_id, task);
  }
  for (const job of update.jobs) mission.jobs.set(job.attempt_id, job);
  for (const group of update.errors) mission.errors.set(`${group.cause} ${group.reason}`, group);
  return mission;
}

let subscribedId;
let activeController;
let reconnectTimer;

// subscribe opens the event stream, which also covers the mission id if that is given.
export function subscribe(id) {
  if (activeController && id === subscribedId) return;
  subscribedId = id;
  Object.assign(store, { mission: null, errorMessage: '' });
  connect();
}

async function connect() {
  activeController?.abort();
  clearTimeout(reconnectTimer);
  const controller = new AbortController();
  activeController = controller;
  if (document.hidden) return;
  // A stream's first event has the whole mission. graphVersion is a new object whenever the task graph changes.
  const mission = { tasks: new Map(), jobs: new Map(), errors: new Map(), graphVersion: {} };
  let failure;
  await readEventStream(
    subscribedId ? `/stream?mission=${encodeURIComponent(subscribedId)}` : '/stream',
    controller,
    (name, data) => {
      if (controller !== activeController) return;
      if (name === 'missions') store.missions = data;
      if (name === 'mission') store.mission = applyUpdate(mission, data);
      Object.assign(store, { connection: 'live', errorMessage: name === 'error' ? data.error : '' });
      scheduleRender();
    },
  ).catch((error) => {
    failure = error;
  });
  if (controller !== activeController) return;
  store.connection = { 401: 'locked', 404: 'live' }[failure?.status] ?? 'lost';
  if (failure?.status) store.errorMessage = failure.message;
  if (store.connection !== 'live') reconnectTimer = setTimeout(connect, 1000);
  scheduleRender();
}

// A hidden tab closes its stream, which frees one of the browser's few connections per origin.
document.addEventListener('visibilitychange', connect);
