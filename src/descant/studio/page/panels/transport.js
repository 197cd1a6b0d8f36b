/** The bar at the top: the song's name, play and loop, position, tempo, and undo. */

import { byId, entry, icon, inputById, press } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { closeSong } from "../core/opening.js";
import { rename } from "../core/saving.js";
import { canTravel, heard, shown, state, travel, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { setTempo } from "../roll/commands.js";
import { placePlayhead } from "../roll/roll.js";
import { level } from "../sound/output.js";
import { player, togglePlay } from "../sound/playback.js";

const [name, tempo] = ["song-name", "tempo"].map(inputById);
let frame = 0;

const showName = entry(
  name,
  () => state.name,
  (title) => title && title !== state.name && rename(title),
);
const showTempo = entry(
  tempo,
  () => String(+timelineOf(heard()).tempo.toFixed(2)),
  (text) => text && setTempo(Number(text)),
);

/** @param {number} seconds */
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {string} id @param {string} text */
function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showPosition() {
  const [timeline, { tick }] = [timelineOf(shown()), player];
  write("position", `${timeline.barAt(tick)}.${timeline.beatAt(tick)}`);
  write("clock", `${clock(timeline.seconds(tick))} / ${clock(timeline.seconds(timeline.end))}`);
  byId("level").style.transform = `scaleX(${player.playing ? Math.min(Math.sqrt(level()), 1) : 0})`;
  placePlayhead();
  cancelAnimationFrame(frame);
  if (player.playing) frame = requestAnimationFrame(showPosition);
}

function showSong() {
  showTempo();
  for (const way of /** @type {const} */ (["undo", "redo"]))
    byId(way).toggleAttribute("disabled", !canTravel(way));
  showPosition();
}

export function startTransport() {
  byId("play").onclick = togglePlay;
  byId("rewind").onclick = () => player.seek(0);
  byId("loop").onclick = () => update({ looping: !state.looping });
  byId("undo").onclick = () => travel("undo");
  byId("redo").onclick = () => travel("redo");
  byId("close-song").onclick = () => closeSong().catch(complain);
  player.addEventListener("change", () => {
    const button = byId("play");
    const label = player.playing ? "Pause" : "Play";
    if (button.ariaLabel !== label) button.replaceChildren(icon(label.toLowerCase()));
    button.ariaLabel = label;
    showPosition();
  });
  watch(["song", "preview", "mixer"], showSong);
  watch(["looping"], () => press(byId("loop"), state.looping));
  watch(["name"], () => {
    showName();
    document.title = state.hasSong ? `${state.name} · Descant` : "Descant";
  });
}
