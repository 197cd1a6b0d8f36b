/** Single notes and chords, sounded at once while they are drawn, chosen or played. */

/** @import { Note, Song, Track } from "../core/types.js" */

import { complain } from "../core/notices.js";
import { emptySong, emptyTrack } from "../core/song.js";
import { wake } from "./output.js";
import { fetchSounds, soundOf, stretchesAt } from "./stems.js";

const [NOTE_TICKS, CHORD_TICKS, HELD_TICKS] = [300, 900, 2880];
/** A played key has one sound, at this velocity, so that it need not wait for the server again. */
const HELD_VELOCITY = 100;
const RELEASE_SECONDS = 0.05;
let asked = 0;

/** @param {Track} track @param {Note[]} notes */
async function soundFor({ program, is_drum }, notes) {
  /** @type {Song} */
  const song = { ...emptySong(), tracks: [{ ...emptyTrack(0), program, is_drum, notes }] };
  const [stretch] = stretchesAt(song, 0);
  if (stretch && soundOf(stretch) === undefined)
    await fetchSounds(song, 0, [stretch]).catch(complain);
  return stretch && soundOf(stretch);
}

/** @param {AudioBuffer} buffer @param {AudioNode} output */
function start(buffer, output) {
  const source = new AudioBufferSourceNode(wake().context, { buffer });
  source.connect(output);
  source.start();
}

/** @param {Track} track @param {number | number[]} pitches @param {number} velocity */
export async function audition(track, pitches, velocity) {
  const [{ input }, turn] = [wake(), ++asked];
  const ticks = Array.isArray(pitches) ? CHORD_TICKS : NOTE_TICKS;
  const buffer = await soundFor(
    track,
    [pitches].flat().map((pitch) => [0, ticks, pitch, velocity]),
  );
  if (buffer && turn === asked) start(buffer, input);
}

/** @param {Track} track @param {number} pitch */
const heldSound = (track, pitch) => soundFor(track, [[0, HELD_TICKS, pitch, HELD_VELOCITY]]);

/** Fetch the sounds of keys that are about to be played. @param {Track | undefined} track @param {number[]} pitches */
export async function prepare(track, pitches) {
  for (const pitch of pitches) if (!track || (await heldSound(track, pitch)) === undefined) return;
}

/** Sound a key. Returns the call that lets it go. @param {Track} track @param {number} pitch @param {number} velocity */
export function strike(track, pitch, velocity) {
  const { context, input } = wake();
  const fader = new GainNode(context, { gain: (velocity / HELD_VELOCITY) ** 2 });
  fader.connect(input);
  heldSound(track, pitch).then((buffer) => buffer && start(buffer, fader));
  return () =>
    void (track.is_drum || fader.gain.setTargetAtTime(0, context.currentTime, RELEASE_SECONDS));
}
