/** The offer of a better soundfont, for as long as the small one plays. */

import { byId } from "../core/dom.js";
import { notify } from "../core/notices.js";
import { refreshLibrary } from "../core/opening.js";
import { state, watch } from "../core/store.js";
import { forgetSounds } from "../sound/stems.js";
import { Job, onSubmit } from "./job.js";

const job = new Job(byId("sounds-job"), byId("get-sounds"));

async function fetchFont() {
  if (!(await job.run("Fetching", { action: "sounds", options: {} }))) return;
  await refreshLibrary();
  notify("The better sounds are here. The studio and its exports play with them from now on.");
}

export function startSoundfont() {
  let playing = "";
  onSubmit(byId("sounds"), fetchFont);
  watch(["library"], () => {
    const { soundfont, source } = state.library.sounds;
    if (playing && playing !== soundfont) forgetSounds();
    playing = soundfont;
    byId("sounds").hidden = source !== "built in";
  });
}
