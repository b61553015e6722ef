// createLoader loads data that the event stream does not carry. The function that it returns takes a key, and reloads when
// the key changes or the last load failed. Loads never overlap, so a stale response cannot replace a newer one.
export function createLoader(load, onLoad, onError) {
  let requestedKey;
  let loadedKey;
  let isLoading = false;
  let failedAt = 0;
  return async function refresh(key) {
    requestedKey = key;
    if (isLoading || Date.now() - failedAt < 1000) return;
    isLoading = true;
    try {
      while (loadedKey !== requestedKey) {
        const loadingKey = requestedKey;
        onLoad(await load());
        loadedKey = loadingKey;
      }
    } catch (error) {
      failedAt = Date.now();
      onError(error);
    }
    isLoading = false;
  };
}

// getIntervalKey returns a key that changes once in each interval of this many seconds.
export const getIntervalKey = (seconds) => Math.floor(Date.now() / 1000 / seconds);
