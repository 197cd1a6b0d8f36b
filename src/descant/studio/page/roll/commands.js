/** The edits that buttons and keys ask for. Those that need musical knowledge are the server's. */

/** @import { Edited } from "../core/notes.js" */
/** @import { Note, Song } from "../core/types.js" */

import { call } from "../core/api.js";
import { clamp } from "../core/dom.js";
import { complain } from "../core/notices.js";
import {
  addNotes,
  addTo,
  changeNotes,
  copyNotes,
  marked,
  moveBy,
  moveNotes,
  resizeBy,
  shifted,
} from "../core/notes.js";
import { extentOf, firstFrom, inOrder, likeBefore } from "../core/song.js";
import {
  activeTrack,
  commit,
  heard,
  keepPreview,
  pickedTracks,
  state,
  update,
} from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { audition } from "../sound/audition.js";
import { player } from "../sound/playback.js";

/** What the next note is like: as the last one that was drawn or touched. */
export const brush = { quarters: 1, velocity: 90, pitch: 60 };

/** Copied notes by track id, counted in quarters from the first, so that they suit any song. */
let clipboard = { opened: 0, notes: /** @type {Map<number, Note[]>} */ (new Map()) };

/** The first of the notes that were just deleted, whose place the next new note takes. */
let gap = /** @type {{note: Note, song: Song, tick: number} | null} */ (null);

/** One step of the grid, in ticks. It need not be a whole number. */
export const stepTicks = () => Math.max(1, heard().ticks_per_quarter / (state.snap || 32));

/** @param {number} ticks */
export function snappedLength(ticks) {
  const step = state.snap ? heard().ticks_per_quarter / state.snap : 1;
  return Math.round(ticks / step) * step;
}

/** The selected notes of some tracks, by default of all, in order. */
const selected = (tracks = heard().tracks) =>
  inOrder(tracks.flatMap((track) => track.notes.filter((note) => state.selection.has(note))));

/** @param {(song: Song, notes: Set<Note>) => Edited} edit */
function editSelected(edit) {
  const notes = new Set(selected());
  if (notes.size) commit(edit(heard(), notes));
}

/** @param {number} steps @param {number} semitones */
export function nudge(steps, semitones) {
  editSelected((song, notes) =>
    moveNotes(song, notes, moveBy(song, notes, steps * stepTicks(), semitones, state.snap)),
  );
  const [note] = state.selection;
  const track = heard().tracks.find(({ notes }) => semitones && notes.includes(note));
  if (track) audition(track, (brush.pitch = note[2]), note[3]);
}

/** @param {number} steps */
export const lengthen = (steps) =>
  editSelected((song, notes) =>
    changeNotes(song, notes, resizeBy(song, steps * stepTicks(), stepTicks(), state.snap)),
  );

/** @param {(velocity: number) => number} change */
export const setVelocity = (change) =>
  editSelected((song, notes) =>
    changeNotes(song, notes, ([start, end, pitch, v]) => [
      start,
      end,
      pitch,
      clamp(change(v), 1, 127),
    ]),
  );

export function removeNotes(notes = new Set(selected())) {
  if (!notes.size) return;
  commit(changeNotes(heard(), notes, () => null));
  gap = { note: inOrder([...notes])[0], song: heard(), tick: player.tick };
}

const playhead = () => timelineOf(heard()).snapped(player.tick, state.snap);

/** Add a note after the selected ones, in the place of one just deleted, or else at the playhead. */
export function insertNote() {
  const [song, track] = [heard(), activeTrack()];
  if (!track) return;
  const last = selected([track]).at(-1);
  const deleted = gap?.song === song && gap.tick === player.tick ? gap.note : undefined;
  const model = last ?? deleted;
  const start = last?.[1] ?? deleted?.[0] ?? playhead();
  const length = model ? model[1] - model[0] : brush.quarters * song.ticks_per_quarter;
  const end = timelineOf(song).moved(start, Math.max(length, stepTicks()), state.snap);
  const pitch = model?.[2] ?? brush.pitch;
  commit(addTo(song, track, [[start, end, pitch, brush.velocity]]));
  audition(track, pitch, brush.velocity);
}

/** Select the notes of the picked tracks: those in the selected bars, if there are any. */
export function selectAll() {
  const timeline = timelineOf(heard());
  const [first, last] = state.bars ?? [-Infinity, Infinity];
  const inside = (/** @type {Note} */ [start]) =>
    timeline.barAt(start) >= first && timeline.barAt(start) <= last;
  update({ selection: new Set(pickedTracks().flatMap(({ notes }) => notes.filter(inside))) });
}

/** Select the note after or before the selected ones, or the playhead. @param {1 | -1} way */
export function selectNeighbour(way) {
  const track = activeTrack();
  if (!track) return;
  const from = selected([track]).at(way > 0 ? -1 : 0);
  const index = from
    ? track.notes.indexOf(from) + way
    : firstFrom(track.notes, player.tick) - Number(way < 0);
  const note = track.notes[clamp(index, 0, track.notes.length - 1)];
  if (!note) return;
  update({ selection: new Set([note]) });
  audition(track, note[2], note[3]);
}

