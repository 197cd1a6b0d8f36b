/** A song's clocks: ticks, seconds and bars. Nothing here knows of pixels or sound. */

/** @import { Song } from "./types.js" */

import { endOf, firstFrom, remembered } from "./song.js";

const SPARE_BARS = 32;

export class Timeline {
  /** @param {Song} song */
  constructor(song) {
    this.quarter = song.ticks_per_quarter;
    this.end = endOf(song);
    this.firstBar = song.pickup ? 0 : 1;
    /** Rows of tick, second, and seconds a tick; and the same with the second first. */
    this.byTick = /** @type {number[][]} */ ([]);
    for (const [tick, bpm] of song.tempos) {
      const second = this.byTick.length ? this.seconds(tick) : 0;
      this.byTick.push([tick, second, 60 / (bpm * this.quarter)]);
    }
    this.bySecond = this.byTick.map(([tick, second, rate]) => [second, tick, rate]);
    /** Rows of a bar's start and its beat's length, with spare bars to draw into after the end. */
    this.lines = barlines(song, this.end);
    this.lastBar = this.barAt(Math.max(this.end - 1, 0));
  }

  /** @param {number} tick */
  seconds(tick) {
    const [start, second, rate] = this.byTick[Math.max(firstFrom(this.byTick, tick) - 1, 0)];
    return second + (tick - start) * rate;
  }

  /** @param {number} seconds */
  tick(seconds) {
    const [second, start, rate] = this.bySecond[Math.max(firstFrom(this.bySecond, seconds) - 1, 0)];
    return start + (seconds - second) / rate;
  }

  /** @param {number} tick */
  barAt(tick) {
    return Math.max(firstFrom(this.lines, Math.floor(tick) + 1) - 1, 0) + this.firstBar;
  }

  /** @param {number} bar */
  barStart(bar) {
    return this.lines[Math.max(0, Math.min(bar - this.firstBar, this.lines.length - 1))][0];
  }

  /** The beat within its bar, from 1. @param {number} tick */
  beatAt(tick) {
    const [start, beat] = this.lines[this.barAt(tick) - this.firstBar];
    return 1 + Math.floor((tick - start) / beat);
  }

  /** The nearest point of a grid of `steps` to a quarter; 0 steps is no grid. */
  snapped(/** @type {number} */ tick, /** @type {number} */ steps, round = Math.round) {
    const bar = this.barAt(tick);
    const origin = this.barStart(bar || 1); // a pickup counts back from bar 1
    const size = steps ? this.quarter / steps : 1;
    return Math.max(0, Math.round(origin + round((tick - origin) / size) * size));
  }

  /** `tick` plus `by`. A point of the grid goes to another, even if a step is no whole number of ticks. */
  moved(/** @type {number} */ tick, /** @type {number} */ by, /** @type {number} */ steps) {
    const target = tick + Math.sign(by) * Math.round(Math.abs(by));
    if (!steps || this.quarter % steps === 0 || this.snapped(tick, steps) !== tick) return target;
    const near = this.snapped(target, steps);
    return Math.abs(near - target) <= 1 ? near : target;
  }

  /** The tempo that holds for the most beats. */
  get tempo() {
    /** @type {Map<number, number>} */
    const held = new Map();
    this.byTick.forEach(([tick, , rate], index) => {
      const until = Math.min(this.byTick[index + 1]?.[0] ?? Infinity, this.end);
      held.set(rate, (held.get(rate) ?? 0) + Math.max(until - tick, 0) + Number(tick === 0));
    });
    return 60 / ([...held].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0][0] * this.quarter);
  }
}

/** @param {Song} song @param {number} end */
function barlines(song, end) {
  const whole = 4 * song.ticks_per_quarter;
  const lines = song.pickup ? [[0, whole / song.meters[0][2]]] : [];
  let spare = SPARE_BARS;
  song.meters.forEach(([tick, numerator, denominator], index) => {
    const start = Math.max(tick, song.pickup);
    const next = song.meters[index + 1]?.[0] ?? Infinity;
    const length = Math.max((whole * numerator) / denominator, 1);
    for (let bar = 0; start + bar * length < next && spare > 0; bar++) {
      lines.push([start + Math.round(bar * length), whole / denominator]);
      if (start + bar * length >= end) spare--;
    }
  });
  return lines;
}

export const timelineOf = remembered((/** @type {Song} */ song) => new Timeline(song));
