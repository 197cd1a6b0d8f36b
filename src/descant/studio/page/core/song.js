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

/** A song that the server made from `before`, with the same ids. @param {Song} song @param {Song} before */
export const likeBefore = (song, before) => ({
  ...song,
  tracks: song.tracks.map((track, index) => ({ ...track, id: before.tracks[index].id })),
});

/** @param {number} id @returns {Track} */
export const emptyTrack = (id) => ({
  id,
  name: "",
  program: 0,
  is_drum: false,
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

/** @param {Track} track @param {Note[]} notes @returns {Track} */
export const plusNotes = (track, notes) => ({
  ...track,
  notes: inOrder([...track.notes, ...notes]),
});

/**
 * `track` with each of `notes` replaced by `change(note)`, and the new notes.
 * A lyric or fermata moves along when no note stays behind at its tick.
 * @param {Track} track @param {Set<Note>} notes @param {(note: Note) => Note} change
 */
export function changeNotes(track, notes, change) {
  const changed = [...notes].map(change);
  const kept = track.notes.filter((note) => !notes.has(note));
  const moves = new Map([...notes].map((note, index) => [note[0], changed[index][0]]));
  for (const note of kept) moves.delete(note[0]);
  const moved = (/** @type {number} */ tick) => moves.get(tick) ?? tick;
  /** @type {Track} */
  const edited = {
    ...track,
    notes: inOrder([...kept, ...changed]),
    lyrics: track.lyrics.map(([tick, text]) => [moved(tick), text]),
    verses: track.verses?.map(([tick, ...rest]) => [moved(tick), ...rest]),
    fermatas: track.fermatas.map(moved),
  };
  edited.lyrics.sort((a, b) => a[0] - b[0]);
  return { track: edited, selection: new Set(changed) };
}

/** A move by ticks and semitones, cut short so that all `notes` stay on the roll and in shape. */
export function moveBy(
  /** @type {Set<Note>} */ notes,
  /** @type {number} */ ticks,
  /** @type {number} */ semitones,
) {
  for (const [start, , pitch] of notes) {
    ticks = Math.max(ticks, -start);
    semitones = Math.max(-pitch, Math.min(127 - pitch, semitones));
  }
  /** @type {(note: Note) => Note} */
  return ([start, end, pitch, velocity]) => [
    start + ticks,
    end + ticks,
    pitch + semitones,
    velocity,
  ];
}

/** Lengthen by `ticks`, or shorten down to `least`. @param {number} ticks @param {number} least */
export function resizeBy(ticks, least) {
  /** @type {(note: Note) => Note} */
  return ([start, end, pitch, velocity]) => [
    start,
    Math.max(end + ticks, Math.min(end, start + least)),
    pitch,
    velocity,
  ];
}
