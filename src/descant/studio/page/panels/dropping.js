/** Files that are dropped on the page or picked: songs open, and under Teach they are learned from. */

import { byId, inputById } from "../core/dom.js";
import { complain, messageOf, notify, warn } from "../core/notices.js";
import { openDropped, refreshLibrary, upload } from "../core/opening.js";
import { state } from "../core/store.js";
import { takeInSongs } from "./teach.js";
import { arrangeNow } from "./writer.js";

/** @typedef {{file: File, name: string}} Dropped The name includes the subfolders. */

/** @param {FileSystemEntry} entry @returns {Promise<Dropped[]>} */
async function filesOf(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((done, fail) =>
      /** @type {FileSystemFileEntry} */ (entry).file(done, fail),
    );
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = /** @type {Dropped[][]} */ ([]);
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!some.length) return found.flat();
    found.push(...(await Promise.all(some.map(filesOf))));
  }
}

/** Whether a drop gives Arrange a song to imitate. @param {Event} event */
const isForArrange = ({ target }) =>
  Boolean(/** @type {Element} */ (target).closest?.("#writer:has(#write-like:not([hidden]))"));

/** @param {Dropped[]} dropped */
async function receive(dropped) {
  const kept = dropped.filter(({ name }) => /\.(descant|sf[23])$/i.test(name));
  const songs = dropped.filter((each) => !kept.includes(each));
  for (const { file } of kept) {
    await upload(file, file.name, "files").then(
      (name) => notify(`Added ${name}`),
      (error) => warn([messageOf(error)]),
    );
  }
  if (kept.length) await refreshLibrary();
  if (!songs.length) return;
  if (state.screen === "teach") await takeInSongs(songs);
  else await openFirst(songs.map(({ file }) => file));
}

/** Open the first of `files` that can be read, and tell of those before it. @param {File[]} files */
async function openFirst(files) {
  const failures = [];
  for (const file of files) {
    try {
      if (!(await openDropped(file))) return;
    } catch (error) {
      failures.push(messageOf(error));
      continue;
    }
    warn(failures);
    if (files.length > failures.length + 1) {
      notify(
        `Opened ${file.name}, of ${files.length} files. To learn from them all, drop them under Teach.`,
      );
    }
    return;
  }
  warn(failures.slice(1));
  throw new Error(failures[0]);
}

/** @param {Dropped[]} dropped */
async function imitate([first]) {
  if (!first) return;
  const like = await upload(first.file, first.file.name, "like");
  await refreshLibrary();
  await arrangeNow({ like, style: "" });
}

const named = (/** @type {File} */ file) => ({ file, name: file.name });

export function startDropping() {
  const [veil, picker] = [byId("veil"), inputById("picker")];
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    veil.textContent = isForArrange(event)
      ? "Drop a song for the band to play like"
      : state.screen === "teach"
        ? "Drop songs or folders to learn from"
        : "Drop a song to open it";
    veil.hidden = false;
  });
  addEventListener("dragleave", (event) => (veil.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    veil.hidden = true;
    const items = [...(event.dataTransfer?.items ?? [])].filter((item) => item.kind === "file");
    if (items.length) event.preventDefault();
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesOf(entry) : file ? [named(file)] : [];
    });
    const take = isForArrange(event) ? imitate : receive;
    Promise.all(found)
      .then((lists) => take(lists.flat()))
      .catch(complain);
  });
  for (const id of ["open-file", "pick-files"]) byId(id).onclick = () => picker.click();
  picker.onchange = () => {
    receive([...(picker.files ?? [])].map(named)).catch(complain);
    picker.value = "";
  };
}
