/** Between pixels on the roll and ticks and pitches. Nothing here draws or listens. */

/** @import { Note } from "../core/types.js" */

export const KEYS_WIDTH = 72;
/** Above the notes are the lanes of sections, bar numbers and chords. */
export const SECTION_HEIGHT = 22;
export const CHORDS_TOP = 42;
export const RULER_HEIGHT = 70;
export const WORDS_HEIGHT = 26;
const LANE_MARGIN = 7;

export class View {
  width = 0;
  height = 0;
  /** How far the notes are scrolled, in pixels. */
  left = 0;
  top = 0;
  quarterWidth = 24;
  rowHeight = 12;
  ticksPerQuarter = 480;

  get scale() {
    return this.quarterWidth / this.ticksPerQuarter;
  }

  /** Where the notes end and the lane of words begins. */
  get wordsTop() {
    return this.laneTop - WORDS_HEIGHT;
  }

  /** Where the velocity lane begins. */
  get laneTop() {
    return this.height - (this.height < 560 ? 40 : 60);
  }

  /** @param {number} tick */
  x(tick) {
    return KEYS_WIDTH + tick * this.scale - this.left;
  }

  /** @param {number} x */
  tick(x) {
    return (x - KEYS_WIDTH + this.left) / this.scale;
  }

  /** The top of a pitch's row. @param {number} pitch */
  y(pitch) {
    return RULER_HEIGHT + (127 - pitch) * this.rowHeight - this.top;
  }

  /** @param {number} y */
  pitch(y) {
    return Math.max(
      0,
      Math.min(127, 127 - Math.floor((y - RULER_HEIGHT + this.top) / this.rowHeight)),
    );
  }

  /** @param {Note} note */
  noteWidth(note) {
    return Math.max((note[1] - note[0]) * this.scale, 4);
  }

  /** @param {number} velocity */
  velocityY(velocity) {
    return this.height - (velocity / 127) * (this.height - this.laneTop - LANE_MARGIN);
  }

  /** @param {number} y */
  velocity(y) {
    const share = (this.height - y) / (this.height - this.laneTop - LANE_MARGIN);
    return Math.max(1, Math.min(127, Math.round(127 * share)));
  }

  /** @param {number} x @param {number} y */
  zone(x, y) {
    if (y >= RULER_HEIGHT && y < this.wordsTop) return x < KEYS_WIDTH ? "keys" : "notes";
    if (x < KEYS_WIDTH) return "none";
    if (y >= this.wordsTop) return y < this.laneTop ? "words" : "lane";
    return y < SECTION_HEIGHT ? "sections" : y < CHORDS_TOP ? "ruler" : "chords";
  }
}

export const view = new View();
