/** Painting the lanes of sections, bar numbers, chords and words. */

/** @import { Label, Song, Track } from "../core/types.js" */
/** @import { Timeline } from "../core/timing.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { NO_CHORD, closingOf, endAt, indexAt } from "../core/chords.js";
import { clamp } from "../core/dom.js";
import { firstFrom } from "../core/song.js";
import { state } from "../core/store.js";
import { colors } from "./colors.js";
import {
  CHORDS_TOP,
  KEYS_WIDTH,
  RULER_HEIGHT,
  SECTION_HEIGHT,
  WORDS_HEIGHT,
  view,
} from "./coordinates.js";
import { barsInView, fill, shadeBars } from "./painting.js";

const MOST_LETTERS = 24;
/** A label is squeezed to this share of its width at most, and below that it is cut. */
const LEAST_SQUEEZE = 0.6;
const [PADDING, LEAST_PADDING] = [5, 1];

/**
 * Write `text` in a block. A cut one ends in an ellipsis, or else F#m would read as F.
 * @param {Pen} pen @param {string} text @param {number} left @param {number} y @param {number} width
 */
function write(pen, text, left, y, width) {
  const [room, whole] = [width - 2 * LEAST_PADDING, pen.measureText(text).width];
  const fitting = (text.length * room) / LEAST_SQUEEZE / whole;
  const shown = fitting >= text.length ? text : `${text.slice(0, Math.max(fitting - 1, 0))}…`;
  const padding = clamp((width - whole) / 2, LEAST_PADDING, PADDING);
  if (fitting >= 1) pen.fillText(shown, left + padding, y, room);
}

/** Each label as a block that lasts until the next. @param {Pen} pen @param {Song} song @param {Label[]} labels @param {string} color @param {number} top @param {number} height */
function drawBlocks(pen, song, labels, color, top, height) {
  const first = Math.max(indexAt(labels, view.tick(KEYS_WIDTH)), 0);
  for (let index = first; index < firstFrom(labels, view.tick(view.width)); index++) {
    const [tick, text] = labels[index];
    const left = Math.round(Math.max(view.x(tick), KEYS_WIDTH));
    const width = Math.round(Math.min(view.x(endAt(song, labels, index)), view.width)) - left - 2;
    if (width < 1) continue;
    if (text !== NO_CHORD) fill(pen, color, left, top, width, height);
    pen.fillStyle = text === NO_CHORD ? colors.soft : colors.text;
    write(pen, text, left, top + height / 2 + 1, width);
  }
}

/** @param {Pen} pen @param {string} text @param {number} x @param {number} y */
function hint(pen, text, x, y) {
  pen.fillStyle = colors.soft;
  pen.fillText(text, x, y);
}

/** @param {Pen} pen @param {Song} song @param {Timeline} timeline */
export function drawRuler(pen, song, timeline) {
  const [sections, numbers, chords] = [
    SECTION_HEIGHT / 2 + 1,
    SECTION_HEIGHT + 10,
    CHORDS_TOP + 14,
  ];
  fill(pen, colors.panel, 0, 0, view.width, RULER_HEIGHT);
  pen.globalAlpha = 0.25;
  shadeBars(pen, timeline, SECTION_HEIGHT, CHORDS_TOP - SECTION_HEIGHT);
  pen.globalAlpha = 1;
  drawBlocks(pen, song, song.markers, colors.line, 3, SECTION_HEIGHT - 5);
  hint(pen, "+ Add a section", view.x(closingOf(song)) + 6, sections);
  for (const { bar, start } of barsInView(timeline, 36)) {
    fill(
      pen,
      colors.bar,
      Math.round(view.x(start)),
      SECTION_HEIGHT + 2,
      1,
      RULER_HEIGHT - SECTION_HEIGHT - 2,
    );
    hint(pen, String(bar), view.x(start) + 5, numbers);
  }
  if (!song.chords.length && !state.editing) {
    fill(pen, colors.panel, 0, CHORDS_TOP, view.width, RULER_HEIGHT - CHORDS_TOP);
    hint(pen, "Click to type chords", KEYS_WIDTH + 6, chords);
  }
  pen.font = `600 12px ${colors.font}`;
  drawBlocks(pen, song, song.chords, colors.tint, CHORDS_TOP + 2, RULER_HEIGHT - CHORDS_TOP - 6);
  pen.font = `11px ${colors.font}`;
  for (const tick of song.stale ?? []) {
    const [left, right] = [0, 1].map((more) =>
      view.x(timeline.barStart(timeline.barAt(tick) + more)),
    );
    fill(pen, colors.caution, left, RULER_HEIGHT - 3, right - left, 2);
  }
  if (state.editing?.lane === "chord") {
    fill(
      pen,
      colors.accent,
      Math.round(view.x(state.editing.tick)),
      CHORDS_TOP,
      2,
      RULER_HEIGHT - CHORDS_TOP,
    );
  }
  fill(pen, colors.panel, 0, 0, KEYS_WIDTH, RULER_HEIGHT);
  const [, beats, unit] =
    song.meters[Math.max(firstFrom(song.meters, view.tick(KEYS_WIDTH) + 1) - 1, 0)];
  hint(pen, "Sections", 12, sections);
  hint(pen, `${beats}/${unit}`, 12, numbers);
  hint(pen, "Chords", 12, chords);
  fill(pen, colors.line, 0, RULER_HEIGHT - 1, view.width, 1);
  fill(pen, colors.line, KEYS_WIDTH - 1, 0, 1, view.height);
}

/** @param {Pen} pen @param {Track} [track] */
export function drawWords(pen, track) {
  const [top, y, lyrics] = [
    view.wordsTop,
    view.wordsTop + WORDS_HEIGHT / 2 + 1,
    track?.lyrics ?? [],
  ];
  fill(pen, colors.panel, 0, top, view.width, WORDS_HEIGHT);
  fill(pen, colors.line, 0, top, view.width, 1);
  hint(pen, "Words", 12, y);
  if (!lyrics.length && track?.notes.length && !track.is_drum && !state.editing) {
    hint(pen, "Click to type words under the notes", KEYS_WIDTH + 6, y);
  }
  pen.fillStyle = colors.text;
  // Where notes are close a syllable is pushed to the right, so that a line can still be read.
  let [free, skipped] = [KEYS_WIDTH + 2, false];
  for (const [tick, whole] of lyrics.slice(
    firstFrom(lyrics, view.tick(KEYS_WIDTH)),
    firstFrom(lyrics, view.tick(view.width)),
  )) {
    const x = Math.max(view.x(tick), free);
    const isTooFar = x > view.x(tick) + 4 * view.quarterWidth;
    if (isTooFar && skipped) continue;
    skipped = isTooFar;
    const text = skipped ? "…" : whole.trim().slice(0, MOST_LETTERS);
    pen.fillText(text, x, y);
    free = x + pen.measureText(text).width + (text.endsWith("-") ? 0 : 4);
  }
}
