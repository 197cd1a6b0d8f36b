/** Opening songs. One that fails to open leaves the open song alone. */

/** @import { Song, Strip } from "./types.js" */

import { call, query } from "./api.js";
import { byId, counted, dialogById, inputById, stem } from "./dom.js";
import { warn } from "./notices.js";
import { saveAt } from "./saving.js";
import { numbered } from "./song.js";
import { begin, state, update } from "./store.js";

/** @typedef {{song: Song, mixer?: Strip[], name: string, project?: string, revision?: string}} Opened */

/** Edit this song. Without the `file` that it is in, it is saved at once. @param {Opened} opened */
export function adopt({ song, mixer = [], name, project, revision }, file = "") {
  begin({ song: numbered(song), mixer: { ...mixer }, name, file });
  saveAt({ name, project, revision }, !file);
}

/** @param {string} name @param {number} count @returns {Promise<string | null>} */
function askPiece(name, count) {
  const [dialog, number] = [dialogById("piece-dialog"), inputById("piece-number")];
  byId("piece-count").textContent = `${name} holds ${counted(count, "piece")}.`;
  Object.assign(number, { max: count, value: "1" });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "open" ? number.value : null);
  });
}

/** @param {string} name @param {(piece: {piece?: string}) => Promise<any>} read @param {string} file */
async function open(name, read, file) {
  let opened = await read({});
  if (opened.pieces) {
    const piece = await askPiece(name, opened.pieces);
    if (!piece) return false;
    opened = await read({ piece });
  }
  adopt({ name: stem(name), ...opened }, file);
  update({ screen: "edit" });
  warn(opened.warnings);
  return true;
}

/** Open a song or project of the folder. @param {string} name */
export const openNamed = (name) => open(name, (piece) => call("open", { name, ...piece }), name);

/** @param {File} file */
function withinLimit(file) {
  const limit = state.catalog.upload_bytes;
  if (file.size > limit) {
    throw new Error(
      `${file.name} is over the limit of ${limit / 2 ** 20} MiB. Put it in the folder itself.`,
    );
  }
  return file;
}

/** @param {File} file */
export const openDropped = (file) =>
  open(
    file.name,
    (piece) => call(`read${query({ name: file.name, ...piece })}`, withinLimit(file)),
    "",
  );

/** Keep a dropped file in the folder. @param {File} file @returns {Promise<string>} Its name there. */
export async function upload(file, name = file.name, batch = "") {
  return (await call(`upload${query({ name, batch })}`, withinLimit(file))).name;
}

export async function refreshLibrary() {
  const library = await call("library");
  if (JSON.stringify(library) !== JSON.stringify(state.library)) update({ library });
}
