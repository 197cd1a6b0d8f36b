/** One note, sounded at once while it is drawn or moved. */

/** @import { Song, Track } from "../core/types.js" */

import { complain } from "../core/notices.js";
import { emptySong, emptyTrack } from "../core/song.js";
import { wake } from "./output.js";
import { fetchSounds, soundOf, stretchesAt } from "./stems.js";

const TICKS = 300;
let asked = 0;

/** @param {Track} track @param {number} pitch @param {number} velocity */
export async function audition({ program, is_drum }, pitch, velocity) {
  const { context, input } = wake();
  const turn = ++asked;
  /** @type {Song} */
  const song = {
    ...emptySong(),
    tracks: [{ ...emptyTrack(0), program, is_drum, notes: [[0, TICKS, pitch, velocity]] }],
  };
  const [stretch] = stretchesAt(song, 0);
  if (!stretch) return;
  if (soundOf(stretch) === undefined) await fetchSounds(song, 0, [stretch]).catch(complain);
  const buffer = soundOf(stretch);
  if (!buffer || turn !== asked) return;
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(input);
  source.start();
}
