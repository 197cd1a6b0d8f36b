/** Making one song from another. What an edit does not name is shared with the song before. */

/** @import { Note, Song, Track } from "./types.js" */

/** `compute`, done once for each object. @template {object} K, V @param {(key: K) => V} compute */
export function remembered(compute) {
  /** @type {WeakMap<K, V>} */
  const known = new WeakMap();
  return (/** @type {K} */ key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return /** @type {V} */ (known.get(key));
  };
}

/** The index of the first row that starts at `tick` or later. */
export function firstFrom(
  /** @type {readonly (readonly any[])[]} */ rows,
  /** @type {number} */ tick,
) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle][0] < tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The last end, the longest length, and the lowest and highest pitch. */
export const extentOf = remembered((/** @type {Note[]} */ notes) => {
  const extent = { end: 0, longest: 0, low: 127, high: 0 };
  for (const note of notes) {
    extent.end = Math.max(extent.end, note[1]);
    extent.longest = Math.max(extent.longest, note[1] - note[0]);
    extent.low = Math.min(extent.low, note[2]);
    extent.high = Math.max(extent.high, note[2]);
  }
  return extent;
});

/** The notes that sound between two ticks. @param {Note[]} notes @param {number} from @param {number} to */
export const notesWithin = (notes, from, to) =>
  notes
    .slice(firstFrom(notes, from - extentOf(notes).longest), firstFrom(notes, to))
    .filter((note) => note[1] >= from);

/** @param {Song} song */
export const endOf = (song) =>
  Math.max(song.end_tick, ...song.tracks.map((t) => extentOf(t.notes).end));

/** The track that is marked as the tune, by its name or else its words. @param {Song} song */
export const tuneOf = ({ tracks }) =>
  tracks.find(({ name, notes }) => name === "Melody" && notes.length) ??
  tracks.find(({ lyrics, notes }) => lyrics.length && notes.length);

/** @param {Note[]} notes */
export const inOrder = (notes) => notes.sort((a, b) => a[0] - b[0] || a[2] - b[2]);

let idsUsed = 0;

/** An id that no track of this song has had. */
export const freshId = () => idsUsed++;

/** A song from the server as the first of its line, with ids counted from 0. @param {Song} song */
export function numbered(song) {
  idsUsed = 0;
  return { ...song, tracks: song.tracks.map((track) => ({ ...track, id: freshId() })) };
}

/**
 * A song that the server made from `before`, with all that only the page knows of it.
 * @param {Song} song @param {Song} before @returns {Song}
 */
export function likeBefore(song, before) {
  const scale = song.ticks_per_quarter / before.ticks_per_quarter;
  const scaled = (/** @type {number[]} */ ticks = []) =>
    ticks.map((tick) => Math.round(tick * scale));
  const tracks = song.tracks.map((track, index) => {
    const { id, source, edited } = before.tracks[index] ?? { id: freshId() };
    return { source, edited: scaled(edited), ...track, id };
  });
  return {
    stale: scaled(before.stale),
    ...song,
    tracks,
    shift: before.shift,
    layout: before.layout,
  };
}

/** @param {number} id @returns {Track} */
export const emptyTrack = (id) => ({
  id,
  name: "",
  program: 0,
  is_drum: false,
  source: "hand",
  notes: [],
  lyrics: [],
  fermatas: [],
});

/** @returns {Song} */
export const emptySong = () => ({
  tracks: [emptyTrack(0)],
  title: "",
  ticks_per_quarter: 480,
  pickup: 0,
  end_tick: 0,
  tempos: [[0, 120]],
  meters: [[0, 4, 4]],
  markers: [],
  chords: [],
  recipe: null,
});

/** @param {Song} song @param {Track[]} tracks @returns {Song} */
export const withTracks = (song, tracks) => ({ ...song, tracks, recipe: null });

/** @param {Song} song @param {Track} edited */
export const withTrack = (song, edited) =>
  withTracks(
    song,
    song.tracks.map((track) => (track.id === edited.id ? edited : track)),
  );
