/** Painting the roll: only what is in view, so a long song costs no more than a short one. */

/** @import { Label, Song, Track } from "../core/types.js" */
/** @import { Timeline } from "../core/timing.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

import { firstFrom, notesWithin } from "../core/song.js";
import { activeTrack, gainsOf, shown, state } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { colors, trackColor } from "./colors.js";
import { KEYS_WIDTH, RULER_HEIGHT, SECTION_HEIGHT, view } from "./coordinates.js";

const NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
/** Above this many notes in view, corners are square, which paints several times as fast. */
const MOST_ROUNDED = 400;

export const pitchName = (/** @type {number} */ pitch) =>
  NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);
const isBlack = (/** @type {number} */ pitch) => NAMES[pitch % 12].length > 1;
const inView = (/** @type {Track} */ track) =>
  notesWithin(track.notes, view.tick(KEYS_WIDTH - 4), view.tick(view.width));

/** @param {Pen} pen @param {string} color @param {[number, number, number, number]} box */
function fill(pen, color, ...box) {
  pen.fillStyle = color;
  pen.fillRect(...box);
}

/** @param {Pen} pen @param {number[] | null} marquee Two corners, in pixels. */
export function draw(pen, marquee) {
  const song = shown();
  const [timeline, track] = [timelineOf(song), activeTrack(song)];
  pen.font = `11px ${colors.font}`;
  pen.textBaseline = "middle";
  drawGrid(pen, timeline);
  drawOtherTracks(pen, song);
  if (track) drawTrack(pen, track);
  drawFaults(pen, song);
  if (marquee) {
    const [x, y, toX, toY] = marquee;
    pen.strokeStyle = colors.accent;
    pen.strokeRect(x + 0.5, y + 0.5, toX - x, toY - y);
  }
  drawKeys(pen, track);
  drawLane(pen, track);
  drawRuler(pen, song, timeline);
}

/** The bars in view with their ticks; of narrow ones, every second, fourth and so on. */
function* barsInView(/** @type {Timeline} */ timeline, /** @type {number} */ leastWidth) {
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(leastWidth / (4 * view.quarterWidth))));
  const last = timeline.barAt(view.tick(view.width));
  for (let bar = timeline.barAt(view.tick(KEYS_WIDTH)); bar <= last; bar++) {
    const [start, beat] = timeline.lines[bar - timeline.firstBar];
    if ((bar - 1) % every === 0) yield { bar, start, beat, end: timeline.barStart(bar + 1) };
  }
}

/** @param {Pen} pen @param {Timeline} timeline */
function drawGrid(pen, timeline) {
  const { width, height, rowHeight } = view;
  fill(pen, colors.roll, 0, 0, width, height);
  for (let pitch = view.pitch(view.laneTop); pitch <= view.pitch(RULER_HEIGHT); pitch++) {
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

/** @param {Pen} pen @param {Timeline} timeline @param {number} y @param {number} height */
function shadeBars(pen, timeline, y, height) {
  if (!state.bars) return;
  const [left, right] = [state.bars[0], state.bars[1] + 1].map((bar) =>
    view.x(timeline.barStart(bar)),
  );
  fill(pen, colors.accent, Math.round(left), y, Math.round(right - left), height);
}

/** @param {Pen} pen @param {Song} song */
function drawOtherTracks(pen, song) {
  const gains = gainsOf(song);
  const [low, high] = [view.pitch(view.laneTop), view.pitch(RULER_HEIGHT)];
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
      if (state.selection.has(note) !== selected || y > view.laneTop || y < 0) continue;
      if (notes.length > MOST_ROUNDED) pen.fillRect(x, y, width, height);
      else {
        pen.beginPath();
        pen.roundRect(x, y, width, height, 2.5);
        pen.fill();
      }
    }
  }
}

/** @param {Pen} pen @param {Track} track */
function drawTrack(pen, track) {
  drawNotes(pen, track);
  pen.fillStyle = colors.text;
  drawLabels(pen, track.lyrics, (tick) => {
    const sung = track.notes[firstFrom(track.notes, tick + 1) - 1];
    return sung ? view.y(sung[2]) - 7 : view.laneTop - 9;
  });
}

/** Write each label that has room. @param {Pen} pen @param {Label[]} labels @param {(tick: number) => number} y */
function drawLabels(pen, labels, y, indent = 0) {
  let free = KEYS_WIDTH - 1;
  const [first, last] = [KEYS_WIDTH, view.width].map((x) => firstFrom(labels, view.tick(x)));
  for (const [tick, text] of labels.slice(first, last)) {
    if (view.x(tick) < free) continue;
    pen.fillText(text.slice(0, 24), view.x(tick) + indent, y(tick));
    free = view.x(tick) + pen.measureText(text.slice(0, 24)).width + 4;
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
  for (let pitch = view.pitch(view.laneTop); pitch <= view.pitch(RULER_HEIGHT); pitch++) {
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

/** @param {Pen} pen @param {Song} song @param {Timeline} timeline */
function drawRuler(pen, song, timeline) {
  fill(pen, colors.panel, 0, 0, view.width, RULER_HEIGHT);
  pen.globalAlpha = 0.25;
  shadeBars(pen, timeline, SECTION_HEIGHT, RULER_HEIGHT - SECTION_HEIGHT);
  pen.globalAlpha = 1;
  song.markers.forEach(([tick, name], index) => {
    const left = Math.max(view.x(tick), KEYS_WIDTH);
    const width =
      Math.min(view.x(song.markers[index + 1]?.[0] ?? timeline.end), view.width) - left - 2;
    if (width < 1) return;
    fill(pen, colors.line, Math.round(left), 3, Math.round(width), SECTION_HEIGHT - 4);
    pen.fillStyle = colors.text;
    pen.fillText(name.slice(0, Math.max(width - 6, 0) / 6.5), left + 5, 11.5);
  });
  for (const { bar, start } of barsInView(timeline, 36)) {
    fill(
      pen,
      colors.bar,
      Math.round(view.x(start)),
      SECTION_HEIGHT + 2,
      1,
      RULER_HEIGHT - SECTION_HEIGHT - 2,
    );
    pen.fillStyle = colors.soft;
    pen.fillText(String(bar), view.x(start) + 5, SECTION_HEIGHT + 10);
  }
  pen.fillStyle = colors.text;
  drawLabels(pen, song.chords, () => RULER_HEIGHT - 10, 5);
  fill(pen, colors.panel, 0, 0, KEYS_WIDTH, RULER_HEIGHT);
  const [, beats, unit] =
    song.meters[Math.max(firstFrom(song.meters, view.tick(KEYS_WIDTH) + 1) - 1, 0)];
  pen.fillStyle = colors.soft;
  pen.fillText(`${beats}/${unit}`, 12, SECTION_HEIGHT + 10);
  fill(pen, colors.line, 0, RULER_HEIGHT - 1, view.width, 1);
  fill(pen, colors.line, KEYS_WIDTH - 1, 0, 1, view.height);
}
