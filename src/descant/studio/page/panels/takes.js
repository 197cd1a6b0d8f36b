/** Trying takes in place, and keeping one. */

/** @import { Song } from "../core/types.js" */

import { button, byId, press } from "../core/dom.js";
import { canMerge, merge } from "../core/merge.js";
import { notify } from "../core/notices.js";
import { freshId } from "../core/song.js";
import { commit, heard, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { reveal } from "../roll/roll.js";
import { player } from "../sound/playback.js";

/** `base` is the song that they were written into, unless they are whole new songs. */
let offered = /** @type {{takes: Song[], base: Song | null, bar: number, last?: number} | null} */ (
  null
);
let trying = -1;

/**
 * @param {Song[]} songs @param {Song | null} base @param {number} bar Where they begin to differ.
 * @param {number} [last] The last bar that was selected for them, after which playback stops.
 */
export function offerTakes(songs, base, bar, last) {
  const ids = base?.tracks.map((track) => track.id) ?? [];
  const takes = songs.map((song) => ({
    ...song,
    tracks: song.tracks.map((track, index) => ({ ...track, id: (ids[index] ??= freshId()) })),
  }));
  offered = { takes, base, bar, last };
  const labels = ["Original", ...takes.map((_, index) => `Take ${index + 1}`)];
  byId("take-list").replaceChildren(
    ...labels.map((label, index) => button(label, () => tryTake(index - 1))),
  );
  byId("takes").hidden = byId("unkept").hidden = false;
  const restart = !player.playing || (last !== undefined && !state.looping);
  tryTake(state.draft ? -1 : 0, restart && state.screen === "edit");
}

/** Hear the take at `index`, or with -1 the song without any. @param {number} index */
export function tryTake(index, fromStart = true) {
  if (!offered || index >= offered.takes.length) return;
  const { base, takes, bar, last } = offered;
  const take = takes[index];
  const merged = take && base && canMerge(base, take, state.song);
  if (take && base && !merged && base !== state.song) {
    notify("This take lacks the edits that you made while it was written.", "warning");
  }
  trying = index;
  update({
    preview: merged ? merge(base, take, state.song) : (take ?? null),
    selection: new Set(),
  });
  if (!fromStart) return;
  const timeline = timelineOf(heard());
  if (last === undefined) {
    player.seek(timeline.barStart(bar));
    player.play();
  } else player.playSpan(timeline.barStart(bar), timeline.barStart(last + 1));
  reveal(player.tick, null);
}

export function discardTakes() {
  offered = null;
  byId("takes").hidden = byId("unkept").hidden = true;
  update({ preview: null });
}

function keep() {
  const song = state.preview;
  if (song) commit({ song });
  discardTakes();
  byId("roll").focus();
}

export function startTakes() {
  byId("keep").onclick = keep;
  byId("discard").onclick = discardTakes;
  watch(["opened"], discardTakes);
  addEventListener("beforeunload", (event) => offered && event.preventDefault());
  let [before, lastSong] = [state.preview, state.song];
  watch(["preview", "song"], () => {
    // An edit while a take is tried keeps that take, so it cannot be laid over the song again.
    const edited = before && !state.preview && trying >= 0 && state.song !== lastSong;
    [before, lastSong] = [state.preview, state.song];
    if (edited) discardTakes();
    [...byId("take-list").children].forEach((each, index) =>
      press(/** @type {HTMLElement} */ (each), index - 1 === (state.preview ? trying : -1)),
    );
    byId("keep").toggleAttribute("disabled", !state.preview);
  });
}
