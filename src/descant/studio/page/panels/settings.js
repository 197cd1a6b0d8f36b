/** The Song dialog: title, key, meter and length. */

import { call } from "../core/api.js";
import { byId, capital, dialogById, inputById, offer } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { rename } from "../core/saving.js";
import { heard, state } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { editFrame } from "../roll/commands.js";
import { resized } from "../roll/sections.js";
import { onSubmit } from "./job.js";

const FIELDS = ["title", "tonic", "mode", "meter", "bars"];
const field = (/** @type {string} */ name) => inputById(`song-${name}`);
const dialog = dialogById("song-dialog");
let shown = /** @type {Record<string, string>} */ ({});

async function open() {
  const song = heard();
  const { tonic, mode } = await call("key/found", { song });
  const [, beats, unit] = song.meters[0];
  shown = {
    title: state.name,
    tonic,
    mode,
    meter: `${beats}/${unit}`,
    bars: String(Math.max(timelineOf(song).lastBar, 1)),
  };
  offer(
    field("tonic"),
    [...new Set([...state.catalog.tonics, tonic])].map((name) => [name]),
  );
  for (const name of FIELDS) field(name).value = shown[name];
  dialog.showModal();
}

async function apply() {
  const now = Object.fromEntries(FIELDS.map((name) => [name, field(name).value.trim()]));
  const changed = (/** @type {string} */ name) => now[name] !== shown[name];
  const [move, keep_bars] = ["move", "keep-bars"].map((name) => field(name).checked);
  dialog.close();
  if (changed("title") && now.title) rename(now.title);
  if (changed("tonic") || changed("mode") || !move)
    editFrame("key", () => ({ key: `${now.tonic} ${now.mode}`, move }));
  if (changed("meter")) editFrame("meter", () => ({ meter: now.meter, keep_bars }));
  if (changed("bars")) {
    editFrame("reorder", (song) => ({
      passages: resized(
        { first: 1, bars: Math.max(timelineOf(song).lastBar, 1) },
        Number(now.bars),
      ),
    }));
  }
}

export function startSettings() {
  offer(
    field("mode"),
    state.catalog.modes.map((mode) => [mode, capital(mode)]),
  );
  byId("song-settings").onclick = () => open().catch(complain);
  onSubmit(byId("song-form"), apply);
}
