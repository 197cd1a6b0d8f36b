/** What a press means in the lanes of sections, bars, chords and words. */

/** @import { Gesture, Point } from "./gestures.js" */

import { closingOf, endAt, indexAt, withChordMoved, withChordStart } from "../core/chords.js";
import { clamp } from "../core/dom.js";
import { firstFrom, notesWithin } from "../core/song.js";
import { heard, state, sungTrack, update } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { player } from "../sound/playback.js";
import { view } from "./coordinates.js";
import { showDraft } from "./draft.js";
import { appendSection, moveSection, sectionsOf } from "./sections.js";

const EDGE_PIXELS = 5;

/** The index of the chord whose start is under the pointer, or -1. @param {Point} at */
function chordEdgeAt(at) {
  const { chords } = heard();
  const index = firstFrom(chords, view.tick(at.x - EDGE_PIXELS));
  return chords[index] && view.x(chords[index][0]) <= at.x + EDGE_PIXELS ? index : -1;
}

/** @param {Point} at */
export const chordCursor = (at) => (chordEdgeAt(at) >= 0 ? "ew-resize" : "text");

/** @param {number} from @param {number} to */
function selectBars(from, to) {
  const timeline = timelineOf(heard());
  const [first, last] = [Math.min(from, to), Math.max(from, to)].map((tick) =>
    clamp(timeline.barAt(tick), timeline.firstBar, timeline.lastBar),
  );
  if (`${first},${last}` !== String(state.bars)) update({ bars: [first, last] });
}

/** A click seeks, and a drag selects bars. @param {Point} from @returns {Gesture} */
export const onRuler = (from) => ({
  drag: (to) => selectBars(from.tick, to.tick),
  click: () => player.seek(timelineOf(heard()).snapped(from.tick, state.snap)),
});

/** A click selects a section and opens it, or past the end adds one. A drag moves it. @param {Point} from @returns {Gesture} */
export function onSections(from) {
  const sections = sectionsOf(heard());
  const place = (/** @type {Point} */ at) =>
    Math.max(
      sections.findLastIndex(({ start }) => start <= at.tick),
      0,
    );
  if (from.tick >= closingOf(heard())) return { click: () => appendSection() };
  const { start, end } = sections[place(from)];
  return {
    drag: (to) => selectBars(sections[place(to)].start, sections[place(to)].end - 1),
    drop: (to) => moveSection(place(from), place(to)),
    click() {
      selectBars(start, end - 1);
      player.seek(start);
      update({ editing: { lane: "section", tick: start } });
    },
  };
}

/** A click opens the bar's chord. A drag moves a chord, or its edge, by beats. @param {Point} from @returns {Gesture} */
export function onChords(from) {
  const [song, edge] = [heard(), chordEdgeAt(from)];
  const [timeline, index] = [timelineOf(song), edge < 0 ? indexAt(song.chords, from.tick) : edge];
  const [start = -1] = song.chords[index] ?? [];
  const barStart = timeline.barStart(timeline.barAt(from.tick));
  const onBeat = (/** @type {number} */ tick) =>
    timeline.snapped(tick, song.meters[0][2] > 4 ? 2 : 1);
  return {
    click: () =>
      update({ editing: { lane: "chord", tick: edge < 0 ? Math.max(start, barStart) : start } }),
    drag(to) {
      if (index < 0) return;
      const tick = onBeat(start + to.tick - from.tick);
      if (tick === start) showDraft({ song, selection: state.selection });
      else if (edge < 0)
        showDraft({ song: withChordMoved(song, index, tick), selection: state.selection });
      else if (tick < endAt(song, song.chords, index)) {
        showDraft({ song: withChordStart(song, index, tick), selection: state.selection });
      }
    },
  };
}

/** A click opens the syllable of the note above it, or of the next. @param {Point} from @returns {Gesture} */
export function onWords(from) {
  const notes = sungTrack()?.notes ?? [];
  const note =
    notesWithin(notes, from.tick, from.tick + 1).at(-1) ??
    notes[firstFrom(notes, from.tick)] ??
    notes.at(-1);
  return { click: () => note && openWords(note[0]) };
}

/** Open the syllable at `tick`, and make the track that it is sung by the active one. @param {number} tick */
export function openWords(tick) {
  const active = sungTrack()?.id ?? state.active;
  if (active !== state.active) update({ active, selection: new Set() });
  update({ editing: { lane: "words", tick } });
}
