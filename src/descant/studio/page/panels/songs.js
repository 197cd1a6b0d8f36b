/** The first screen's card: starting a song from a style and mood, from chords or from a tune. */

import { byId, inputById, offer, press, stem } from "../core/dom.js";
import { complain, propose } from "../core/notices.js";
import { adopt, openDropped, refreshLibrary, resume } from "../core/opening.js";
import { Saver } from "../core/saving.js";
import { emptySong } from "../core/song.js";
import { state, update, watch } from "../core/store.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { fetchOpening } from "../sound/stems.js";
import { Form, kindName, modelChoices, modelNamed, stylesOf } from "./form.js";
import { Job, onSubmit } from "./job.js";
import { chosenStyle } from "./styles.js";
import { arrangeNow } from "./writer.js";

/** The model whose styles the cards show. */
const BAND = "band";
const STARTS = ["style", "chords", "tune"];

const [model, chords, melody, notes, tuneFile] = [
  "make-model",
  "make-chords",
  "make-melody",
  "make-notes",
  "tune-file",
].map(inputById);
const form = new Form(byId("make-options"));
const job = new Job(byId("make-job"), byId("make"));
let start = "style";

/** Whether a melody is composed. If not, what is typed is arranged. */
const composes = () => start === "style" || (start === "chords" && melody.checked);
const usesCards = () => start !== "style" || model.value === BAND;

function order() {
  const typed = { chords: { chords: chords.value }, tune: { notes: notes.value } }[start];
  /** @type {Record<string, unknown>} */
  const options = { ...form.values(), ...(usesCards() && chosenStyle()), ...typed };
  return {
    action: composes() ? "generate" : "start",
    model: usesCards() ? BAND : model.value,
    options,
  };
}

async function make() {
  const [asked, { opened, song: before }] = [order(), state];
  const made = job.run("Writing", asked);
  setTimeout(wake); // opening the sound card takes a while, so the request leaves first
  const result = await made;
  if (!result) return;
  const [song] = result.takes;
  const name = song.title || `${kindName(song.style || stem(asked.model))} song`;
  const waiting = state.screen === "songs" && opened === state.opened && before === state.song;
  if (waiting) fetchOpening(song); // the server renders while the editor is drawn
  if (waiting && (await adopt({ song, name }))) return player.play();
  const saver = new Saver({ name });
  saver.save({ song, mixer: [] });
  await saver.saved;
  propose(`“${saver.place.name}” is ready.`, "Open it", () => resume(saver));
  return refreshLibrary();
}

function showForm() {
  const { kind = "" } = modelNamed(usesCards() ? BAND : model.value) ?? {};
  const fields = composes() ? state.catalog.forms.generate[kind] : state.catalog.forms.start[""];
  const elsewhere = ["count", "notes", ...(usesCards() ? ["style", "mood"] : []), start];
  form.show(
    (fields ?? []).filter(({ name }) => !elsewhere.includes(name)),
    kind,
    stylesOf(model.value),
    true,
  );
  for (const each of STARTS) press(byId(`from-${each}`), each === start);
  byId("make-from-chords").hidden = chords.disabled = start !== "chords";
  byId("make-from-tune").hidden = notes.disabled = start !== "tune";
  byId("make-with").hidden = start !== "style";
  byId("styles").hidden = byId("moods").hidden = byId("style-about").hidden = !usesCards();
}

/** Have the first screen write with this model. @param {string} name */
export function chooseModel(name) {
  update({ screen: "songs" });
  [start, model.value] = ["style", name];
  byId("make-more").toggleAttribute("open", name !== BAND);
  showForm();
  byId("make").focus();
}

const startEmpty = () => adopt({ song: emptySong(), name: "Untitled" });

/** @param {File} file */
async function arrangeFile(file) {
  if (await openDropped(file)) await arrangeNow(chosenStyle());
}

export function startSongs() {
  onSubmit(byId("make-form"), make);
  model.onchange = melody.onchange = showForm;
  for (const each of STARTS) {
    byId(`from-${each}`).onclick = () => {
      start = each;
      showForm();
      ({ chords, tune: notes })[each]?.focus();
    };
  }
  byId("empty-song").onclick = startEmpty;
  byId("record-tune").onclick = async () => (await startEmpty()) && update({ armed: true });
  byId("choose-tune").onclick = () => tuneFile.click();
  tuneFile.onchange = () => {
    for (const file of tuneFile.files ?? []) arrangeFile(file).catch(complain);
    tuneFile.value = "";
  };
  watch(["library"], () => {
    offer(model, modelChoices(Object.keys(state.catalog.forms.generate)));
    showForm();
  });
}
