/** Edits of notes by hand, in any tracks. Syllables and marks go with their notes. */

/** @import { Note, Song, Track } from "./types.js" */
/** @typedef {{song: Song, selection: Set<Note>}} Edited */

import { extentOf, firstFrom, inOrder, withTracks } from "./song.js";
import { timelineOf } from "./timing.js";

/** Karaoke files set a syllable a little off its note: by this share of its length at most. */
const SYLLABLE_LEEWAY = 0.25;

/**
 * For a table of syllables or fermatas, the note of each row. The rows have only a tick, which
 * does not tell two notes apart while one is moved past the other.
 * @type {WeakMap<object, (Note | undefined)[]>}
 */
const owners = new WeakMap();

/** @param {any} row */
const tickOf = (row) => /** @type {number} */ (Array.isArray(row) ? row[0] : row);

/** The top note that starts at `tick`, or else just beside it. @param {Note[]} notes @param {number} tick */
export function noteStarting(notes, tick) {
  const after = firstFrom(notes, tick + 1);
  const next = notes[after] && notes[firstFrom(notes, notes[after][0] + 1) - 1];
  return [notes[after - 1], next].find(
    (note) => note && Math.abs(note[0] - tick) <= SYLLABLE_LEEWAY * (note[1] - note[0]),
  );
}

/** @template Row @param {Row[]} rows @param {Track} track @param {Map<Note, Note | null>} changes @returns {Row[]} */
function carried(rows, track, changes) {
  if (!rows.length) return rows;
  const [present, known] = [new Set(track.notes), owners.get(rows)];
  const kept = track.notes.filter((note) => !changes.has(note));
  const found = rows.map((row, index) => {
    const owner = known?.[index];
    return owner && present.has(owner) ? owner : noteStarting(track.notes, tickOf(row));
  });
  const taken = new Set(found);
  /** @type {[Row, Note | undefined][]} */
  const pairs = [];
  rows.forEach((row, index) => {
    const owner = found[index];
    const changed = owner && changes.get(owner);
    if (!owner || changed === undefined) pairs.push([row, owner]);
    else if (changed) {
      const tick = Math.max(tickOf(row) + changed[0] - owner[0], 0);
      pairs.push([
        /** @type {Row} */ (Array.isArray(row) ? [tick, ...row.slice(1)] : tick),
        changed,
      ]);
    } else {
      const heir = noteStarting(kept, owner[0]); // the rest of a chord goes on singing it
      if (heir?.[0] === owner[0] && !taken.has(heir)) pairs.push([row, heir]);
    }
  });
  pairs.sort(([a], [b]) => tickOf(a) - tickOf(b));
  const result = pairs.map(([row]) => row);
  owners.set(
    result,
    pairs.map(([, owner]) => owner),
  );
  return result;
}

/** `track`'s articulations, slurs and strings, which name their note by start and pitch. @param {Track} track @param {Map<Note, Note | null>} changes */
function carriedMarks({ marks = [], strings = [] }, changes) {
  if (!marks.length && !strings.length) return {};
  const byPlace = new Map(
    [...changes].map(([note, changed]) => [`${note[0]} ${note[2]}`, changed]),
  );
  const starts = new Map([...changes].map(([note, changed]) => [note[0], (changed ?? note)[0]]));
  /** @type {Required<Track>["marks"]} */
  const moved = marks.flatMap(([tick, pitch, end, text]) => {
    const note = byPlace.get(`${tick} ${pitch}`);
    if (note === null) return [];
    const [start, isSlur] = [note?.[0] ?? tick, text === "slur"];
    const last = isSlur ? (starts.get(end) ?? end) : end + start - tick;
    return [[start, note?.[2] ?? pitch, Math.max(start, last), text]];
  });
  /** @type {Required<Track>["strings"]} */
  const fretted = strings.flatMap(([tick, pitch, string]) => {
    const note = byPlace.get(`${tick} ${pitch}`);
    // Another pitch may not lie on that string, so it is fretted afresh.
    return note === null || (note && note[2] !== pitch) ? [] : [[note?.[0] ?? tick, pitch, string]];
  });
  return { marks: moved.sort((a, b) => a[0] - b[0]), strings: fretted.sort((a, b) => a[0] - b[0]) };
}

/** `track`, with the bars of `notes` noted as edited by hand. @param {Song} song @param {Track} track @param {Note[]} notes @returns {Track} */
export function marked(song, track, notes) {
  const timeline = timelineOf(song);
  const bars = notes.map(([start]) => timeline.barStart(timeline.barAt(start)));
  return { ...track, edited: [...new Set([...(track.edited ?? []), ...bars])] };
}

/** @param {Track[]} tracks */
const lastSound = (tracks) => Math.max(0, ...tracks.map(({ notes }) => extentOf(notes).end));

