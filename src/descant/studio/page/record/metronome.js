/** The clicks of the count-in and the metronome. */

import { shown } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";

const AHEAD_SECONDS = 0.4;
const CLICK_SECONDS = 0.04;
const [BAR_HERTZ, BEAT_HERTZ] = [1760, 1320];

/** The beats of the bar at `tick`, and the seconds that each lasts. @param {number} tick */
export function countIn(tick) {
  const timeline = timelineOf(shown());
  const bar = Math.max(timeline.barAt(tick), 1);
  const [start, beat] = timeline.lines[bar - timeline.firstBar];
  const beats = Math.round((timeline.barStart(bar + 1) - start) / beat);
  return { beats, seconds: timeline.seconds(tick + beat) - timeline.seconds(tick) };
}

/** Lays clicks on the audio clock a little ahead of the player, whenever `turn` is called. */
export class Metronome {
  #until = 0;
  #output = new GainNode(wake().context);

  /** @param {{beats: number, seconds: number}} count Before the player begins. */
  constructor(count) {
    this.count = count;
    this.#output.connect(wake().input);
  }

  /** @param {boolean} throughout Or else in the count-in alone. */
  turn(throughout) {
    const [{ began }, now, timeline] = [player, wake().context.currentTime, timelineOf(shown())];
    if (began === null) return;
    const [from, until] = [Math.max(this.#until, now - CLICK_SECONDS), now + AHEAD_SECONDS];
    const due = (/** @type {number} */ time, /** @type {boolean} */ first) =>
      time >= from && time < until && this.#click(time, first ? BAR_HERTZ : BEAT_HERTZ);
    const { beats, seconds } = this.count;
    for (let beat = 0; beat < beats; beat++) due(began - (beats - beat) * seconds, beat === 0);
    for (const lap of throughout ? player.laps(now, until) : []) {
      const tickAt = (/** @type {number} */ time) => timeline.tick(lap.from + time - lap.open);
      for (let bar = timeline.barAt(tickAt(from)); bar <= timeline.barAt(tickAt(until)); bar++) {
        const [start, beat] = timeline.lines[bar - timeline.firstBar];
        for (let tick = start; tick < timeline.barStart(bar + 1); tick += beat) {
          const time = lap.open + timeline.seconds(tick) - lap.from;
          if (time > lap.open - 1e-3 && time < lap.close - 1e-3)
            due(time, tick === start && bar > 0);
        }
      }
    }
    this.#until = until;
  }

  stop() {
    this.#output.disconnect();
  }

  /** @param {number} time @param {number} frequency */
  #click(time, frequency) {
    const { context } = wake();
    const [tone, fader] = [new OscillatorNode(context, { frequency }), new GainNode(context)];
    fader.gain.setValueAtTime(0.25, time).exponentialRampToValueAtTime(0.001, time + CLICK_SECONDS);
    tone.connect(fader).connect(this.#output);
    tone.start(time);
    tone.stop(time + CLICK_SECONDS);
  }
}
