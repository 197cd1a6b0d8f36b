/** The piano roll's element: its size, scrolling, zoom, playhead and pointer. */

/** @import { Gesture, Point } from "./gestures.js" */

import { byId, clamp } from "../core/dom.js";
import { extentOf } from "../core/song.js";
import { activeTrack, heard, shown, state, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { player } from "../sound/playback.js";
import { KEYS_WIDTH, RULER_HEIGHT, view } from "./coordinates.js";
import { abandonDraft, finishDraft } from "./draft.js";
import { draw, pitchName } from "./drawing.js";
import { cursorAt, gestureFor, pointAt } from "./gestures.js";

const DRAG_PIXELS = 3;
const EDGE_PIXELS = 8; // the roll can end at the edge of the screen, which a pointer cannot pass
const MOST_WIDTH = 16_000_000; // browsers lay out nothing much wider

const [scroller, sheet, playhead] = ["roll", "sheet", "playhead"].map(byId);
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));

/** @type {{gesture: Gesture, from: Point, top: number, to: Point | null} | null} */
let held = null;
let frame = 0;
let edgeFrame = 0;
let framed = 0;

export function repaint() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (state.screen !== "edit") return;
    const { from, to, top = 0, gesture } = held ?? {};
    const box =
      gesture?.marquee && from && to
        ? [view.x(from.tick), from.y + top - view.top, to.x, to.y]
        : null;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    draw(pen, box);
    placePlayhead();
  });
}

/** Size the canvas to the window, and the sheet that scrolls under it to the song. */
function layOut() {
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  if (!width) return;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const shrunk = view.height ? view.height - height : 0;
  Object.assign(view, { width, height, ticksPerQuarter: shown().ticks_per_quarter });
  const timeline = timelineOf(shown());
  const quarters = timeline.barStart(Infinity) / timeline.quarter;
  view.quarterWidth = Math.min(view.quarterWidth, MOST_WIDTH / quarters);
  sheet.style.width = `${KEYS_WIDTH + quarters * view.quarterWidth}px`;
  sheet.style.height = `${128 * view.rowHeight + RULER_HEIGHT + height - view.wordsTop}px`;
  if (framed !== state.opened) frameSong();
  else if (shrunk) scrollTo(view.left, view.top + shrunk / 2);
  repaint();
}

/** @param {number} left @param {number} top */
function scrollTo(left, top) {
  scroller.scrollTo(left, top);
  scrolled();
}

function scrolled() {
  Object.assign(view, {
    left: Math.round(scroller.scrollLeft),
    top: Math.round(scroller.scrollTop),
  });
  repaint();
}

/** Show the start of a song that was just opened, with as many of its pitches as fit. */
function frameSong() {
  framed = state.opened;
  const extents = heard()
    .tracks.filter((t) => t.notes.length && !t.is_drum)
    .map((t) => extentOf(t.notes));
  const [low, high] = [
    Math.min(55, ...extents.map((e) => e.low)),
    Math.max(76, ...extents.map((e) => e.high)),
  ];
  const room = view.wordsTop - RULER_HEIGHT;
  view.rowHeight = clamp(Math.floor(room / (high - low + 4)), 9, 16);
  view.quarterWidth = extents.length ? 22 : 48;
  layOut();
  scrollTo(0, (127 - (low + high) / 2) * view.rowHeight - room / 2);
  showTrack();
}

/** Scroll to the active track's notes, if none of its range is in the middle of the view. */
function showTrack() {
  const track = activeTrack();
  if (!track || state.selection.size || !(track.notes.length || track.is_drum)) return;
  const { low, high } = track.notes.length ? extentOf(track.notes) : { low: 35, high: 55 };
  reveal(null, high);
  reveal(null, low);
}

/** Scroll just as far as it takes to see a tick or a pitch. @param {number | null} tick @param {number | null} pitch */
export function reveal(tick, pitch) {
  let { left, top } = view;
  if (tick !== null && (view.x(tick) < KEYS_WIDTH || view.x(tick) > view.width - 24))
    left = tick * view.scale - 24;
  if (pitch !== null) {
    const y = view.y(pitch);
    top += y - clamp(y, RULER_HEIGHT + view.rowHeight, view.wordsTop - 2 * view.rowHeight);
  }
  scrollTo(left, top);
}

/** Bring a tick into view with what leads up to it, and with `room` pixels after it. @param {number} tick @param {number} room */
export function revealInContext(tick, room) {
  const x = view.x(tick);
  if (x < KEYS_WIDTH || x > view.width - room)
    scrollTo(view.left + x - (KEYS_WIDTH + view.width) / 2, view.top);
}

