/** The first screen: making a song in one click, and what the folder holds. */

import { call } from "../core/api.js";
import { byId, counted, h, icon, iconButton, inputById, offer, stem, when } from "../core/dom.js";
import { complain, notify } from "../core/notices.js";
import { adopt, openNamed, refreshLibrary } from "../core/opening.js";
import { emptySong } from "../core/song.js";
import { state, update, watch } from "../core/store.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { Form, kindName, modelChoices, modelNamed } from "./form.js";
import { Job, onSubmit } from "./job.js";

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

const [model, search] = ["make-model", "search"].map(inputById);
const form = new Form(byId("make-options"));
const job = new Job(byId("make-job"), byId("make"));

async function make() {
  const options = form.values();
  const made = job.run("Writing", { action: "generate", model: model.value, options });
  setTimeout(wake); // opening the sound card takes a while, so the request leaves first
  const result = await made;
  if (!result) return;
  const [song] = result.takes;
  adopt({
    song,
    name: song.title || `${kindName(String(options.style ?? stem(model.value)))} song`,
  });
  player.play();
  update({ screen: "edit" });
}

function showOptions() {
  const { kind = "", styles = [] } = modelNamed(model.value) ?? {};
  form.show(
    (state.catalog.forms.generate[kind] ?? []).filter(({ name }) => name !== "count"),
    kind,
    styles,
  );
}

/** Have the first screen write with this model. @param {string} name */
export function chooseModel(name) {
  update({ screen: "songs" });
  model.value = name;
  showOptions();
  byId("make").focus();
}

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

/** @template {{name: string}} T @param {string} id @param {T[]} all @param {(item: T) => HTMLElement} show @param {string} empty */
function list(id, all, show, empty, total = all.length) {
  const wanted = search.value.trim().toLowerCase();
  const found = all.filter(({ name }) => name.toLowerCase().includes(wanted));
  const left = (wanted ? found.length : total) - MOST_ROWS;
  const note = found.length
    ? left > 0 && `${counted(left, "other")}: search by name.`
    : wanted
      ? "Nothing by that name."
      : empty;
  byId(id).replaceChildren(
    ...found.slice(0, MOST_ROWS).map(show),
    ...(note ? [h("li", { className: "hint" }, note)] : []),
  );
}

/** @param {string} project */
async function discard(project) {
  const moved = await call("discard", { project });
  notify(`Moved to ${moved.project}`);
  await refreshLibrary();
}

function showLists() {
  const { projects, songs, models, folder, song_count } = state.library;
  const open = (/** @type {string} */ name) => () =>
    name === state.file ? update({ screen: "edit" }) : openNamed(name).catch(complain);
  byId("folder").textContent = folder;
  list(
    "projects",
    projects,
    ({ name, changed }) => {
      const bin =
        name === state.file
          ? undefined
          : iconButton("bin", `Remove ${stem(name)}`, () => discard(name).catch(complain));
      return row("roll", stem(name), when(changed), open(name), bin);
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
}

export function startSongs() {
  onSubmit(byId("make-form"), make);
  model.onchange = showOptions;
  search.oninput = showLists;
  byId("empty-song").onclick = () => {
    adopt({ song: emptySong(), name: "Untitled" });
    update({ screen: "edit" });
  };
  watch(["library"], () => {
    offer(model, modelChoices(Object.keys(state.catalog.forms.generate)));
    showOptions();
  });
  watch(["library", "file"], showLists);
}
