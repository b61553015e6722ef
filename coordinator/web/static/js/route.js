// A route is #/PAGE, or #/missions/ID/TAB, which may be followed by /TASK.
export function getRoute() {
  const [page, mission, tab, task] = location.hash
    .split('/')
    .slice(1)
    .map((part) => {
      try {
        return decodeURIComponent(part);
      } catch {
        return part;
      }
    });
  return { page: page || 'missions', mission: mission || undefined, tab: tab || 'tasks', task };
}

export function getMissionUrl(mission, tab = 'tasks', task = '') {
  return `#/missions/${[mission, tab, task].filter(Boolean).map(encodeURIComponent).join('/')}`;
}

// getTaskUrl returns the URL that opens a task over the current tab.
export const getTaskUrl = (task) => getMissionUrl(getRoute().mission, getRoute().tab, task);

export const navigateTo = (url) => {
  location.hash = url;
};
