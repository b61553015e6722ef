const statesByTone = {
  success: ['landed', 'succeeded', 'unchanged', 'planned'],
  busy: ['running'],
  gate: ['queued', 'verifying', 'provisional', 'held'],
  warning: ['waiting', 'paused'],
  error: ['failed', 'expired'],
};
const toneByState = new Map(Object.entries(statesByTone).flatMap(([tone, states]) => states.map((state) => [state, tone])));

export const getStateTone = (state) => toneByState.get(state) ?? 'idle';

const standardFormat = new Intl.NumberFormat('en');
const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const formatNumber = (n) => standardFormat.format(n ?? 0);
export const formatTokens = (n) => compactFormat.format(n ?? 0);
export const formatCount = (n, noun) => `${formatNumber(n)} ${noun}${n === 1 ? '' : 's'}`;
export const formatDollars = (usd = 0) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;
export const formatBytes = (n) => (n < 2 ** 20 ? `${(n / 2 ** 10).toFixed(1)} KiB` : `${(n / 2 ** 20).toFixed(1)} MiB`);
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const getSecondsBetween = (from, to) => ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;
export const formatDateTime = (time) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'medium' });

export function formatDuration(seconds) {
  if (seconds < 9.95) return `${Number(Math.max(0, seconds).toFixed(1))}s`;
  const s = Math.round(seconds);
  const joinUnits = (major, majorUnit, minor, minorUnit) =>
    minor ? `${major}${majorUnit} ${minor}${minorUnit}` : `${major}${majorUnit}`;
  if (s < 60) return `${s}s`;
  if (s < 3600) return joinUnits(Math.floor(s / 60), 'm', s % 60, 's');
  if (s < 86400) return joinUnits(Math.floor(s / 3600), 'h', Math.floor(s / 60) % 60, 'm');
  return joinUnits(Math.floor(s / 86400), 'd', Math.floor(s / 3600) % 24, 'h');
}

export function formatAge(time) {
  const seconds = getSecondsBetween(time);
  return seconds < 60 ? 'now' : formatDuration(seconds).split(' ')[0];
}

export const formatRelativeTime = (time) => (formatAge(time) === 'now' ? 'just now' : `${formatAge(time)} ago`);
