/** Playing a song: laying its stretches on the audio clock, a little ahead, as they are now. */

/** @import { Song } from "../core/types.js" */
/** @import { Stretch } from "./stems.js" */

import { complain } from "../core/notices.js";
import { timelineOf } from "../core/timing.js";
import { wake } from "./output.js";
import {
  RING_SECONDS,
  STRETCH_SECONDS,
  fetchSounds,
  soundOf,
  stretchStart,
  stretchesAt,
  trim,
} from "./stems.js";

const AHEAD_SECONDS = 4;
const LEAD_SECONDS = 0.02;
const FADE_SECONDS = 0.006;
const TURN_MS = 100;

/** @typedef {{song: Song, gains: number[], loop: [number, number] | null}} Programme The loop is in ticks. */
/** @typedef {{key: string, source: AudioBufferSourceNode, fader: GainNode}} Voice */
/** @typedef {{slot: string, index: number, stretch: Stretch, at: number, open: number, close: number}} Cue */

/** Sends a "change" event when it starts, stops or jumps, and "stopping" before a recording's run ends. */
export class Player extends EventTarget {
  playing = false;
  /** Where the present run began: in ticks, and on the audio clock once its first sound is in. */
  #origin = 0;
  #began = /** @type {number | null} */ (null);
  #voices = /** @type {Map<string, Voice>} */ (new Map());
  #buses = /** @type {Map<number, GainNode>} */ (new Map());
  /** The keys that have been asked for, and the kinds of request that are under way. */
  #asked = /** @type {Set<string>} */ (new Set());
  #fetching = { now: false, ahead: false };
  #timer = 0;
  /** The ticks that are played once, unless there is a loop. */
  #span = /** @type {[number, number] | null} */ (null);

  /** For a recording: the seconds before the run begins. Such a run goes on past the song's end. */
  #countIn = /** @type {number | null} */ (null);

  /** @param {Programme} programme */
  constructor(programme) {
    super();
    this.programme = programme;
  }

  /** Go on from the same place with other notes, gains or loop. @param {Programme} programme */
  load(programme) {
    const timing = (/** @type {Programme} */ { song, loop }) =>
      `${song.ticks_per_quarter} ${song.tempos} ${loop}`;
    const moved = timing(programme) !== timing(this.programme);
    const tick =
      (this.tick * programme.song.ticks_per_quarter) / this.programme.song.ticks_per_quarter;
    this.programme = programme;
    if (moved) this.seek(tick);
    else this.#turn();
  }

