/** What a press on the roll means, and what dragging from it does. */

/** @import { Note, Track } from "../core/types.js" */

import { addTo, changeNotes, copyNotes, moveBy, moveNotes, resizeBy } from "../core/notes.js";
import { firstFrom, notesWithin } from "../core/song.js";
import { activeTrack, heard, pickedTracks, state, update } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { audition } from "../sound/audition.js";
import { brush, removeNotes, snappedLength, stepTicks } from "./commands.js";
import { view } from "./coordinates.js";
import { abandonDraft, showDraft } from "./draft.js";
import { chordCursor, onChords, onRuler, onSections, onWords } from "./lanes.js";

const EDGE_PIXELS = 6;

const LANES = { sections: onSections, ruler: onRuler, chords: onChords, words: onWords };
/** @type {Record<string, string>} */
const CURSORS = {
  sections: "pointer",
  ruler: "col-resize",
  keys: "pointer",
  words: "text",
  lane: "ns-resize",
  none: "",
};

/** @typedef {{x: number, y: number, tick: number, pitch: number}} Point */
/** @typedef {{drag?: (to: Point) => void, drop?: (to: Point) => void, click?: () => void, marquee?: boolean}} Gesture */

/** @param {number} x @param {number} y @returns {Point} */
export const pointAt = (x, y) => ({ x, y, tick: view.tick(x), pitch: view.pitch(y) });

/** @param {Track} track @param {Point} at */
const noteAt = (track, at) =>
  notesWithin(track.notes, view.tick(at.x - 4), at.tick + 1).findLast(
    (note) => note[2] === at.pitch && at.x <= view.x(note[0]) + view.noteWidth(note),
  );

/** The track with a note at this point: the active one, or else another that is picked. @param {Point} at */
const trackAt = (at) =>
  [activeTrack(), ...pickedTracks()].find((track) => track && noteAt(track, at));

/** @param {Note} note @param {Point} at */
const onEdge = (note, at) =>
  view.x(note[0]) + view.noteWidth(note) - at.x <= Math.min(EDGE_PIXELS, view.noteWidth(note) / 3);

/** @param {Point} at */
export function cursorAt(at) {
  const [zone, track] = [view.zone(at.x, at.y), trackAt(at)];
  if (zone === "chords") return chordCursor(at);
  if (zone !== "notes") return CURSORS[zone];
  const note = track && noteAt(track, at);
  if (note) return onEdge(note, at) ? "ew-resize" : "move";
  return state.tool === "draw" ? "crosshair" : "";
}

/** The gesture that a press starts. A draft that it leaves is committed on release. */
export function gestureFor(/** @type {Point} */ at, /** @type {PointerEvent} */ event) {
  const [zone, track] = [view.zone(at.x, at.y), activeTrack()];
  const adding = event.shiftKey || event.ctrlKey || event.metaKey;
  if (zone in LANES) return LANES[/** @type {keyof typeof LANES} */ (zone)](at);
  if (!track || zone === "none") return {};
  if (zone === "lane") return paintVelocity(track, at);
  if (zone === "keys") return { click: () => audition(track, at.pitch, brush.velocity) };
  const owner = trackAt(at) ?? track;
  const note = noteAt(owner, at);
  if (event.button === 2) {
    if (note) removeNotes(state.selection.has(note) ? state.selection : new Set([note]));
    return {};
  }
  if (note) return onNote(owner, note, at, adding, event.altKey);
  return state.tool === "draw" && !adding ? drawNote(track, at) : selectBox(at, adding);
}

