/** What the folder holds: projects, songs, models, exports, and projects that were removed. */

import { call } from "../core/api.js";
import { byId, counted, h, icon, iconButton, inputById, stem, when } from "../core/dom.js";
import { complain, propose } from "../core/notices.js";
import { closeSong, openNamed, refreshLibrary } from "../core/opening.js";
import { waitingFor } from "../core/saving.js";
import { state, update, watch } from "../core/store.js";
import { download } from "./exporting.js";
import { kindName } from "./form.js";
import { chooseModel } from "./songs.js";

const MOST_ROWS = 200;
/** @type {Record<string, string>} */
const ABOUT = {
  band: "Whole songs for a band",
  hmm: "Short piano pieces",
  chorale: "Four-part harmony",
  riff: "Guitar riffs",
  transformer: "Writes into your songs",
  critic: "Judges songs for evolve",
};

const search = inputById("search");

/** @param {string} symbol @param {string} title @param {string} detail @param {() => unknown} onclick @param {HTMLElement} [extra] */
const row = (symbol, title, detail, onclick, extra) =>
  h(
    "li",
    {},
    h(
      "button",
      { type: "button", onclick, title },
      icon(symbol),
      h("span", {}, h("strong", {}, title), h("small", {}, detail)),
    ),
    extra,
  );

/** @template {{name: string, title?: string}} T @param {string} id @param {T[]} all @param {(item: T) => HTMLElement} show @param {string} empty Without these words, an empty list is hidden. */
function list(id, all, show, empty = "", total = all.length) {
  const wanted = search.value.trim().toLowerCase();
  const found = all.filter(({ name, title }) => (title ?? name).toLowerCase().includes(wanted));
  const left = (wanted ? found.length : total) - MOST_ROWS;
  const note = found.length
    ? left > 0 && `${counted(left, "other")}: search by name.`
    : wanted
      ? "Nothing by that name."
      : empty;
  byId(id)
    .closest("section")
    ?.toggleAttribute("hidden", !all.length && !empty);
  byId(id).replaceChildren(
    ...found.slice(0, MOST_ROWS).map(show),
    ...(note ? [h("li", { className: "hint" }, note)] : []),
  );
}

/** @param {string} project */
async function restore(project) {
  await call("restore", { project });
  await refreshLibrary();
}

/** @param {string} project @param {string} title */
async function discard(project, title) {
  if (project === state.file && !(await closeSong())) return;
  await waitingFor(project)?.saved;
  const moved = await call("discard", { project });
  propose(`“${title}” was removed.`, "Undo", () => restore(moved.project));
  await refreshLibrary();
}

function showLists() {
  const { projects, songs, models, exports, bin, folder, song_count } = state.library;
  const open = (/** @type {string} */ name) => () =>
    name === state.file ? update({ screen: "edit" }) : openNamed(name).catch(complain);
  byId("folder").textContent = folder;
  list(
    "projects",
    projects,
    ({ name, title, changed }) => {
      const remove = iconButton("bin", `Remove ${title}`, () =>
        discard(name, title).catch(complain),
      );
      return row("roll", title, when(changed), open(name), remove);
    },
    "What you make or edit is saved here as you go.",
  );
  list(
    "song-files",
    songs,
    ({ name }) => row("note", stem(name), name, open(name)),
    "No MIDI, MusicXML or ABC files in this folder. Drop one on the page to open it.",
    song_count,
  );
  list(
    "models",
    models,
    ({ name, kind }) =>
      row(
        "spark",
        name === kind ? kindName(kind) : stem(name),
        name === kind ? (ABOUT[kind] ?? "Pretrained") : `Your ${kind} model`,
        () =>
          kind in state.catalog.forms.generate ? chooseModel(name) : update({ screen: "teach" }),
      ),
    "Train a model under Teach.",
  );
  list("exports", exports, ({ name, changed }) =>
    row("down", name.replace(/^.*\//, ""), when(changed), () => download(name).catch(complain)),
  );
  list("bin", bin, ({ name, title }) =>
    row("undo", title, "Click to restore", () => restore(name).catch(complain)),
  );
}

export function startShelves() {
  search.oninput = showLists;
  // A row that goes makes way for the next, which the second click of a double click would hit.
  const once = (/** @type {MouseEvent} */ event) => event.detail > 1 && event.stopPropagation();
  byId("shelves").addEventListener("click", once, { capture: true });
  watch(["library"], showLists);
}
