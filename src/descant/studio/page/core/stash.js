/** Edits that are not on disk yet, kept by the browser so that they outlive their tab. */

/** @import { Content, Place } from "./types.js" */

/** @typedef {{id: string, folder: string, file: string, place: Place, content: string}} Entry The content is JSON. */

const STORE = "unsaved";
/** How long a tab that is still open gets to save its own work, before another goes on without it. */
const OWNER_MS = 2500;

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @template T @param {(store: IDBObjectStore) => IDBRequest<T>} use @returns {Promise<T>} */
async function transact(use) {
  if (!database) {
    const opening = indexedDB.open("descant");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE, { keyPath: "id" });
    database = answer(opening);
  }
  const transaction = (await database).transaction(STORE, "readwrite");
  const request = use(transaction.objectStore(STORE));
  transaction.commit(); // or else it waits for this tab, which may be closing
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @param {Omit<Entry, "content">} about @param {Content} content */
export const put = (about, content) =>
  transact((store) => store.put({ ...about, content: JSON.stringify(content) }));

/** @param {string} id */
export const remove = (id) => transact((store) => store.delete(id));

/** @param {string} id @returns {Promise<Entry | undefined>} */
export const get = (id) => transact((store) => store.get(id));

export const ids = async () => (await transact((store) => store.getAllKeys())).map(String);

/**
 * Become the one tab that looks after an entry. The browser ends the claim with the tab.
 * @param {string} id @returns {Promise<(() => void) | null>} What ends the claim, if it was granted.
 */
export const claim = (id) =>
  new Promise((granted) => {
    const hold = () => new Promise((release) => granted(() => release(null)));
    navigator.locks
      .request(id, { signal: AbortSignal.timeout(OWNER_MS) }, hold)
      .catch(() => granted(null));
  });
