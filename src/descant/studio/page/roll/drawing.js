/** Painting the roll: only what is in view, so a long song costs no more than a short one. */

/** @import { Song, Track } from "../core/types.js" */
/** @import { Timeline } from "../core/timing.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { notesWithin } from "../core/song.js";
import { activeTrack, gainsOf, shown, state, sungTrack } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { colors, trackColor } from "./colors.js";
import { KEYS_WIDTH, RULER_HEIGHT, view } from "./coordinates.js";
import { drawRuler, drawWords } from "./labels.js";
import { barsInView, fill, shadeBars } from "./painting.js";

const NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
/** Above this many notes in view, corners are square, which paints several times as fast. */
const MOST_ROUNDED = 400;

export const pitchName = (/** @type {number} */ pitch) =>
  NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);
const isBlack = (/** @type {number} */ pitch) => NAMES[pitch % 12].length > 1;
const inView = (/** @type {Track} */ track) =>
  notesWithin(track.notes, view.tick(KEYS_WIDTH - 4), view.tick(view.width));

/** @param {Pen} pen @param {number[] | null} marquee Two corners, in pixels. */
export function draw(pen, marquee) {
  const song = shown();
  const [timeline, track] = [timelineOf(song), activeTrack(song)];
  pen.font = `11px ${colors.font}`;
  pen.textBaseline = "middle";
  drawGrid(pen, timeline);
  drawOtherTracks(pen, song);
  if (track) drawNotes(pen, track);
  drawFaults(pen, song);
  if (marquee) {
    const [x, y, toX, toY] = marquee;
    pen.strokeStyle = colors.accent;
    pen.strokeRect(x + 0.5, y + 0.5, toX - x, toY - y);
  }
  drawKeys(pen, track);
  drawLane(pen, track);
  drawWords(pen, sungTrack(song));
  drawRuler(pen, song, timeline);
}

/** @param {Pen} pen @param {Timeline} timeline */
function drawGrid(pen, timeline) {
  const { width, height, rowHeight } = view;
  fill(pen, colors.roll, 0, 0, width, height);
  for (let pitch = view.pitch(view.wordsTop); pitch <= view.pitch(RULER_HEIGHT); pitch++) {
    if (isBlack(pitch)) fill(pen, colors.row, 0, view.y(pitch), width, rowHeight);
    if (pitch % 12 === 0) fill(pen, colors.beat, 0, view.y(pitch) + rowHeight - 1, width, 1);
  }
  for (const { start, beat, end } of barsInView(timeline, 16)) {
    const steps = [timeline.quarter / (state.snap || 1), beat];
    const step = steps.find((ticks) => ticks * view.scale >= 10) ?? Infinity;
    const hidden = Math.max(Math.floor((view.tick(KEYS_WIDTH) - start) / step), 0);
    const last = Math.min(end, view.tick(width)); // a bar can be far wider than the view
    for (let tick = start + (hidden + 1) * step; tick < last; tick += step) {
      fill(pen, colors.beat, Math.round(view.x(tick)), 0, 1, height);
    }
    fill(pen, colors.bar, Math.round(view.x(start)), 0, 1, height);
  }
  pen.globalAlpha = 0.09;
  shadeBars(pen, timeline, 0, height);
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Song} song */
function drawOtherTracks(pen, song) {
  const gains = gainsOf(song);
  const [low, high] = [view.pitch(view.wordsTop), view.pitch(RULER_HEIGHT)];
  song.tracks.forEach((track, index) => {
    if (track.id === state.active) return;
    const apart = activeTrack(song)?.is_drum && !track.is_drum; // the rows name drums
    const onTrial = !state.song.tracks.some(({ id }) => id === track.id);
    if (state.picked.includes(track.id)) return drawNotes(pen, track);
    pen.fillStyle = trackColor(
      track.id,
      onTrial ? "note" : gains[index] && !apart ? "ghost" : "silent",
    );
    const painted = new Int32Array(128); // how far each row is covered already
    for (const note of inView(track)) {
      const [x, pitch] = [Math.round(view.x(note[0])), note[2]];
      const right = x + Math.round(view.noteWidth(note)) - 1;
      if (pitch < low || pitch > high || right <= painted[pitch]) continue;
      painted[pitch] = right;
      pen.fillRect(x, view.y(pitch) + 2, right - x, view.rowHeight - 4);
    }
  });
}

