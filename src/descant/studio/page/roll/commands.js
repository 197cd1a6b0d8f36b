/** The edits that buttons and keys ask for. Those that need musical knowledge are the server's. */

/** @import { Note, Song } from "../core/types.js" */

import { call } from "../core/api.js";
import { clamp } from "../core/dom.js";
import { complain } from "../core/notices.js";
import {
  changeNotes,
  extentOf,
  firstFrom,
  inOrder,
  likeBefore,
  moveBy,
  plusNotes,
  resizeBy,
  withTrack,
} from "../core/song.js";
import { activeTrack, commit, heard, state, update } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { audition } from "../sound/audition.js";
import { player } from "../sound/playback.js";

/** What the next note is like: as the last one that was drawn or touched. */
export const brush = { quarters: 1, velocity: 90, pitch: 60 };

/** Copied notes, counted in quarters from the first, so that they suit any song. @type {Note[]} */
let clipboard = [];

/** One step of the grid, in ticks. */
export const stepTicks = () =>
  Math.max(1, Math.round(heard().ticks_per_quarter / (state.snap || 32)));

/** @param {number} ticks */
export function snappedLength(ticks) {
  const step = state.snap ? heard().ticks_per_quarter / state.snap : 1;
  return Math.round(Math.round(ticks / step) * step);
}

/** The selected notes that the active track has, in order. */
const selected = () => (activeTrack()?.notes ?? []).filter((note) => state.selection.has(note));

/** @param {(note: Note) => Note} change */
function changeSelected(change, gesture = "") {
  const [before, notes] = [activeTrack(), new Set(selected())];
  if (!before || !notes.size) return;
  const { track, selection } = changeNotes(before, notes, change);
  const [first] = selection;
  if (first[2] !== [...notes][0][2]) audition(track, (brush.pitch = first[2]), first[3]);
  commit({ song: withTrack(heard(), track), selection }, gesture);
}

/** @param {number} steps @param {number} semitones */
export const nudge = (steps, semitones) =>
  changeSelected(moveBy(state.selection, steps * stepTicks(), semitones));

/** @param {number} steps */
export const lengthen = (steps) => changeSelected(resizeBy(steps * stepTicks(), stepTicks()));

/** @param {(velocity: number) => number} change */
export const setVelocity = (change, gesture = "") =>
  changeSelected(
    ([start, end, pitch, v]) => [start, end, pitch, clamp(change(v), 1, 127)],
    gesture,
  );

/** @param {Note[]} notes */
function addNotes(notes) {
  const track = activeTrack();
  if (track && notes.length)
    commit({ song: withTrack(heard(), plusNotes(track, notes)), selection: new Set(notes) });
}

export function removeNotes(notes = state.selection) {
  const track = activeTrack();
  const kept = track?.notes.filter((note) => !notes.has(note)) ?? [];
  if (track && kept.length < track.notes.length) {
    commit({ song: withTrack(heard(), { ...track, notes: kept }), selection: new Set() });
  }
}

const playhead = () => timelineOf(heard()).snapped(player.tick, state.snap);

/** Add a note after the selected ones, or else at the playhead. */
export function insertNote() {
  const [last, track] = [selected().at(-1), activeTrack()];
  const start = last?.[1] ?? playhead();
  const length = last ? last[1] - last[0] : Math.round(brush.quarters * heard().ticks_per_quarter);
  /** @type {Note} */
  const note = [
    start,
    start + Math.max(length, stepTicks()),
    last?.[2] ?? brush.pitch,
    brush.velocity,
  ];
  addNotes([note]);
  if (track) audition(track, note[2], note[3]);
}

export const selectAll = () => update({ selection: new Set(activeTrack()?.notes) });

/** Select the note after or before the selected ones, or the playhead. @param {1 | -1} way */
export function selectNeighbour(way) {
  const [track, from] = [activeTrack(), selected().at(way > 0 ? -1 : 0)];
  if (!track) return;
  const index = from
    ? track.notes.indexOf(from) + way
    : firstFrom(track.notes, player.tick) - Number(way < 0);
  const note = track.notes[clamp(index, 0, track.notes.length - 1)];
  if (!note) return;
  update({ selection: new Set([note]) });
  audition(track, note[2], note[3]);
}

export function copy() {
  const [notes, quarter] = [selected(), heard().ticks_per_quarter];
  const inQuarters = (/** @type {number} */ tick) => (tick - notes[0][0]) / quarter;
  if (notes.length)
    clipboard = notes.map(([start, end, ...rest]) => [inQuarters(start), inQuarters(end), ...rest]);
}

export function paste() {
  const start = playhead();
  const inTicks = (/** @type {number} */ quarters) =>
    start + Math.round(quarters * heard().ticks_per_quarter);
  addNotes(clipboard.map(([from, to, ...rest]) => [inTicks(from), inTicks(to), ...rest]));
}

/** Repeat the selected notes from the next beat after them. */
export function duplicate() {
  const [notes, quarter] = [selected(), heard().ticks_per_quarter];
  if (!notes.length) return;
  const ticks = Math.max(Math.ceil((extentOf(notes).end - notes[0][0]) / quarter), 1) * quarter;
  addNotes(notes.map(moveBy(new Set(notes), ticks, 0)));
}

let queue = Promise.resolve();

/**
 * Have the server edit the song, in turn with other such edits. If the user edits meanwhile, it
 * is asked again, so that nothing of theirs is lost.
 * @param {string} path @param {(song: Song) => object} details
 */
function editOnServer(path, details) {
  const { opened } = state;
  const edit = async () => {
    const before = heard();
    const notes = selected();
    const song = likeBefore(await call(path, { song: before, ...details(before) }), before);
    if (opened !== state.opened) return;
    if (before !== heard() || state.draft) return void (await edit());
    commit({ song, selection: stillSelected(notes, before, song) });
  };
  queue = queue.then(edit).catch(complain);
  return queue;
}

/** The notes of `after` that are not the unselected notes of `before`. */
function stillSelected(
  /** @type {Note[]} */ notes,
  /** @type {Song} */ before,
  /** @type {Song} */ after,
) {
  if (!notes.length || before.ticks_per_quarter !== after.ticks_per_quarter) return new Set();
  const picked = new Set(notes);
  const others = new Set(
    activeTrack(before)
      ?.notes.filter((note) => !picked.has(note))
      .map(String),
  );
  return new Set(
    inOrder([...(activeTrack(after)?.notes ?? [])]).filter((note) => !others.has(String(note))),
  );
}

/** Move the selected notes, or else the whole song with its keys and chords. @param {number} semitones */
export const transpose = (semitones) =>
  selected().length ? nudge(0, semitones) : editOnServer("transpose", () => ({ semitones }));

/** @param {number} tempo */
export const setTempo = (tempo) => editOnServer("tempo", () => ({ tempo }));

/** Move the selected notes, or else all of the active track, to the grid. */
export function quantize() {
  if (!activeTrack()?.notes.length) return;
  editOnServer("quantize", (song) => {
    const all = selected().length === 0;
    const notes = activeTrack(song)?.notes.flatMap((note, index) =>
      all || state.selection.has(note) ? [index] : [],
    );
    return {
      track: song.tracks.findIndex(({ id }) => id === state.active),
      notes,
      steps: state.snap || 4,
    };
  });
}
