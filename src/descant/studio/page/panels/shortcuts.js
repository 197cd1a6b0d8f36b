/** The keyboard: one table gives both the shortcuts and the list that explains them. */

import { byId, dialogById, h } from "../core/dom.js";
import { heard, state, travel, update } from "../core/store.js";
import * as edit from "../roll/commands.js";
import { isHeld, letGo, reveal, zoom, zoomRows } from "../roll/roll.js";
import { timelineOf } from "../core/timing.js";
import { player, togglePlay } from "../sound/playback.js";
import { toggleArmed, toggleRecording } from "../record/recorder.js";
import { editChord } from "./chords.js";
import { follow } from "./following.js";
import { tellSaving } from "./status.js";
import { mix } from "./tracks.js";
import { editWords } from "./words.js";

/** @param {number} way */
function stepBar(way) {
  const timeline = timelineOf(heard());
  player.seek(timeline.barStart(timeline.barAt(player.tick) + way));
}

/** @param {number} way */
const sideways = (way) => (state.selection.size ? edit.nudge(way, 0) : stepBar(way));
const unselect = () => update(state.selection.size ? { selection: new Set() } : { bars: null });
const cut = () => (edit.copy(), edit.removeNotes());
const louder = (/** @type {number} */ by) => edit.setVelocity((velocity) => velocity + by);

/** @type {[string, Record<string, () => unknown>][]} */
const SHORTCUTS = [
  ["Play or pause", { Space: () => (state.armed ? toggleRecording() : togglePlay()) }],
  ["Record", { R: toggleArmed }],
  ["Have the band follow", { B: follow }],
  ["Type chords, words", { C: editChord, W: editWords }],
  ["Go to the start", { Home: () => player.seek(0) }],
  ["Loop the selected bars", { L: () => update({ looping: !state.looping }) }],
  [
    "Mute, solo",
    {
      M: () => mix(state.active, (s) => ({ mute: !s.mute })),
      S: () => mix(state.active, (s) => ({ solo: !s.solo })),
    },
  ],
  ["Draw, select", { 1: () => update({ tool: "draw" }), 2: () => update({ tool: "select" }) }],
  ["Undo", { "Ctrl+Z": () => travel("undo") }],
  ["Redo", { "Ctrl+Shift+Z": () => travel("redo"), "Ctrl+Y": () => travel("redo") }],
  ["Cut, copy, paste", { "Ctrl+X": cut, "Ctrl+C": edit.copy, "Ctrl+V": edit.paste }],
  ["Duplicate", { "Ctrl+D": edit.duplicate }],
  ["Select all, nothing", { "Ctrl+A": edit.selectAll, Escape: unselect }],
  [
    "Select the note before, after",
    { ",": () => edit.selectNeighbour(-1), ".": () => edit.selectNeighbour(1) },
  ],
  ["Add a note", { N: edit.insertNote }],
  ["Delete", { Delete: () => edit.removeNotes(), Backspace: () => edit.removeNotes() }],
  ["Move the notes, or the playhead", { "←": () => sideways(-1), "→": () => sideways(1) }],
  ["Shorten, lengthen", { "Shift+←": () => edit.lengthen(-1), "Shift+→": () => edit.lengthen(1) }],
  ["Up, down a semitone", { "↑": () => edit.nudge(0, 1), "↓": () => edit.nudge(0, -1) }],
  [
    "Up, down an octave",
    { "Shift+↑": () => edit.nudge(0, 12), "Shift+↓": () => edit.nudge(0, -12) },
  ],
  ["Louder, softer", { "Alt+↑": () => louder(8), "Alt+↓": () => louder(-8) }],
  ["Quantize", { Q: edit.quantize }],
  ["Zoom in, out", { "+": () => zoom(1.5), "=": () => zoom(1.5), "-": () => zoom(1 / 1.5) }],
  ["Higher, lower rows", { H: () => zoomRows(2), G: () => zoomRows(-2) }],
  ["Export", { "Ctrl+E": () => byId("export").click() }],
  ["Save (which is automatic)", { "Ctrl+S": tellSaving }],
  ["This list", { "?": () => byId("help").click() }],
];
const ACTIONS = Object.assign({}, ...SHORTCUTS.map(([, keys]) => keys));
/** @type {Record<string, string>} */
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

/** @param {KeyboardEvent} event */
function nameOf({ key = "", ctrlKey, metaKey, altKey, shiftKey }) {
  const sign = /^[^a-z ]$/i.test(key); // which of these need Shift depends on the keyboard
  const held = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && !sign && "Shift"];
  return [...held, NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key)]
    .filter(Boolean)
    .join("+");
}

/** Whether the last thing to move the focus was the keyboard. If so, a control gets its own keys. */
let tabbed = false;

/** @param {KeyboardEvent} event */
function pressed(event) {
  const [name, target] = [nameOf(event), /** @type {HTMLElement} */ (event.target)];
  tabbed ||= event.key === "Tab";
  if (
    state.screen !== "edit" ||
    !Object.hasOwn(ACTIONS, name) ||
    target.closest(".popover") ||
    document.querySelector("dialog[open]")
  )
    return;
  const typing = target.matches("textarea, audio, input:not([type=range], [type=checkbox])");
  const steering =
    tabbed &&
    target.matches("select, [type=range]") &&
    !["Escape", "Space"].includes(name) &&
    !name.startsWith("Ctrl");
  if (
    typing ||
    steering ||
    (name === "Space" && tabbed && target.matches("button, summary, select, input"))
  )
    return;
  if (target.matches("select, [type=range]")) byId("roll").focus();
  if (/^[↑↓]$/.test(name) && !state.selection.size) return; // these scroll
  event.preventDefault();
  if (state.recording && !["Space", "R"].includes(name))
    return void (name === "Escape" && toggleRecording());
  if (isHeld() && name !== "Space") return void (name === "Escape" && letGo());
  const before = state.selection;
  ACTIONS[name]();
  const [note] = state.selection;
  if (note && before !== state.selection && name !== "Ctrl+A") reveal(note[0], note[2]);
}

export function startShortcuts() {
  addEventListener("keydown", pressed);
  addEventListener("pointerdown", () => (tabbed = false));
  const spelled = (/** @type {string} */ key) =>
    navigator.platform.startsWith("Mac") ? key.replace("Ctrl+", "⌘") : key;
  byId("shortcut-list").append(
    ...SHORTCUTS.map(([text, keys]) =>
      h(
        "div",
        {},
        h("dt", {}, text),
        h("dd", {}, ...Object.keys(keys).map((key) => h("kbd", {}, spelled(key)))),
      ),
    ),
  );
  byId("help").onclick = () => dialogById("help-dialog").showModal();
}