/** @param {Track} track @param {Point} from @returns {Gesture} */
function drawNote(track, from) {
  const timeline = timelineOf(heard());
  const start = timeline.snapped(from.tick, state.snap, Math.floor);
  const reach = (/** @type {number} */ end) => {
    /** @type {Note} */
    const note = [
      start,
      Math.max(end, timeline.moved(start, stepTicks(), state.snap)),
      from.pitch,
      brush.velocity,
    ];
    brush.quarters = (note[1] - start) / timeline.quarter;
    showDraft(addTo(heard(), track, [note]));
  };
  reach(timeline.moved(start, brush.quarters * timeline.quarter, state.snap));
  audition(track, from.pitch, brush.velocity);
  return { drag: (to) => reach(timeline.snapped(to.tick, state.snap, Math.ceil)) };
}

/** @param {Track} track @param {Note} note @param {Point} from @param {boolean} adding @param {boolean} copying @returns {Gesture} */
function onNote(track, note, from, adding, copying) {
  const had = state.selection.has(note);
  const notes = had ? state.selection : new Set([...(adding ? state.selection : []), note]);
  const resizing = onEdge(note, from);
  let sounded = note[2];
  update({ selection: notes });
  audition(track, sounded, note[3]);
  Object.assign(brush, {
    quarters: (note[1] - note[0]) / heard().ticks_per_quarter,
    velocity: note[3],
  });
  return {
    click: () =>
      update({
        selection: new Set(adding ? [...notes].filter((n) => !had || n !== note) : [note]),
      }),
    drag(to) {
      const [ticks, semitones] = [
        snappedLength(to.tick - from.tick),
        resizing ? 0 : to.pitch - from.pitch,
      ];
      const song = heard();
      const change = resizing
        ? resizeBy(song, ticks, stepTicks(), state.snap)
        : moveBy(song, notes, ticks, semitones, state.snap);
      if (change(note)[2] !== sounded) audition(track, (sounded = change(note)[2]), note[3]);
      if (String(change(note)) === String(note) && !resizing) return abandonDraft();
      const edit = resizing ? changeNotes : copying ? copyNotes : moveNotes;
      return showDraft(edit(song, notes, change));
    },
  };
}

/** A drag selects notes of the picked tracks. A click on a note of another goes to that track. @param {Point} from @param {boolean} adding */
function selectBox(from, adding) {
  const kept = adding ? [...state.selection] : [];
  /** @type {Gesture} */
  const gesture = {
    marquee: true,
    drag(to) {
      const [start, end] = [Math.min(from.tick, to.tick), Math.max(from.tick, to.tick)];
      const within = pickedTracks().flatMap(({ notes }) => notesWithin(notes, start, end));
      const inside = within.filter((note) => (note[2] - from.pitch) * (note[2] - to.pitch) <= 0);
      update({ selection: new Set([...kept, ...inside]) });
    },
    click() {
      const other = heard().tracks.findLast((each) => noteAt(each, from));
      const note = other && noteAt(other, from);
      if (other && note && !adding)
        update({ active: other.id, picked: [other.id], selection: new Set([note]) });
      else update({ selection: new Set(kept) });
    },
  };
  return gesture;
}

/** Set the velocity of the notes that the pointer passes: of the selected ones, if any are there. */
function paintVelocity(/** @type {Track} */ track, /** @type {Point} */ from) {
  const selected = state.selection;
  /** @type {Map<Note, Note>} */
  const painted = new Map();
  let last = from;
  const drag = (/** @type {Point} */ to) => {
    const [first, next] = [Math.min(last.x, to.x) - 5, Math.max(last.x, to.x) + 3].map((x) =>
      firstFrom(track.notes, view.tick(x)),
    );
    const passed = track.notes.slice(first, next);
    const chosen = passed.filter((note) => selected.has(note));
    for (const note of chosen.length ? chosen : passed) {
      painted.set(note, [note[0], note[1], note[2], view.velocity(to.y)]);
    }
    last = to;
    const now = (/** @type {Note} */ note) => painted.get(note) ?? note;
    if (!painted.size) return;
    const { song } = changeNotes(heard(), new Set(painted.keys()), now);
    showDraft({ song, selection: new Set([...selected].map(now)) });
  };
  drag(from);
  return /** @type {Gesture} */ ({ drag });
}
