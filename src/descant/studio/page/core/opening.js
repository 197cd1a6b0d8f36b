/** Opening and closing songs. One that fails to open leaves the open song alone. */

/** @import { Place, Song, Strip } from "./types.js" */

import { call, perform, query } from "./api.js";
import { ask, h, stem } from "./dom.js";
import { warn } from "./notices.js";
import { Saver, recover, saveWith, waitingFor } from "./saving.js";
import { emptySong, numbered } from "./song.js";
import { begin, keepPreview, state, update } from "./store.js";

/** @typedef {Place & {song: Song, mixer?: Strip[]}} Opened */

/** Whether the open song may go. A take that is being heard is kept or dropped, as the user says. */
async function mayLeave() {
  update({ armed: false, recording: false });
  if (!state.preview) return true;
  const text = h(
    "p",
    { className: "hint" },
    `The take that you hear in “${state.name}” is not saved yet.`,
  );
  const choice = await ask("Keep this take?", [text], ["Keep the take", "Discard it"]);
  if (choice === "Keep the take") keepPreview();
  return Boolean(choice);
}

/**
 * Edit this song, unless the user declines. Without the `file` that it is in, it is saved at once.
 * @param {Opened} opened @param {Saver} [saver]
 */
export async function adopt(
  { song, mixer = [], name, project, revision },
  file = "",
  saver = undefined,
) {
  if (!(await mayLeave())) return false;
  begin({ song: numbered(song), mixer: { ...mixer }, name, file, hasSong: true, screen: "edit" });
  saveWith(saver ?? new Saver({ name, project, revision }, file), !file && !saver);
  return true;
}

/** Go on with the edits that `saver` has yet to save, or else with its file. @param {Saver} saver */
export const resume = (saver) =>
  saver.pending
    ? adopt({ ...saver.place, ...saver.pending }, saver.file, saver)
    : openNamed(saver.file);

export async function closeSong() {
  if (!(await mayLeave())) return false;
  begin({ song: emptySong(), mixer: {}, name: "", file: "", hasSong: false, screen: "songs" });
  saveWith(new Saver({ name: "" }), false);
  return true;
}

/** @param {string} name @param {string[]} titles */
async function askPiece(name, titles) {
  const options = titles.map((title, index) =>
    h("option", { value: String(index + 1) }, `${index + 1}. ${title || "Untitled"}`),
  );
  const list = h("select", { id: "piece", size: 10, ariaLabel: "Piece" }, ...options);
  list.selectedIndex = 0;
  list.ondblclick = () => list.closest("dialog")?.close("Open");
  return (await ask(`Which piece of ${name}?`, [list], ["Open"])) && list.value;
}

/** @param {string} name @param {(piece: {piece?: string}) => Promise<any>} read @param {string} file */
async function open(name, read, file) {
  let opened = await read({});
  if (opened.pieces) {
    const piece = await askPiece(name, opened.pieces);
    if (!piece) return false;
    opened = await read({ piece });
  } else if (opened.recipe) {
    const { result, warning } = await perform({
      action: "remake",
      options: {},
      recipe: opened.recipe,
    });
    opened = { song: result.takes[0], warnings: warning };
  }
  if (!(await adopt({ name: stem(name), ...opened }, file))) return false;
  warn(opened.warnings);
  return true;
}

/** Open a song or project of the folder, with any edits that are not in it yet. @param {string} name @returns {Promise<boolean>} */
export async function openNamed(name) {
  const recovered = (await recover()).find(({ before }) => before === name);
  const saver = recovered?.saver ?? waitingFor(name);
  return saver ? resume(saver) : open(name, (piece) => call("open", { name, ...piece }), name);
}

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

let listingsAsked = 0;
let listingShown = 0;

/** List the folder again. Answers can come out of order, and an older one is dropped. */
export async function refreshLibrary() {
  const listing = ++listingsAsked;
  const library = await call("library");
  if (listing < listingShown) return;
  listingShown = listing;
  if (JSON.stringify(library) !== JSON.stringify(state.library)) update({ library });
}
