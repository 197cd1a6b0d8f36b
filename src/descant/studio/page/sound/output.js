/** The way to the loudspeakers. */

export const RATE = 48000;

/** Brings the synthesizer's own level near that of an export. */
const LIFT = 1.6;

/** @type {{context: AudioContext, input: AudioNode, meter: AnalyserNode} | undefined} */
let output;

/** A browser lets sound start only once this has been called in a click or a key press. */
export function wake() {
  if (!output) {
    const context = new AudioContext({ sampleRate: RATE });
    const input = new GainNode(context, { gain: LIFT });
    const limiter = new DynamicsCompressorNode(context, {
      threshold: -4,
      knee: 0,
      ratio: 20,
      attack: 0.002,
    });
    const meter = new AnalyserNode(context, { fftSize: 1024 });
    input.connect(limiter).connect(meter).connect(context.destination);
    output = { context, input, meter };
  }
  if (output.context.state === "suspended") output.context.resume();
  return output;
}

/** The time on the audio clock of what was leaving the loudspeakers at an event's `timeStamp`. @param {number} timeStamp */
export function audioTime(timeStamp) {
  const { context } = wake();
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  if (!contextTime || !performanceTime)
    return context.currentTime + (timeStamp - performance.now()) / 1000;
  return contextTime + (timeStamp - performanceTime) / 1000;
}

const latest = new Float32Array(1024);

/** The peak of what is sounding now, where 1 is full scale. */
export function level() {
  output?.meter.getFloatTimeDomainData(latest);
  return latest.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);
}
