/** The player of the open song, kept in step with the state, and one for examples. */

import { emptySong } from "../core/song.js";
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

/** Plays a song that is not the open one. Only one of the two players sounds at a time. */
export const jukebox = new Player({ song: emptySong(), gains: [1], loop: null });

player.addEventListener("change", () => player.playing && jukebox.playing && jukebox.pause());
watch(["screen"], () => jukebox.pause());

/** @param {import("../core/types.js").Song} song */
export function playAside(song) {
  const tracks = song.tracks.map((track, id) => ({ ...track, id }));
  player.pause();
  jukebox.pause();
  jukebox.load({ song: { ...song, tracks }, gains: tracks.map(() => 1), loop: null });
  jukebox.seek(0);
  jukebox.play();
}

export function togglePlay() {
  if (player.playing) player.pause();
  else player.play();
}