/** `song` with other tracks. If it ended with its notes, it still does. @param {Song} song @param {Track[]} tracks */
export function withEditedTracks(song, tracks) {
  const [before, after, timeline] = [lastSound(song.tracks), lastSound(tracks), timelineOf(song)];
  const closing = (/** @type {number} */ tick) => timeline.barStart(timeline.barAt(tick) + 1);
  if (after >= before || song.loop || song.end_tick > closing(before))
    return withTracks(song, tracks);
  const labels = [song.chords, song.markers].flatMap((rows) => rows.slice(-1));
  const needed = Math.max(0, ...labels.map(([tick]) => closing(tick)));
  return { ...withTracks(song, tracks), end_tick: Math.min(song.end_tick, needed) };
}

/**
 * `song` with each of `notes` replaced by `change(note)`, or deleted if that is null.
 * @param {Song} song @param {Set<Note>} notes @param {(note: Note) => Note | null} change
 * @returns {Edited} The new notes are selected.
 */
export function changeNotes(song, notes, change, byHand = true) {
  const selection = /** @type {Set<Note>} */ (new Set());
  const tracks = song.tracks.map((track) => {
    const chosen = track.notes.filter((note) => notes.has(note));
    if (!chosen.length) return track;
    const changes = new Map(chosen.map((note) => [note, change(note)]));
    const changed = [...changes.values()].filter((note) => note !== null);
    for (const note of changed) selection.add(note);
    return {
      ...(byHand ? marked(song, track, [...chosen, ...changed]) : track),
      notes: inOrder([...track.notes.filter((note) => !notes.has(note)), ...changed]),
      lyrics: carried(track.lyrics, track, changes),
      verses: track.verses && carried(track.verses, track, changes),
      fermatas: carried(track.fermatas, track, changes),
      ...carriedMarks(track, changes),
    };
  });
  return { song: withEditedTracks(song, tracks), selection };
}

/**
 * `song` with more notes. One takes the place of a note of its start and pitch, which it would hide.
 * @param {Song} song @param {(track: Track) => Note[]} added @returns {Edited}
 */
export function addNotes(song, added) {
  const selection = /** @type {Set<Note>} */ (new Set());
  const place = (/** @type {Note} */ note) => note[0] * 128 + note[2];
  const tracks = song.tracks.map((track) => {
    const fresh = new Map(added(track).map((note) => [place(note), note]));
    if (!fresh.size) return track;
    for (const note of fresh.values()) selection.add(note);
    const notes = [...track.notes.filter((note) => !fresh.has(place(note))), ...fresh.values()];
    return { ...marked(song, track, [...fresh.values()]), notes: inOrder(notes) };
  });
  return { song: withTracks(song, tracks), selection };
}

/** `song` with `notes` in `track`. @param {Song} song @param {Track} track @param {Note[]} notes */
export const addTo = (song, track, notes) =>
  addNotes(song, ({ id }) => (id === track.id ? notes : []));

/** `song` with changed copies of `notes`. @param {Song} song @param {Set<Note>} notes @param {(note: Note) => Note} change */
export const copyNotes = (song, notes, change) =>
  addNotes(song, (track) => track.notes.filter((note) => notes.has(note)).map(change));

/**
 * A move by ticks and semitones, cut short so that all `notes` stay on the roll and in shape.
 * @param {Song} song @param {Set<Note>} notes @param {number} ticks @param {number} semitones
 * @param {number} snap Steps to a quarter. What is on that grid stays on it.
 * @returns {(note: Note) => Note}
 */
export function moveBy(song, notes, ticks, semitones, snap) {
  for (const [start, , pitch] of notes) {
    ticks = Math.max(ticks, -start);
    semitones = Math.max(-pitch, Math.min(127 - pitch, semitones));
  }
  const moved = (/** @type {number} */ tick) => timelineOf(song).moved(tick, ticks, snap);
  return ([start, end, pitch, velocity]) => [
    moved(start),
    Math.max(moved(end), moved(start)),
    pitch + semitones,
    velocity,
  ];
}

/**
 * `changeNotes` for a `moveBy`. Moving every pitched note to another key counts as transposing the song.
 * @param {Song} song @param {Set<Note>} notes @param {(note: Note) => Note} move @returns {Edited}
 */
export function moveNotes(song, notes, move) {
  const [first] = notes;
  const semitones = move(first)[2] - first[2];
  const transposes =
    semitones % 12 !== 0 &&
    move(first)[0] === first[0] &&
    song.tracks.every((track) => track.notes.every((note) => notes.has(note) !== track.is_drum));
  const edited = changeNotes(song, notes, move, !transposes);
  return transposes ? { ...edited, song: shifted(edited.song, semitones) } : edited;
}

/** `song`, noted as having been transposed. @param {Song} song @param {number} semitones */
export const shifted = (song, semitones) => ({ ...song, shift: (song.shift ?? 0) + semitones });

/**
 * Lengthen by `ticks`, or shorten down to `least`.
 * @param {Song} song @param {number} ticks @param {number} least @param {number} snap
 * @returns {(note: Note) => Note}
 */
export function resizeBy(song, ticks, least, snap) {
  const timeline = timelineOf(song);
  return ([start, end, pitch, velocity]) => [
    start,
    Math.max(timeline.moved(end, ticks, snap), Math.min(end, timeline.moved(start, least, snap))),
    pitch,
    velocity,
  ];
}
