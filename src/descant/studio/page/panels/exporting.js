/** The Export dialog. The file is kept in the folder, and handed to the browser as a download. */

import { fileAddress } from "../core/api.js";
import { byId, dialogById, h, inputById, offer } from "../core/dom.js";
import { complain, notify } from "../core/notices.js";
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
  ".abc": "ABC",
  ".gp5": "Guitar Pro",
  ".cho": "ChordPro",
  ".tab": "Guitar tablature",
  ".json": "Recipe",
};
const DOWNLOAD_MS = 60_000;
const PLOTS = ["roll", "wave"];
const OTHER_SPELLINGS = [".midi", ".xml"];

const [format, useMixer] = ["export-format", "export-mixer"].map(inputById);
const dialog = dialogById("export-dialog");
const form = new Form(byId("export-options"));
const job = new Job(byId("export-job"));

/** Exports wait for each other. The dialog closes with one, unless it has been used since. */
let queue = Promise.resolve();
let uses = 0;

/** Hand a file of the folder to the browser. @param {string} name */
export async function download(name) {
  const href = await fileAddress(name);
  h("a", { href, download: name.replace(/^.*\//, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

function showOptions() {
  const heeded = state.catalog.formats[format.value];
  const audio = heeded.includes("stems");
  form.show(
    state.catalog.forms.export[""].filter(
      ({ name }) => heeded.includes(name) && (audio || !/^s(ynth|oundfont)/.test(name)),
    ),
  );
  byId("export-mix").hidden = format.value === ".json";
  byId("export-mix").children[0].textContent = audio
    ? "Apply mute, solo and volume"
    : "Leave out the tracks that are not heard";
  checkExtra();
}

function checkExtra() {
  const view = form.values().view ?? (format.value === ".pdf" ? "staff" : "roll");
  const engraved = /pdf|png|svg/.test(format.value) && !PLOTS.includes(String(view));
  needs(engraved && state.catalog.missing.notation, byId("export-needs"), byId("export-go"));
}

async function save() {
  const [song, use] = [heard(), ++uses];
  const gains = useMixer.checked ? gainsOf(song) : [];
  const order = {
    action: "export",
    song,
    name: state.name,
    suffix: format.value,
    options: form.values(),
    gains,
  };
  const run = async () => {
    const result = await job.run("Exporting", order);
    const failure = job.element.querySelector(".problem")?.textContent;
    if (failure && !(dialog.open && use === uses)) notify(failure, "warning");
    if (!result) return;
    await download(result.file);
    if (use === uses) dialog.close();
    notify(`Saved in the folder as ${result.file}`);
  };
  queue = queue.then(run).catch(complain);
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
    uses++;
    showOptions();
    if (!job.running) job.say("");
    dialog.showModal();
  };
  byId("export-form").oninput = () => uses++;
  format.onchange = showOptions;
  byId("export-options").onchange = checkExtra;
  onSubmit(byId("export-form"), save);
}
