/** Laying a take over a song that may have been edited while the take was being written. */

/** @import { Note, Song, Track } from "./types.js" */

import { inOrder, withTracks } from "./song.js";

/** The `notes` that are left after taking away one equal note for each of `others`. */
function without(/** @type {Note[]} */ notes, /** @type {Note[]} */ others) {
  /** @type {Map<string, number>} */
  const owed = new Map();
  for (const key of others.map(String)) owed.set(key, (owed.get(key) ?? 0) + 1);
  return notes.filter((note) => {
    const count = owed.get(String(note));
    if (count) owed.set(String(note), count - 1);
    return !count;
  });
}

/** `now`, with each field in which `take` differs from `base`. @template {object} T */
function fields(/** @type {T} */ base, /** @type {T} */ take, /** @type {T} */ now) {
  const text = (/** @type {any} */ owner, /** @type {string} */ key) =>
    JSON.stringify(owner[key] ?? []);
  const changed = Object.entries(take).filter(
    ([key]) => key !== "tracks" && key !== "notes" && text(take, key) !== text(base, key),
  );
  return /** @type {T} */ ({ ...now, ...Object.fromEntries(changed) });
}

/** @param {Track} base @param {Track} take @param {Track} now @returns {Track} */
function mergeTrack(base, take, now) {
  const [gone, added] = [without(base.notes, take.notes), without(take.notes, base.notes)];
  const notes =
    gone.length + added.length ? inOrder([...without(now.notes, gone), ...added]) : now.notes;
  return { ...fields(base, take, now), notes };
}

/** Whether ticks mean the same in all three, as `merge` needs. @param {Song[]} songs */
export const canMerge = (...songs) =>
  new Set(songs.map((song) => song.ticks_per_quarter)).size === 1;

/** `now`, with all that `take` changed in `base`. @param {Song} base @param {Song} take @param {Song} now */
export function merge(base, take, now) {
  const find = (/** @type {Song} */ song, /** @type {Track} */ track) =>
    song.tracks.find((other) => other.id === track.id);
  const tracks = now.tracks.map((track) => {
    const [before, taken] = [find(base, track), find(take, track)];
    return before && taken ? mergeTrack(before, taken, track) : track;
  });
  const added = take.tracks.filter((track) => !find(base, track));
  return withTracks(fields(base, take, now), [...tracks, ...added]);
}
