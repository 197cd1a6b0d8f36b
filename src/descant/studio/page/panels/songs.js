/** The first screen's card: making a song in one click. */

import { byId, inputById, offer, stem } from "../core/dom.js";
import { propose } from "../core/notices.js";
import { adopt, refreshLibrary, resume } from "../core/opening.js";
import { Saver } from "../core/saving.js";
import { emptySong } from "../core/song.js";
import { state, update, watch } from "../core/store.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { Form, kindName, modelChoices, modelNamed } from "./form.js";
import { Job, onSubmit } from "./job.js";

const model = inputById("make-model");
const form = new Form(byId("make-options"));
const job = new Job(byId("make-job"), byId("make"));

async function make() {
  const [options, { opened, song: before }] = [form.values(), state];
  const made = job.run("Writing", { action: "generate", model: model.value, options });
  setTimeout(wake); // opening the sound card takes a while, so the request leaves first
  const result = await made;
  if (!result) return;
  const [song] = result.takes;
  const name = song.title || `${kindName(String(options.style ?? stem(model.value)))} song`;
  const waiting = state.screen === "songs" && opened === state.opened && before === state.song;
  if (waiting && (await adopt({ song, name }))) return player.play();
  const saver = new Saver({ name });
  saver.save({ song, mixer: [] });
  await saver.saved;
  propose(`“${saver.place.name}” is ready.`, "Open it", () => resume(saver));
  return refreshLibrary();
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

export function startSongs() {
  onSubmit(byId("make-form"), make);
  model.onchange = showOptions;
  byId("empty-song").onclick = () => adopt({ song: emptySong(), name: "Untitled" });
  watch(["library"], () => {
    offer(model, modelChoices(Object.keys(state.catalog.forms.generate)));
    showOptions();
  });
}
