// The client side of the server's authentication. The key is stored as a non-extractable CryptoKey: scripts can sign with it, but cannot read it.

function withKeyStore(operation) {
  return new Promise((resolve, reject) => {
    const openRequest = indexedDB.open('muster');
    openRequest.onupgradeneeded = () => openRequest.result.createObjectStore('keys');
    openRequest.onerror = () => reject(openRequest.error);
    openRequest.onsuccess = () => {
      const transaction = openRequest.result.transaction('keys', 'readwrite');
      const request = operation(transaction.objectStore('keys'));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      openRequest.result.close();
    };
  });
}

const encodeUtf8 = (text) => new TextEncoder().encode(text);
const encodeHex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, '0')).join('');

let pendingKeyWrite;

// storeKeyFromUrl moves the key from the URL's fragment to IndexedDB.
export function storeKeyFromUrl() {
  const text = new URLSearchParams(location.hash.slice(1)).get('key');
  if (!text) return;
  history.replaceState(null, '', '#/');
  pendingKeyWrite = crypto.subtle
    .importKey('raw', encodeUtf8(text), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign'])
    .then((key) => withKeyStore((keys) => keys.put(key, 'page')));
}

export const throwUnreachable = () => {
  throw new Error('The dashboard does not answer. Is muster dashboard or muster serve still running?');
};

// getSessionToken verifies the server before each request, so that the page neither sends data to another program on this port, nor trusts its responses.
export async function getSessionToken(signal) {
  await pendingKeyWrite;
  const key = await withKeyStore((keys) => keys.get('page'));
  const challenge = crypto.randomUUID();
  const signText = async (text) => encodeHex(await crypto.subtle.sign('HMAC', key, encodeUtf8(text)));
  const { nonce, proof } = await fetch(`/greeting?challenge=${challenge}`, { signal })
    .then((response) => response.json())
    .catch(throwUnreachable);
  if (!proof) throwUnreachable();
  if (!key || proof !== (await signText(`proof ${nonce} ${challenge}`)))
    throw Object.assign(new Error('This page does not have the server’s key.'), { status: 401 });
  return signText(`pass ${nonce}`);
}
