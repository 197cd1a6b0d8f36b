/** The Export dialog. The file is kept in the folder, and handed to the browser as a download. */

import { query } from "../core/api.js";
import { byId, dialogById, h, inputById, offer } from "../core/dom.js";
import { notify } from "../core/notices.js";
import { gainsOf, heard, state } from "../core/store.js";
import { Form } from "./form.js";
import { Job, needs, onSubmit } from "./job.js";

/** @type {Record<string, string>} */
const NAMES = {
  ".mid": "MIDI",
  ".musicxml": "MusicXML",
  ".mxl": "Compressed MusicXML",
  ".wav": "WAV audio",
  ".flac": "FLAC audio",
  ".ogg": "Ogg audio",
  ".mp3": "MP3 audio",
  ".png": "PNG picture",
  ".svg": "SVG picture",
  ".pdf": "PDF",
  ".tab": "Guitar tablature",
  ".json": "Recipe",
};
const OTHER_SPELLINGS = [".midi", ".xml"];

const [format, useMixer] = ["export-format", "export-mixer"].map(inputById);
const dialog = dialogById("export-dialog");
const form = new Form(byId("export-options"));
const job = new Job(byId("export-job"), byId("export-go"));

function showOptions() {
  const heeded = state.catalog.formats[format.value];
  const audio = heeded.includes("stems");
  form.show(
    state.catalog.forms.export[""].filter(
      ({ name }) => heeded.includes(name) && (audio || !/^s(ynth|oundfont)/.test(name)),
    ),
  );
  byId("export-mix").hidden = !audio;
  checkExtra();
}

const checkExtra = () =>
  needs(
    form.values().view === "staff" && state.catalog.missing.notation,
    byId("export-needs"),
    byId("export-go"),
  );

async function save() {
  const song = heard();
  const gains = useMixer.checked ? gainsOf(song) : [];
  const order = {
    action: "export",
    song,
    name: state.name,
    suffix: format.value,
    options: form.values(),
    gains,
  };
  const result = await job.run("Exporting", order);
  const failure = job.element.querySelector(".problem")?.textContent;
  if (failure && !dialog.open) notify(failure, "error");
  if (!result) return;
  h("a", { href: `api/file${query({ name: result.file })}`, download: "" }).click();
  dialog.close();
  notify(`Saved in the folder as ${result.file}`);
}

export function startExporting() {
  byId("export").onclick = () => {
    const suffixes = Object.keys(state.catalog.formats).filter(
      (suffix) => !OTHER_SPELLINGS.includes(suffix) && (suffix !== ".json" || heard().recipe),
    );
    offer(
      format,
      suffixes.map((suffix) => [suffix, `${NAMES[suffix] ?? "File"} (${suffix})`]),
    );
    showOptions();
    if (!job.running) job.say("");
    dialog.showModal();
  };
  format.onchange = showOptions;
  byId("export-options").onchange = checkExtra;
  onSubmit(byId("export-form"), save);
}
