/** The Teach screen: training a model, and evolving songs. Both go on through a reload, and resume. */

/** @import { Status } from "../core/types.js" */

import { call } from "../core/api.js";
import { button, byId, counted, h, inputById, offer, stem, when } from "../core/dom.js";
import { complain, messageOf, notify, warn } from "../core/notices.js";
import { refreshLibrary, upload } from "../core/opening.js";
import { state, watch } from "../core/store.js";
import { Form, kindName, stylesOf } from "./form.js";
import { Job, needs, onSubmit } from "./job.js";
import { showMap } from "./map.js";
import { chooseModel } from "./songs.js";

const [kind, source, parents] = ["train-kind", "train-source", "evolve-source"].map(inputById);
const [trainForm, evolveForm] = ["train-options", "evolve-options"].map((id) => new Form(byId(id)));
const [training, evolving] = ["train", "evolve"].map(
  (id) => new Job(byId(`${id}-job`), byId(`${id}-go`)),
);

/** The key of the folder that dropped files gather in, until they have been learned from. */
const BATCH = "descant-batch";

/** @param {{file: File, name: string}[]} dropped */
export async function takeInSongs(dropped) {
  const now = new Date();
  const stamp = `${now.toLocaleString("sv").replaceAll(":", ".")}.${now.getMilliseconds()}`;
  const batch = sessionStorage.getItem(BATCH) ?? stamp;
  sessionStorage.setItem(BATCH, batch);
  const [skipped, note] = [/** @type {string[]} */ ([]), byId("drop-note")];
  // One folder with subfolders is the collection itself, so that those can name styles.
  const top = dropped[0].name.match(/^[^/]*\//)?.[0] ?? "";
  const nested = dropped.some(({ name }) => name.includes("/", top.length));
  const strip = nested && dropped.every(({ name }) => name.startsWith(top)) ? top.length : 0;
  for (const [index, { file, name }] of dropped.entries()) {
    note.textContent = `Copying ${index + 1} of ${dropped.length}…`;
    await upload(file, name.slice(strip), batch).catch((error) => skipped.push(messageOf(error)));
  }
  const kept = dropped.length - skipped.length;
  note.textContent = `${counted(kept, "file")} copied to the folder.`;
  warn(skipped);
  if (!kept) return;
  await refreshLibrary();
  showForms();
  source.value = `dropped/${batch}`;
}

/** @param {string} choice */
function inputsOf(choice) {
  if (choice === "/top")
    return state.library.songs.map(({ name }) => name).filter((name) => !name.includes("/"));
  if (choice === "/projects") return state.library.projects.map(({ name }) => name);
  return choice ? [choice] : [];
}

function showForms() {
  const { forms, neural, missing } = state.catalog;
  const sources = [
    ...[
      ["/top", "The songs in the folder"],
      ["/projects", "Your projects"],
    ].map(([id, text]) => [id, text, inputsOf(id).length]),
    ...state.library.collections
      .filter(({ name }) => !name.startsWith("exports"))
      .map(({ name, songs }) => [name, name, songs]),
  ].flatMap(([value, text, count]) => (count ? [[`${value}`, `${text} (${count})`]] : []));
  offer(source, sources.length ? sources : [["", "Nothing yet"]]);
  offer(parents, [["", "Fresh songs"], ...sources]);
  trainForm.show(forms.train[kind.value], kind.value);
  evolveForm.show(forms.evolve[""], "", stylesOf("band"));
  needs(neural.includes(kind.value) && missing.train, byId("train-needs"), byId("train-go"));
}

/** @param {Promise<any>} running */
async function finished(running) {
  byId("tab-teach").ariaBusy = "true";
  const result = await running;
  byId("tab-teach").ariaBusy = String(training.running || evolving.running);
  if (!result) return void refreshLibrary().catch(() => null); // the server may be gone
  sessionStorage.removeItem(BATCH);
  await refreshLibrary();
  if (state.screen !== "teach")
    notify(result.map ? "The songs have evolved. See them under Teach." : "Your model is ready.");
  if (result.map) return void (await showMap(result.map));
  const text = result.learned
    ? `“${stem(result.model)}” learned from ${counted(result.pieces, "piece")}.`
    : `“${stem(result.model)}” learned little or nothing new. Try more songs, more time, a lower learning rate, or no model to start from.`;
  const use =
    result.kind in state.catalog.forms.generate &&
    button("Write with it", () => chooseModel(result.model));
  training.element.replaceChildren(
    h("div", { className: "progress", role: "status" }, h("div", {}, text), use),
  );
}

/** @param {string} action */
const jobOf = (action) => (action === "train" ? training : evolving);

/** @param {string} id @param {string} action */
async function resume(id, action) {
  if (jobOf(action).running) throw new Error("another job runs here. Wait for it, or cancel it.");
  const started = call(`tasks/${id}/resume`, {});
  started.then(refreshLibrary).catch(() => null); // the job shows a failure
  await finished(jobOf(action).watch("Resuming", started));
}

/** Offer the jobs that stopped with the server, or failed on the way. */
function showUnfinished() {
  for (const action of ["train", "evolve"]) {
    const jobs = state.library.unfinished.filter((job) => job.action === action);
    const rows = jobs.flatMap(({ id, model, start }) => [
      h("p", {}, `Unfinished: ${model ? `${kindName(model)}, ` : ""}${when(start)}`),
      h(
        "div",
        { className: "buttons" },
        button("Resume", () => resume(id, action).catch(complain)),
        button("Discard", () =>
          call(`tasks/${id}/discard`, {}).then(refreshLibrary).catch(complain),
        ),
      ),
    ]);
    byId(`${action}-unfinished`).replaceChildren(...rows);
  }
}

export async function startTeach() {
  offer(
    kind,
    Object.keys(state.catalog.forms.train).map((name) => [name, kindName(name)]),
  );
  kind.onchange = showForms;
  watch(["library"], showForms);
  watch(["library"], showUnfinished);
  onSubmit(byId("train-form"), () => {
    const about = {
      model: kind.value,
      name: inputById("train-name").value.trim(),
      options: trainForm.values(),
    };
    return finished(
      training.run("Reading", { action: "train", inputs: inputsOf(source.value), ...about }),
    );
  });
  onSubmit(byId("evolve-form"), () =>
    finished(
      evolving.run("Starting", {
        action: "evolve",
        inputs: inputsOf(parents.value),
        options: evolveForm.values(),
      }),
    ),
  );
  /** @type {Status[]} */
  const earlier = await call("tasks");
  for (const status of earlier.filter((each) => each.state === "running")) {
    finished(jobOf(status.action).watch("Working", Promise.resolve(status)));
  }
}
