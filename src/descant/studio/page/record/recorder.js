/** Recording into the active track. While its bar is open, what is played is heard. */

/** @import { Note } from "../core/types.js" */

import { byId, inputById, press } from "../core/dom.js";
import { addTo } from "../core/notes.js";
import { activeTrack, heard, keepPreview, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { quantize } from "../roll/commands.js";
import { finishDraft, showDraft } from "../roll/draft.js";
import { prepare, strike } from "../sound/audition.js";
import { audioTime } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { keyPitches, listenToKeys, listenToMidi } from "./inputs.js";
import { Metronome, countIn } from "./metronome.js";

const TURN_MS = 50;
/** A note this little before the start, or before the end of a loop, is meant for the first beat. */
const EARLY_SECONDS = 0.12;

const [clicking, counting, quantizing] = ["metronome", "count-in", "record-quantize"].map(
  inputById,
);

/** The keys that are down: how to let each go, and what it has begun to record. */
const held = /** @type {Map<number, {release: () => void, time: number, velocity: number}>} */ (
  new Map()
);
/** @type {{track: number, notes: Note[], metronome: Metronome, timer: number} | null} */
let run = null;
let listening = new AbortController();

/** The note of a key that was down between two times of the audio clock, if that was after the count-in. @param {number} pitch @param {{time: number, velocity: number}} key @param {number} until @returns {Note[]} */
function noteOf(pitch, { time, velocity }, until) {
  if (player.began === null || time + EARLY_SECONDS < player.began) return [];
  const [timeline, [lap]] = [
    timelineOf(heard()),
    player.laps(time + EARLY_SECONDS, time + EARLY_SECONDS),
  ];
  const [start, end] = [time, Math.min(until, lap.close)].map((each) =>
    Math.round(timeline.tick(lap.from + Math.max(each - lap.open, 0))),
  );
  return [[start, Math.max(end, start + Math.ceil(timeline.quarter / 32)), pitch, velocity]];
}

/** @param {number} pitch @param {number} timeStamp */
function up(pitch, timeStamp) {
  const key = held.get(pitch);
  if (!key || !held.delete(pitch)) return;
  key.release();
  run?.notes.push(...noteOf(pitch, key, audioTime(timeStamp)));
}

/** @param {number} pitch @param {number} velocity @param {number} timeStamp */
function down(pitch, velocity, timeStamp) {
  const track = activeTrack();
  up(pitch, timeStamp);
  if (track)
    held.set(pitch, {
      release: strike(track, pitch, velocity),
      time: audioTime(timeStamp),
      velocity,
    });
}

/** Show what has been played, with the keys that are still down. */
function showRun() {
  const track = heard().tracks.find(({ id }) => id === run?.track);
  if (!run || !track) return;
  const now = audioTime(performance.now());
  const notes = [...run.notes, ...[...held].flatMap(([pitch, key]) => noteOf(pitch, key, now))];
  // The song goes on to the playhead, so that there are always bars to record into.
  const song = { ...heard(), end_tick: Math.max(heard().end_tick, Math.round(player.tick)) };
  const edited = addTo(song, track, notes);
  showDraft(
    state.recording
      ? edited
      : {
          ...edited,
          song: notes.length ? { ...edited.song, end_tick: heard().end_tick } : heard(),
        },
  );
  const left = Math.ceil(((player.began ?? now) - now) / run.metronome.count.seconds);
  byId("record-go").textContent = left > 0 && counting.checked ? `Count-in: ${left}` : "Stop";
}

function begin() {
  keepPreview();
  player.pause();
  const timeline = timelineOf(heard());
  const start = timeline.barStart(state.bars?.[0] ?? timeline.barAt(player.tick));
  const count = { ...countIn(start), ...(!counting.checked && { beats: 0 }) };
  const metronome = new Metronome(count);
  const turn = () => {
    metronome.turn(clicking.checked);
    showRun();
  };
  run = { track: state.active, notes: [], metronome, timer: setInterval(turn, TURN_MS) };
  player.playOn(start, count.beats * count.seconds + TURN_MS / 1000);
}

function end() {
  if (!run) return;
  showRun();
  clearInterval(run.timer);
  run.metronome.stop();
  run = null;
  const recorded = state.selection.size;
  player.pause();
  finishDraft();
  if (recorded && quantizing.checked) quantize(); // a step of its own, so that undo brings back the playing
}

function showRecorder() {
  byId("recorder").hidden = !state.armed;
  press(byId("record"), state.armed);
  document.body.classList.toggle("recording", state.recording);
  byId("record-go").textContent = state.recording ? "Stop" : "Start";
}

function listen() {
  listening.abort();
  for (const pitch of [...held.keys()]) up(pitch, performance.now());
  if (!state.armed) return;
  const { signal } = (listening = new AbortController());
  listenToKeys({ down, up }, signal);
  listenToMidi({ down, up }, signal, (text) => (byId("midi-status").textContent = text));
  byId("roll").focus();
}

export const toggleArmed = () => update({ armed: !state.armed, recording: false, screen: "edit" });
export const toggleRecording = () =>
  update({ recording: !state.recording && Boolean(activeTrack()) });

export function startRecorder() {
  byId("record").onclick = toggleArmed;
  byId("record-close").onclick = toggleArmed;
  byId("record-go").onclick = toggleRecording;
  watch(["recording"], () => (state.recording ? begin() : end()));
  watch(["armed"], listen);
  watch(["armed", "recording"], showRecorder);
  watch(
    ["armed", "active"],
    () => state.armed && activeTrack() && prepare(activeTrack(), keyPitches()),
  );
  watch(["screen"], () => state.screen !== "edit" && update({ armed: false, recording: false }));
  addEventListener("beforeunload", (event) => run && event.preventDefault());
  player.addEventListener("stopping", () => run && update({ recording: false }));
}