export function copy() {
  const [[first], quarter] = [selected(), heard().ticks_per_quarter];
  if (!first) return;
  const inQuarters = (/** @type {number} */ tick) => (tick - first[0]) / quarter;
  clipboard = { opened: state.opened, notes: new Map() };
  for (const track of heard().tracks) {
    /** @type {Note[]} */
    const notes = selected([track]).map(([start, end, ...rest]) => [
      inQuarters(start),
      inQuarters(end),
      ...rest,
    ]);
    if (notes.length) clipboard.notes.set(track.id, notes);
  }
}

/** Paste at the playhead. Notes of several tracks go back to those, and any others to the active one. */
export function paste() {
  const [song, start, { opened, notes }] = [heard(), playhead(), clipboard];
  const inTicks = (/** @type {number} */ quarters) =>
    timelineOf(song).moved(start, quarters * song.ticks_per_quarter, state.snap);
  const apart = notes.size > 1 && opened === state.opened;
  const pasted = addNotes(song, ({ id }) => {
    const own = apart ? notes.get(id) : id === state.active && [...notes.values()].flat();
    return (own || []).map(([from, to, ...rest]) => [inTicks(from), inTicks(to), ...rest]);
  });
  if (pasted.selection.size) commit(pasted);
}

/** Repeat the selected notes from the next beat after them. */
export const duplicate = () =>
  editSelected((song, notes) => {
    const [all, quarter] = [[...notes], song.ticks_per_quarter];
    const ticks = Math.max(Math.ceil((extentOf(all).end - all[0][0]) / quarter), 1) * quarter;
    return copyNotes(song, notes, moveBy(song, notes, ticks, 0, state.snap));
  });

let queue = Promise.resolve();

/**
 * Have the server edit the song, in turn with other such edits. If the user edits meanwhile, it
 * is asked again, so that nothing of theirs is lost. A take that is heard is kept first, and one
 * that arrives meanwhile is not.
 * @param {string} path @param {(song: Song) => object} details
 * @param {(song: Song, before: Song) => Song} finish Adds what only the page knows.
 */
export function editOnServer(path, details, finish = (song) => song) {
  keepPreview();
  const { opened } = state;
  const edit = async () => {
    const before = state.song;
    const answer = await call(path, { song: before, ...details(before) });
    while (state.draft) await new Promise(requestAnimationFrame);
    if (opened !== state.opened) return;
    if (before !== state.song) return void (await edit());
    const song = finish(likeBefore(answer, before), before);
    update({ preview: null });
    commit({ song, selection: stillSelected(before, song) });
  };
  queue = queue.then(edit).catch(complain);
  return queue;
}

let layouts = 0;

/** `editOnServer`, for a change of form, meter or key. @param {string} path @param {(song: Song) => object} details */
export const editFrame = (path, details) =>
  editOnServer(path, details, (song) => ({ ...song, layout: ++layouts }));

/** Resolves when the server has made the edits that were asked of it. */
export const whenEdited = () => queue;

/** The notes of `after` that are not the unselected notes of `before`. @param {Song} before @param {Song} after */
function stillSelected(before, after) {
  const kept =
    before.layout === after.layout && before.ticks_per_quarter === after.ticks_per_quarter;
  return new Set(
    before.tracks.flatMap((track, index) => {
      const others = track.notes.filter((note) => !state.selection.has(note));
      if (!kept || others.length === track.notes.length) return [];
      const known = new Set(others.map(String));
      return after.tracks[index].notes.filter((note) => !known.has(String(note)));
    }),
  );
}

/** Move the selected notes, or else the whole song with its keys and chords. @param {number} semitones */
export function transpose(semitones) {
  if (selected().length) return nudge(0, semitones);
  return editOnServer(
    "transpose",
    () => ({ semitones }),
    (song) => shifted(song, semitones),
  );
}

/** @param {number} tempo */
export const setTempo = (tempo) => editOnServer("tempo", () => ({ tempo }));

/** Move the selected notes, or else all of the picked tracks, to the grid. */
export function quantize() {
  if (!pickedTracks().some(({ notes }) => notes.length)) return;
  const details = (/** @type {Song} */ song) => {
    const all = !selected(song.tracks).length;
    const notes = song.tracks.map(({ id, notes }) =>
      notes.flatMap((note, index) =>
        (all ? state.picked.includes(id) : state.selection.has(note)) ? [index] : [],
      ),
    );
    return { notes, steps: state.snap || 4 };
  };
  editOnServer("quantize", details, (song, before) => {
    const scale = song.ticks_per_quarter / before.ticks_per_quarter;
    const tracks = song.tracks.map((track, index) => {
      // A note that crosses a barline edits both bars, so the notes before and after count.
      /** @type {Note[]} */
      const earlier = before.tracks[index].notes.map(([start, end, ...rest]) => [
        start * scale,
        end * scale,
        ...rest,
      ]);
      const [had, has] = [earlier, track.notes].map((notes) => new Set(notes.map(String)));
      const changed = [...earlier, ...track.notes].filter(
        (note) => had.has(`${note}`) !== has.has(`${note}`),
      );
      return marked(song, track, changed);
    });
    return { ...song, tracks };
  });
}
