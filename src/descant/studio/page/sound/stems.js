/**
 * A track's sound, in stretches of a few seconds that the server renders. Each is known by a hash
 * of all that shapes it, so an edit costs only the stretches that it touches.
 */

/** @import { Note, Song, Track } from "../core/types.js" */

import { request } from "../core/api.js";
import { extentOf, firstFrom, remembered } from "../core/song.js";
import { timelineOf } from "../core/timing.js";
import { RATE } from "./output.js";

export const STRETCH_SECONDS = 3;
/** The most that the server lets a note ring, and what a released note adds. */
export const RING_SECONDS = 60;
const DECAY_SECONDS = 3;
const TYPICAL_NOTES = 500;
const KEPT_FRAMES = 400 * RATE; // about 150 MB

/** @param {unknown} value */
function hash(value) {
  const text = JSON.stringify(value);
  let [one, two] = [0x811c9dc5, 1];
  for (let index = 0; index < text.length; index++) {
    one = Math.imul(one ^ text.charCodeAt(index), 0x01000193);
    two = Math.imul(two + text.charCodeAt(index), 0x9e3779b1) ^ (two >>> 15);
  }
  return `${one}.${two}`;
}

/** @param {Song} song */
const clockOf = ({ ticks_per_quarter, tempos, sysex, calibrated }) => ({
  ticks_per_quarter,
  tempos,
  sysex,
  calibrated,
});
/** @param {Track} track */
const playerOf = (track) => ({
  ...track,
  id: 0,
  name: "",
  notes: [],
  lyrics: [],
  verses: [],
  fermatas: [],
  strings: [],
  edited: [],
  source: undefined,
});
const clockHash = remembered((/** @type {Song} */ song) => hash(clockOf(song)));
const playerHash = remembered((/** @type {Track} */ track) => hash(playerOf(track)));

/** @typedef {{key: string, track: Track, notes: Note[], until: number}} Stretch */

/** The first tick of the stretch at `index`. @param {Song} song @param {number} index */
export const stretchStart = (song, index) =>
  Math.round(timelineOf(song).tick(index * STRETCH_SECONDS));

/** @param {Song} song @param {Track} track @param {number} index @returns {Stretch | null} */
function cutStretch(song, track, index) {
  const start = stretchStart(song, index);
  const [first, next, far] = [0, 1, 4].map((n) =>
    firstFrom(track.notes, stretchStart(song, index + n)),
  );
  const notes = track.notes.slice(first, next);
  if (!notes.length) return null;
  const until = timelineOf(song).seconds(extentOf(notes).end) + DECAY_SECONDS;
  // The next strike of a pitch ends a drum or a pedalled note, so it shapes the sound too.
  const ringing = new Set(notes.map((note) => note[2]));
  const all = [...notes, ...track.notes.slice(next, far).filter((note) => ringing.delete(note[2]))];
  return {
    key: `${clockHash(song)} ${playerHash(track)} ${start} ${hash(all)}`,
    track,
    notes: all,
    until,
  };
}

const known = remembered(() => /** @type {Map<number, (Stretch | null)[]>} */ (new Map()));

/** For each track its stretch at `index`, if it strikes a note there. @param {Song} song @param {number} index */
export function stretchesAt(song, index) {
  const stretches =
    known(song).get(index) ?? song.tracks.map((track) => cutStretch(song, track, index));
  known(song).set(index, stretches);
  return stretches;
}

/** Sounds by key, the least recently used first. Silence is null. */
const sounds = /** @type {Map<string, AudioBuffer | null>} */ (new Map());
let frames = 0;

/** The sound of `stretch`, or undefined if it has yet to be fetched. @param {Stretch} stretch */
export function soundOf({ key }) {
  const sound = sounds.get(key);
  if (sound !== undefined && sounds.delete(key)) sounds.set(key, sound);
  return sound;
}

/** Drop every sound, because another soundfont plays now. */
export function forgetSounds() {
  sounds.clear();
  frames = 0;
}

/** Notes from all over `track`, by which the server sets its level under the soundfont. @param {Track} track */
const typicalOf = ({ notes }) =>
  notes.filter((_, index) => index % Math.ceil(notes.length / TYPICAL_NOTES) === 0);

/** Drop the least recently used sounds, but none whose key is in `needed`. @param {Set<string>} needed */
export function trim(needed) {
  for (const [key, sound] of sounds) {
    if (frames <= KEPT_FRAMES) return;
    if (!needed.has(key) && sounds.delete(key)) frames -= sound?.length ?? 0;
  }
}

/** The requests that are under way, by the keys of their stretches. */
const awaited = /** @type {Map<string, Promise<void>>} */ (new Map());

/** Have the server render these stretches, all at `index`, unless it is doing so. @param {Song} song @param {number} index @param {Stretch[]} stretches */
export async function fetchSounds(song, index, stretches) {
  const fresh = stretches.filter(({ key }) => !awaited.has(key));
  if (fresh.length) {
    const arrival = download(song, index, fresh).finally(() => {
      for (const { key } of fresh) awaited.delete(key);
    });
    for (const { key } of fresh) awaited.set(key, arrival);
  }
  await Promise.all(stretches.map(({ key }) => awaited.get(key)));
}

/** Ask for the start of a song that is about to play. The player reports a failure. @param {Song} song */
export function fetchOpening(song) {
  const tracks = song.tracks.map((track, id) => ({ ...track, id }));
  const stretches = stretchesAt({ ...song, tracks }, 0).filter((stretch) => stretch !== null);
  fetchSounds(song, 0, stretches).catch(() => {});
}

/** @param {Song} song @param {number} index @param {Stretch[]} stretches */
async function download(song, index, stretches) {
  const tracks = stretches.map(({ track, notes }) => ({ ...playerOf(track), notes }));
  const [start, end] = [stretchStart(song, index), stretchStart(song, index + 1)];
  const typical = song.calibrated ? stretches.map(({ track }) => typicalOf(track)) : [];
  const data = await (
    await request("sound", { song: { ...clockOf(song), tracks }, start, end, typical })
  ).arrayBuffer();
  let offset = 0;
  for (const { key } of stretches) {
    const length = new DataView(data).getUint32(offset, true);
    const sound = length
      ? new AudioBuffer({ length, numberOfChannels: 2, sampleRate: RATE })
      : null;
    for (const channel of [0, 1]) {
      sound?.copyToChannel(
        new Float32Array(data, offset + 4 + 4 * length * channel, length),
        channel,
      );
    }
    frames += length - (sounds.get(key)?.length ?? 0);
    sounds.set(key, sound);
    offset += 4 + 8 * length;
  }
}