  /** The playhead. */
  get tick() {
    if (this.#began === null) return this.#origin;
    const now = Math.max(wake().context.currentTime, this.#began);
    const [lap] = this.laps(now, now);
    return timelineOf(this.programme.song).tick(lap.from + Math.min(now, lap.close) - lap.open);
  }

  /** When the present run began on the audio clock, once that is settled. */
  get began() {
    return this.#began;
  }

  /** Play from `start` after a wait, and go on until paused. @param {number} start @param {number} seconds */
  playOn(start, seconds) {
    this.seek(start);
    this.#countIn = seconds;
    this.play();
  }

  play() {
    wake();
    this.playing = true;
    this.#timer ||= setInterval(() => this.#turn(), TURN_MS);
    const over = this.#countIn === null && this.tick >= timelineOf(this.programme.song).end;
    this.#restart(over ? 0 : this.tick);
  }

  /** Play from `start`, and at `end` stop and go back. @param {number} start @param {number} end */
  playSpan(start, end) {
    this.seek(start);
    this.#span = [start, end];
    this.play();
  }

  pause() {
    this.#endRecording();
    this.playing = false;
    clearInterval(this.#timer);
    this.#timer = 0;
    this.seek(this.tick);
    this.#span = null;
  }

  /** @param {number} tick */
  seek(tick) {
    this.#endRecording();
    this.#restart(tick);
  }

  #endRecording() {
    if (this.#countIn === null) return;
    this.#countIn = null;
    this.dispatchEvent(new Event("stopping"));
  }

  /** @param {number} tick */
  #restart(tick) {
    const loop = this.playing && this.programme.loop;
    this.#origin = loop && (tick < loop[0] || tick >= loop[1]) ? loop[0] : Math.max(tick, 0);
    this.#began = null;
    if (this.#span && (tick < this.#span[0] || tick >= this.#span[1])) this.#span = null;
    for (const slot of this.#voices.keys()) this.#release(slot);
    this.#turn();
    this.dispatchEvent(new Event("change"));
  }

  /** The laps of the loop between two times. Each plays from the second `from`, at `open` until `close`. */
  laps(/** @type {number} */ now, /** @type {number} */ until) {
    const timeline = timelineOf(this.programme.song);
    const [open, from] = [this.#began ?? now, timeline.seconds(this.#origin)];
    if (!this.programme.loop) {
      const close = this.#span ? open + timeline.seconds(this.#span[1]) - from : Infinity;
      return [{ lap: 0, from, open, close }];
    }
    const [start, end] = this.programme.loop.map((tick) => timeline.seconds(tick));
    const [second, length] = [open + end - from, Math.max(end - start, 0.1)];
    const laps = now < second ? [{ lap: 0, from, open, close: second }] : [];
    for (
      let n = Math.max(Math.floor((now - second) / length), 0);
      second + n * length <= until;
      n++
    ) {
      laps.push({
        lap: n + 1,
        from: start,
        open: second + n * length,
        close: second + (n + 1) * length,
      });
    }
    return laps;
  }

  /** What should sound from `now` on, the most pressing first. @param {number} now */
  #cues(now) {
    const { song, loop } = this.programme;
    const timeline = timelineOf(song);
    const cues = /** @type {Cue[]} */ ([]);
    for (const { lap, from, open, close } of this.laps(now, now + AHEAD_SECONDS)) {
      const here = from + Math.max(now - open, 0);
      const far = from + Math.min(now + AHEAD_SECONDS, close) - open;
      const first = Math.max(Math.floor((here - RING_SECONDS) / STRETCH_SECONDS), 0);
      for (let index = first; index * STRETCH_SECONDS < far; index++) {
        const at = open + timeline.seconds(stretchStart(song, index)) - from;
        for (const stretch of stretchesAt(song, index)) {
          const slot = `${lap} ${index} ${stretch?.track.id}`;
          if (stretch && (stretch.until > here || this.#voices.has(slot))) {
            cues.push({
              slot,
              index,
              stretch,
              at,
              open,
              close: !loop || loop[1] < timeline.end ? close : Infinity,
            });
          }
        }
      }
    }
    return cues;
  }

  #turn() {
    if (!this.playing) return;
    const { context } = wake();
    const { song, gains, loop } = this.programme;
    const now = context.currentTime;
    const cues = this.#cues(now);
    const missing = cues.filter((cue) => soundOf(cue.stretch) === undefined);
    this.#fetch(missing, now);
    trim(new Set(cues.map((cue) => cue.stretch.key)));
    if (this.#began === null) {
      if (missing.some((cue) => cue.at < now + 0.3)) return;
      this.#began = context.currentTime + LEAD_SECONDS + (this.#countIn ?? 0);
      return void this.#turn();
    }
    song.tracks.forEach(({ id }, index) => this.#bus(id, gains[index]));
    const slots = new Set(cues.map((cue) => cue.slot));
    const [{ lap, close }] = this.laps(now, now);
    if (this.#span && !loop && now >= close) {
      const [start] = this.#span;
      this.pause();
      return void this.seek(start);
    }
    for (const slot of this.#voices.keys()) {
      if (!slots.has(slot) && parseInt(slot) >= lap) this.#release(slot); // earlier laps ring out
    }
    for (const cue of cues) this.#lay(cue);
    const timeline = timelineOf(song);
    const over = timeline.seconds(this.tick) - timeline.seconds(timeline.end);
    if (
      !loop &&
      this.#countIn === null &&
      over > 0 &&
      (over > STRETCH_SECONDS || !this.#voices.size)
    ) {
      this.pause();
      this.seek(0);
    }
  }

  /** One request for what is due now, which thus never waits for another, and one for what comes next. */
  #fetch(/** @type {Cue[]} */ missing, /** @type {number} */ now) {
    const wanted = missing.filter((cue) => !this.#asked.has(cue.stretch.key));
    const due = wanted.findLast((cue) => cue.at <= now + LEAD_SECONDS);
    const lane = due ? "now" : "ahead";
    if (!wanted.length || this.#fetching.now || this.#fetching[lane]) return;
    const { index } = due ?? wanted[0];
    const stretches = new Set(
      wanted.filter((cue) => cue.index === index).map((cue) => cue.stretch),
    );
    this.#fetching[lane] = true;
    for (const { key } of stretches) this.#asked.add(key);
    fetchSounds(this.programme.song, index, [...stretches])
      .catch((error) => {
        this.pause();
        complain(error);
      })
      .finally(() => {
        this.#fetching[lane] = false;
        for (const { key } of stretches) this.#asked.delete(key);
        this.#turn();
      });
  }

  /** Start the cue's sound, in place of an earlier version of it. @param {Cue} cue */
  #lay({ slot, stretch, at, open, close }) {
    const buffer = soundOf(stretch);
    if (buffer === undefined || this.#voices.get(slot)?.key === stretch.key) return;
    this.#release(slot);
    const { context } = wake();
    const when = Math.max(at, open, context.currentTime + FADE_SECONDS);
    if (!buffer || when - at >= buffer.duration || when >= close) return;
    const voice = {
      key: stretch.key,
      source: new AudioBufferSourceNode(context, { buffer }),
      fader: new GainNode(context),
    };
    if (when > at)
      voice.fader.gain.setValueAtTime(0, when).linearRampToValueAtTime(1, when + FADE_SECONDS / 3);
    voice.source.connect(voice.fader).connect(this.#bus(stretch.track.id));
    voice.source.start(when, when - at);
    if (close < Infinity) fadeOut(voice, close - FADE_SECONDS);
    voice.source.onended = () => {
      voice.fader.disconnect();
      if (this.#voices.get(slot) === voice) this.#voices.delete(slot);
    };
    this.#voices.set(slot, voice);
  }

  /** @param {string} slot */
  #release(slot) {
    const voice = this.#voices.get(slot);
    if (voice && this.#voices.delete(slot))
      fadeOut(voice, wake().context.currentTime + FADE_SECONDS);
  }

  /** The fader of a track, moved to `gain` if that is given. @param {number} id @param {number} [gain] */
  #bus(id, gain) {
    const { context, input } = wake();
    const bus = this.#buses.get(id) ?? new GainNode(context, { gain });
    if (!this.#buses.has(id)) this.#buses.set(id, bus).get(id)?.connect(input);
    if (gain !== undefined && Math.abs(bus.gain.value - gain) > 1e-6) {
      bus.gain.setTargetAtTime(gain, context.currentTime, FADE_SECONDS);
    }
    return bus;
  }
}

/** @param {Voice} voice @param {number} when */
function fadeOut({ source, fader }, when) {
  fader.gain.setTargetAtTime(0, Math.max(when, 0), FADE_SECONDS / 4);
  source.stop(when + 2 * FADE_SECONDS);
}
