/** One action that has the band follow new chords and sections, or brings in a band if there is none. */

/** @import { Song } from "../core/types.js" */

import { perform } from "../core/api.js";
import { NO_CHORD, symbolAt } from "../core/chords.js";
import { byId } from "../core/dom.js";
import { merge } from "../core/merge.js";
import { complain, notify, warn } from "../core/notices.js";
import { likeBefore } from "../core/song.js";
import { commit, heard, keepPreview, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { whenEdited } from "../roll/commands.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { arrangeNow } from "./writer.js";

const button = byId("follow");
let busy = false;

/** Whether any track might be a band's. The server tells which are. */
function hasBand() {
  const playing = heard().tracks.filter(({ notes }) => notes.length);
  const others = playing.filter(({ source }) => source !== "hand" && source !== "choir");
  return (
    others.some(({ source }) => source) || others.length > (others.length < playing.length ? 0 : 1)
  );
}

/** Whether the bar of `tick` has no chord at all. @param {Song} song @param {number} tick */
function hasNoChord(song, tick) {
  const timeline = timelineOf(song);
  const [start, end] = [0, 1].map((more) => timeline.barStart(timeline.barAt(tick) + more));
  return [start, end - 1].every((each) => symbolAt(song.chords, each) === NO_CHORD);
}

async function rewrite() {
  keepPreview();
  await whenEdited();
  const { song: base, opened } = state;
  const { result, warning } = await perform({ action: "follow", song: base, options: {} });
  while (state.draft) await new Promise(requestAnimationFrame);
  const now = state.song;
  if (opened !== state.opened) return;
  const frames = [base, now].map((song) => [
    song.layout,
    song.shift,
    song.ticks_per_quarter,
    song.chords,
  ]);
  if (JSON.stringify(frames[0]) !== JSON.stringify(frames[1])) return void (await rewrite());
  const song = merge({ base, song: likeBefore(result.takes[0], base), span: [0, 0] }, now);
  update({ preview: null });
  commit({ song: { ...song, stale: [] }, selection: new Set() });
  warn(warning);
  if (result.left_alone) notify("What you edited by hand in those bars is left as it was.");
  if (base.stale?.some((tick) => hasNoChord(song, tick)))
    notify("Where a bar has no chord, only the drums play. Click the chord lane to type some.");
  if (player.playing || !base.stale?.length) return;
  player.seek(timelineOf(song).barStart(timelineOf(song).barAt(Math.min(...base.stale))));
  player.play();
}

export async function follow() {
  if (busy || !heard().stale?.length) return;
  wake();
  update({ editing: null, bars: null });
  button.ariaBusy = String((busy = true));
  await (hasBand() ? rewrite() : arrangeNow({})).catch(complain);
  button.ariaBusy = String((busy = false));
  byId("roll").focus();
}

function showButton() {
  byId("following").hidden = !heard().stale?.length || !heard().chords.length || state.recording;
  button.textContent = hasBand() ? "Have the band follow" : "Add a band";
}

export function startFollowing() {
  button.onclick = follow;
  byId("stay").onclick = () => commit({ song: { ...heard(), stale: [] } });
  watch(["song", "preview", "recording"], showButton);
}
