import { getSessionToken, throwUnreachable } from './auth.js';

async function sendRequest(path, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${await getSessionToken(options.signal)}` };
  const response = await fetch(`/api/v1${path}`, { ...options, headers }).catch(throwUnreachable);
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).error), { status: response.status });
}

export const getJson = async (path) => (await sendRequest(path)).json();

// The idempotency key of each command whose outcome is unknown, so that sending it again cannot apply it twice.
const unconfirmedKeys = new Map();

export async function postCommand(path, fields = {}) {
  const body = JSON.stringify(fields);
  const command = `${path} ${body}`;
  const key = unconfirmedKeys.get(command) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  unconfirmedKeys.set(command, key);
  try {
    await sendRequest(path, { method: 'POST', body, headers: { 'Idempotency-Key': key } });
    unconfirmedKeys.delete(command);
  } catch (error) {
    if (error.status < 500) unconfirmedKeys.delete(command);
    throw error;
  }
}

// Without a trailing space, URL normalization would turn a command for the task ".." into one for the whole mission.
const encodePathSegment = (id) => encodeURIComponent(id.replace(/^\.\.?$/, '$& '));

export const getApiPath = (mission, task) =>
  `/missions/${encodePathSegment(mission)}${task ? `/tasks/${encodePathSegment(task)}` : ''}`;

// getPages follows a list's cursor until it has maxItems items.
export async function getPages(path, maxItems = Infinity) {
  const items = [];
  let page = { next: '' };
  do {
    page = await getJson(`${path}?limit=${Math.min(1000, maxItems - items.length)}&cursor=${page.next}`);
    items.push(...page.items);
  } while (page.next && items.length < maxItems);
  return { items, total: page.total };
}

// The server sends an event or a heartbeat at least every ten seconds.
const idleTimeoutMs = 25000;

// readEventStream reads server-sent events until the stream ends. EventSource cannot send an Authorization header.
export async function readEventStream(path, controller, onEvent) {
  function withIdleTimeout(promise) {
    const timer = setTimeout(() => controller.abort(), idleTimeoutMs);
    return promise.finally(() => clearTimeout(timer));
  }
  const response = await withIdleTimeout(sendRequest(path, { signal: controller.signal }));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let line = '';
  let eventName = '';
  while (true) {
    const { value, done } = await withIdleTimeout(reader.read());
    if (done) return;
    for (const [i, part] of value.split('\n').entries()) {
      if (i > 0) {
        if (line.startsWith('event: ')) eventName = line.slice('event: '.length);
        if (line.startsWith('data: ')) onEvent(eventName, JSON.parse(line.slice('data: '.length)));
        line = '';
      }
      line += part;
    }
  }
}
