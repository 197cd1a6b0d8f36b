/** The player of the open song, kept in step with the state. */

import { gainsOf, heard, state, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { Player } from "./player.js";

/** @returns {import("./player.js").Programme} */
function programme() {
  const song = heard();
  const timeline = timelineOf(song);
  const [first, last] = state.bars ?? [timeline.firstBar, timeline.lastBar];
  const end = song.loop && !state.bars && timeline.end ? timeline.end : timeline.barStart(last + 1);
  return {
    song,
    gains: gainsOf(song),
    loop: state.looping ? [timeline.barStart(first), end] : null,
  };
}

export const player = new Player(programme());

watch(["opened"], () => {
  player.pause();
  player.seek(0);
});
watch(["song", "preview", "mixer", "bars", "looping"], () => player.load(programme()));

export function togglePlay() {
  if (player.playing) player.pause();
  else player.play();
}