/** @param {Pen} pen @param {Track} track */
function drawNotes(pen, track) {
  const notes = inView(track);
  const height = view.rowHeight - 1;
  for (const selected of [false, true]) {
    pen.fillStyle = trackColor(track.id, selected ? "selected" : "note");
    for (const note of notes) {
      const [x, y, width] = [
        Math.round(view.x(note[0])),
        view.y(note[2]),
        Math.round(view.noteWidth(note)) - 1,
      ];
      if (state.selection.has(note) !== selected || y > view.wordsTop || y < 0) continue;
      if (notes.length > MOST_ROUNDED) pen.fillRect(x, y, width, height);
      else {
        pen.beginPath();
        pen.roundRect(x, y, width, height, 2.5);
        pen.fill();
      }
    }
  }
}

/** @param {Pen} pen @param {Song} song */
function drawFaults(pen, song) {
  pen.strokeStyle = colors.danger;
  pen.lineWidth = 2;
  for (const { tick, tracks, pitches } of state.faults) {
    if (view.x(tick) < 0 || view.x(tick) > view.width) continue;
    tracks.forEach((index, voice) => {
      const sounding = notesWithin(
        song.tracks[index]?.notes ?? [],
        tick,
        tick + song.ticks_per_quarter / 4,
      );
      const note = sounding.findLast((each) => each[2] === pitches[voice]);
      if (note)
        pen.strokeRect(
          view.x(note[0]) - 1,
          view.y(note[2]) - 1,
          view.noteWidth(note) + 1,
          view.rowHeight + 1,
        );
    });
  }
  pen.lineWidth = 1;
}

/** @param {Pen} pen @param {Track} [track] */
function drawKeys(pen, track) {
  const { rowHeight } = view;
  fill(pen, track?.is_drum ? colors.panel : colors["white-key"], 0, 0, KEYS_WIDTH, view.height);
  pen.font = `${Math.min(10, rowHeight)}px ${colors.font}`;
  pen.textAlign = "right";
  for (let pitch = view.pitch(view.wordsTop); pitch <= view.pitch(RULER_HEIGHT); pitch++) {
    const y = view.y(pitch);
    if (!track?.is_drum && isBlack(pitch)) {
      fill(pen, colors.line, 0, y + Math.floor(rowHeight / 2), KEYS_WIDTH, 1);
      fill(pen, colors["black-key"], 0, y, KEYS_WIDTH * 0.56, rowHeight);
    } else if (track?.is_drum || pitch % 12 === 0 || pitch % 12 === 5) {
      fill(pen, colors.line, 0, y + rowHeight - 1, KEYS_WIDTH, 1);
    }
    const name = track?.is_drum ? state.catalog.drums[pitch] : pitch % 12 === 0 && pitchName(pitch);
    pen.fillStyle = colors.soft;
    if (name) pen.fillText(name, KEYS_WIDTH - 4, y + rowHeight / 2, KEYS_WIDTH - 6);
  }
  pen.textAlign = "left";
  pen.font = `11px ${colors.font}`;
}

/** @param {Pen} pen @param {Track} [track] */
function drawLane(pen, track) {
  const { laneTop, width, height } = view;
  fill(pen, colors.panel, 0, laneTop, width, height - laneTop);
  for (const selected of track ? [false, true] : []) {
    pen.fillStyle = trackColor(state.active, selected ? "selected" : "note");
    for (const note of track ? inView(track) : []) {
      const y = Math.round(view.velocityY(note[3]));
      if (state.selection.has(note) === selected)
        pen.fillRect(Math.round(view.x(note[0])), y, 2, height - y);
    }
  }
  fill(pen, colors.panel, 0, laneTop, KEYS_WIDTH, height - laneTop);
  fill(pen, colors.line, 0, laneTop, width, 1);
  pen.fillStyle = colors.soft;
  pen.fillText("Velocity", 12, (laneTop + height) / 2);
}