/** Zoom in time around the pixel `x`, by default the playhead or the left edge. @param {number} factor */
export function zoom(factor, x = view.x(player.tick)) {
  if (x < KEYS_WIDTH || x > view.width) x = KEYS_WIDTH;
  const tick = view.tick(x);
  view.quarterWidth = clamp(view.quarterWidth * factor, 1, 400);
  layOut();
  scrollTo(tick * view.scale + KEYS_WIDTH - x, view.top);
}

/** Make the rows higher or lower, around the pixel `y`. @param {number} pixels */
export function zoomRows(pixels, y = view.height / 2) {
  const row = (y - RULER_HEIGHT + view.top) / view.rowHeight;
  view.rowHeight = clamp(view.rowHeight + pixels, 6, 28);
  layOut();
  scrollTo(view.left, row * view.rowHeight + RULER_HEIGHT - y);
}

let lastTick = 0;

/** Move the playhead, and turn the page when it leaves the view by itself. */
export function placePlayhead() {
  const [tick, visible] = [
    player.tick,
    (/** @type {number} */ x) => x >= KEYS_WIDTH && x <= view.width - 24,
  ];
  if (!held && tick !== lastTick && visible(view.x(lastTick)) && !visible(view.x(tick)))
    reveal(tick, null);
  lastTick = tick;
  playhead.hidden = view.x(tick) < KEYS_WIDTH || view.x(tick) > view.width;
  playhead.style.transform = `translateX(${view.x(tick)}px)`;
}

/** @param {MouseEvent} event */
function pointOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return pointAt(event.clientX - left, event.clientY - top);
}

/** @param {PointerEvent} event */
function moved(event) {
  const at = pointOf(event);
  if (!held) {
    canvas.style.cursor = cursorAt(at);
    byId("pointer").textContent = view.zone(at.x, at.y) === "notes" ? pitchName(at.pitch) : "";
  } else if (held.to || Math.hypot(at.x - held.from.x, at.y - held.from.y) > DRAG_PIXELS) {
    held.gesture.drag?.((held.to = at));
    repaint();
    edgeFrame ||= requestAnimationFrame(scrollAtEdge);
  }
}

/** Go on scrolling, and dragging, for as long as the pointer is held past an edge of the roll. */
function scrollAtEdge() {
  edgeFrame = 0;
  if (!held?.to) return;
  const { x, y } = held.to;
  const amongNotes = view.zone(held.from.x, held.from.y) === "notes";
  const across = x - clamp(x, KEYS_WIDTH, view.width - EDGE_PIXELS);
  const down = amongNotes ? y - clamp(y, RULER_HEIGHT, view.wordsTop) : 0;
  if (!across && !down) return;
  const speed = (/** @type {number} */ pixels) =>
    Math.sign(pixels) * Math.min(Math.ceil(Math.abs(pixels) / 4), 40);
  scrollTo(view.left + speed(across), view.top + speed(down));
  held.gesture.drag?.((held.to = pointAt(x, y)));
  edgeFrame = requestAnimationFrame(scrollAtEdge);
}

/** Drop the drag in progress, if there is one, and say whether there was. */
export function letGo() {
  const was = Boolean(held);
  held = null;
  abandonDraft();
  repaint();
  return was;
}

export const isHeld = () => Boolean(held);

export function startRoll() {
  new ResizeObserver(layOut).observe(scroller);
  watch(["song", "preview", "draft", "screen", "opened"], layOut);
  watch(["selection", "active", "picked", "bars", "mixer", "snap", "faults", "editing"], repaint);
  watch(["active"], showTrack);
  scroller.addEventListener("scroll", scrolled);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    if (event.button === 1 || held || state.recording) return;
    scroller.focus(); // so that what was typed in a field applies before the press does
    canvas.setPointerCapture(event.pointerId);
    const from = pointOf(event);
    held = { gesture: gestureFor(from, event), from, top: view.top, to: null };
  };
  canvas.onpointermove = moved;
  canvas.onpointercancel = letGo;
  canvas.onpointerup = () => {
    if (!held) return;
    if (held.to) held.gesture.drop?.(held.to);
    else held.gesture.click?.();
    finishDraft();
    letGo();
  };
  scroller.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey) return;
      event.preventDefault();
      const { x, y } = pointOf(event);
      if (event.altKey) zoomRows(-Math.sign(event.deltaY), y);
      else zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 160), x);
    },
    { passive: false },
  );
}
