/** Strokes that the notes and the lanes share. */

/** @import { Timeline } from "../core/timing.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { state } from "../core/store.js";
import { colors } from "./colors.js";
import { KEYS_WIDTH, view } from "./coordinates.js";

/** @param {Pen} pen @param {string} color @param {[number, number, number, number]} box */
export function fill(pen, color, ...box) {
  pen.fillStyle = color;
  pen.fillRect(...box);
}

/** The bars in view with their ticks; of narrow ones, every second, fourth and so on. */
export function* barsInView(/** @type {Timeline} */ timeline, /** @type {number} */ leastWidth) {
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(leastWidth / (4 * view.quarterWidth))));
  const last = timeline.barAt(view.tick(view.width));
  for (let bar = timeline.barAt(view.tick(KEYS_WIDTH)); bar <= last; bar++) {
    const [start, beat] = timeline.lines[bar - timeline.firstBar];
    if ((bar - 1) % every === 0) yield { bar, start, beat, end: timeline.barStart(bar + 1) };
  }
}

/** @param {Pen} pen @param {Timeline} timeline @param {number} y @param {number} height */
export function shadeBars(pen, timeline, y, height) {
  if (!state.bars) return;
  const [left, right] = [state.bars[0], state.bars[1] + 1].map((bar) =>
    view.x(timeline.barStart(bar)),
  );
  fill(pen, colors.accent, Math.round(left), y, Math.round(right - left), height);
}
