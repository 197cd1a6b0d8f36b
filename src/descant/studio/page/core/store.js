/** The page's one state, and undo, which keeps snapshots of it. */

/** @import { Catalog, Fault, Library, Mixer, Note, Song, Strip, Track } from "./types.js" */

import { emptySong, tuneOf } from "./song.js";

const MOST_STEPS = 500;

export const state = {
  catalog: /** @type {Catalog} */ ({}),
  library: /** @type {Library} */ ({}),
  screen: "songs",
  /** Counts the songs that were opened, so that late results can tell whether theirs still is. */
  opened: 0,
  hasSong: false,
  name: "",
  /** The project, or before the first edit the file that was opened. */
  file: "",
  song: emptySong(),
  mixer: /** @type {Mixer} */ ({}),
  /** The song with the take that is being tried. */
  preview: /** @type {Song | null} */ (null),
  /** The song while a note is being dragged. */
  draft: /** @type {Song | null} */ (null),
  /** The id of the track that is edited, and those of the tracks that are written for. */
  active: 0,
  picked: [0],
  selection: /** @type {Set<Note>} */ (new Set()),
  /** The first and last of the selected bars. */
  bars: /** @type {[number, number] | null} */ (null),
  looping: false,
  tool: "draw",
  /** The panel beside the roll, if any. */
  panel: "writer",
  /** The place in a lane whose editor is open. */
  editing: /** @type {{lane: "section" | "chord" | "words", tick: number} | null} */ (null),
  /** Whether keys play notes, and whether those are recorded. */
  armed: false,
  recording: false,
  /** Steps to a quarter, or 0. */
  snap: 4,
  faults: /** @type {Fault[]} */ ([]),
  /** Why the server cannot be reached, how saving stands, and why a save has failed. */
  unreachable: "",
  saving: "",
  saveFailure: "",
};

/** @typedef {typeof state} State */
/** @typedef {Pick<State, "song" | "mixer" | "selection" | "active" | "preview">} Snapshot */

/** @type {{keys: (keyof State)[], listener: () => void}[]} */
const watchers = [];
/** @type {Record<"undo" | "redo", Snapshot[]>} */
const steps = { undo: [], redo: [] };
let lastGesture = "";

/** @param {(keyof State)[]} keys @param {() => void} listener */
export function watch(keys, listener) {
  watchers.push({ keys, listener });
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const before = { ...state };
  Object.assign(state, changes);
  keepConsistent();
  const due = watchers.filter(({ keys }) => keys.some((key) => before[key] !== state[key]));
  for (const { listener } of due) listener();
}

function keepConsistent() {
  const ids = heard().tracks.map((track) => track.id);
  if (!ids.includes(state.active)) state.active = ids[0] ?? -1;
  if (!state.picked.includes(state.active) || !state.picked.every((id) => ids.includes(id))) {
    state.picked = [state.active];
  }
}

export const heard = () => state.preview ?? state.song;
export const shown = () => state.draft ?? heard();
export const activeTrack = (song = heard()) =>
  song.tracks.find((track) => track.id === state.active);

/** The track of the words lane: the active one, or the tune in place of a wordless band player. */
export function sungTrack(song = heard()) {
  const track = activeTrack(song);
  const accompanies = (track?.is_drum || track?.source === "band") && !track.lyrics.length;
  return (accompanies && tuneOf(song)) || track;
}

export const pickedTracks = (song = heard()) =>
  song.tracks.filter(({ id }) => state.picked.includes(id));

/** The picked tracks' numbers, from 1. */
export const pickedNumbers = (song = heard()) =>
  song.tracks.flatMap((track, index) => (state.picked.includes(track.id) ? [index + 1] : []));

/** @param {Track} track @returns {Strip} */
export const stripOf = (track) => state.mixer[track.id] ?? { mute: false, solo: false, volume: 1 };

/** How loud each track of `song` is, by mute, solo and volume. @param {Song} song */
export function gainsOf(song) {
  const strips = song.tracks.map(stripOf);
  const anySolo = strips.some((strip) => strip.solo);
  return strips.map((strip) => ((anySolo ? strip.solo : !strip.mute) ? strip.volume : 0));
}

/** @returns {Snapshot} */
const snapshot = () => ({
  song: state.song,
  mixer: state.mixer,
  selection: state.selection,
  active: state.active,
  preview: state.preview,
});

/** @type {(song: Song) => void} */
let keep = () => {};

/** Say how a take that is heard becomes part of the work. @param {typeof keep} handler */
export const onKeep = (handler) => (keep = handler);
export const keepPreview = () => state.preview && keep(state.preview);

/**
 * Make a change that can be undone. Changes in a row with the same `gesture` are one step.
 * @param {Partial<State>} changes
 */
export function record(changes, gesture = "") {
  if (!gesture || gesture !== lastGesture) {
    steps.undo.push({ ...snapshot(), ...(changes.song && { preview: null }) });
  }
  if (steps.undo.length > MOST_STEPS) steps.undo.shift();
  steps.redo = [];
  lastGesture = gesture;
  update({ draft: null, ...changes });
}

/** `record` an edit. One of a take that is heard keeps that take first. @param {Partial<State>} changes */
export function commit(changes, gesture = "") {
  if (changes.song) keepPreview();
  record(changes, gesture);
}

/** @param {"undo" | "redo"} way */
export const canTravel = (way) =>
  steps[way].length > 0 || (way === "undo" && Boolean(state.preview));

/** Undo or redo. Trying a take is the latest step, unless the mixer has been moved since. @param {"undo" | "redo"} way */
export function travel(way) {
  const { draft, preview, song } = state;
  const step = steps[way].at(-1);
  if (draft) return;
  const whileTrying = step?.preview === preview && step?.song === song;
  if (preview && way === "undo" && !whileTrying)
    return update({ preview: null, selection: new Set() });
  if (!step) return;
  steps[way].pop();
  steps[way === "undo" ? "redo" : "undo"].push(snapshot());
  lastGesture = "";
  update({
    ...step,
    editing: null,
    // The title is the project's name, which undo leaves alone.
    song: step.song.title === song.title ? step.song : { ...step.song, title: song.title },
    picked: step.active === state.active ? state.picked : [],
    preview: whileTrying ? preview : null,
  });
}

/** Start on another song. @param {Pick<State, "song" | "mixer" | "name" | "file" | "hasSong" | "screen">} fresh */
export function begin(fresh) {
  Object.assign(steps, { undo: [], redo: [] });
  lastGesture = "";
  const early = 16 * fresh.song.ticks_per_quarter;
  const opener = fresh.song.tracks.find(({ notes }) => notes[0]?.[0] < early);
  const active = (tuneOf(fresh.song) ?? opener)?.id ?? -1;
  const blank = {
    editing: null,
    preview: null,
    draft: null,
    bars: null,
    faults: [],
    picked: [],
    active,
  };
  const looping = Boolean(fresh.song.loop);
  update({ ...fresh, ...blank, looping, selection: new Set(), opened: state.opened + 1 });
}
