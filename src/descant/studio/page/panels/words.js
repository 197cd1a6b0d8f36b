/** Words: typed under the notes a syllable at a time, or as a whole text in the Sing panel. */

/** @import { Label, Note, Track } from "../core/types.js" */

import { perform } from "../core/api.js";
import { byId, inputById } from "../core/dom.js";
import { noteStarting } from "../core/notes.js";
import { complain, notify, warn } from "../core/notices.js";
import { firstFrom, withTrack } from "../core/song.js";
import { activeTrack, commit, heard, state, sungTrack, update, watch } from "../core/store.js";
import { view } from "../roll/coordinates.js";
import { openWords } from "../roll/lanes.js";
import { zoom } from "../roll/roll.js";
import { player } from "../sound/playback.js";
import { closePopover, startPopover } from "./popover.js";

/** A syllable with the space or hyphen that ends it, or a sign that leaves a note without one. */
const FINISHED = /^\s*(?:([^\s_-]+)(-|\s|(?=_))|[_-])/;

/** Pixels that leave a syllable room under an eighth note. */
const LEAST_QUARTER_WIDTH = 64;

const [syllable, text] = ["syllable", "lyrics"].map(inputById);
let typedText = false;
let setting = Promise.resolve();
/** Counts the openings of the editor, so that a line typed in one go is one step of undo. */
let openings = 0;

/** The start of the note that a syllable belongs to. @param {Track} track @param {Label} row */
const startOf = (track, [tick]) => noteStarting(track.notes, tick)?.[0] ?? tick;

/** @param {number} tick @param {string} written */
function write(tick, written) {
  const track = activeTrack();
  if (!track || written === syllableAt(track, tick)) return;
  /** @type {Label[]} */
  const rows = [...track.lyrics.filter((row) => startOf(track, row) !== tick), [tick, written]];
  const lyrics = rows.filter(([, each]) => each).sort((a, b) => a[0] - b[0]);
  commit({ song: withTrack(heard(), { ...track, lyrics }) }, `words ${openings}`);
}

/** @param {Track} track @param {number} tick */
const syllableAt = (track, tick) =>
  track.lyrics
    .filter((row) => startOf(track, row) === tick)
    .map(([, each]) => each.trim())
    .join(" ");

/** The start of the next note after `tick`, or of the one before. @param {number} tick @param {1 | -1} way @returns {number | undefined} */
function neighbour(tick, way) {
  const notes = activeTrack()?.notes ?? [];
  return notes[way > 0 ? firstFrom(notes, tick + 1) : firstFrom(notes, tick) - 1]?.[0];
}

/** @param {number | undefined} tick */
const goTo = (tick) =>
  tick === undefined ? closePopover() : update({ editing: { lane: "words", tick } });

/** Put each finished syllable of the field under a note, and go on to the next with the rest. */
function spread() {
  let [rest, tick] = [syllable.value, state.editing?.tick];
  const first = tick;
  for (let found; tick !== undefined && (found = rest.match(FINISHED)); tick = neighbour(tick, 1)) {
    write(tick, found[1] ? found[1] + (found[2] === "-" ? "-" : "") : "");
    rest = rest.slice(found[0].length);
  }
  if (tick === first) return;
  if (tick === undefined) {
    if (rest.trim()) notify(`There are no notes left for “${rest.trim()}”.`, "warning");
    // The field stays, since further letters would otherwise be taken as shortcuts.
    update({ editing: { lane: "words", tick: activeTrack()?.notes.at(-1)?.[1] ?? 0 } });
  } else goTo(tick);
  if (tick !== undefined && rest.trim()) syllable.value = rest.trim();
}

const isOnNote = () => activeTrack()?.notes.some(([start]) => start === state.editing?.tick);

function finishSyllable() {
  if (state.editing?.lane === "words" && isOnNote())
    write(state.editing.tick, syllable.value.trim());
}

/** @param {KeyboardEvent} event */
function pressed(event) {
  const { key, shiftKey, isComposing } = event;
  const [tick, untouched] = [
    state.editing?.tick ?? 0,
    syllable.selectionEnd !== syllable.selectionStart,
  ];
  const back = (key === "Tab" && shiftKey) || (key === "Backspace" && !syllable.value);
  const on = key === "Tab" || (key === " " && untouched);
  if (isComposing || !(back || on || key === "Enter")) return;
  event.preventDefault();
  finishSyllable();
  if (key === "Enter") closePopover();
  else goTo(neighbour(tick, back ? -1 : 1) ?? tick);
}

/** Open the syllable of the first selected note, or of the next after the playhead. */
export function editWords() {
  const notes = sungTrack()?.notes ?? [];
  /** @type {Note | undefined} */
  const note =
    notes.find((each) => state.selection.has(each)) ??
    notes[firstFrom(notes, player.tick)] ??
    notes[0];
  if (note) openWords(note[0]);
  else notify("Words go under notes. Draw or record some first.");
}

/** The words of `track` as they are typed, with a new line after a stop or comma. @param {Track} track */
function textOf(track) {
  const sung = new Map();
  for (const row of track.lyrics)
    sung.set(startOf(track, row), `${sung.get(startOf(track, row)) ?? ""} ${row[1].trim()}`);
  const starts = [...new Set([...track.notes.map(([start]) => start), ...sung.keys()])].sort(
    (a, b) => a - b,
  );
  const words = starts.map((start) => sung.get(start)?.trim() || "_");
  return words
    .slice(0, words.findLastIndex((word) => word !== "_") + 1)
    .join(" ")
    .replaceAll("- ", "-")
    .replace(/([.,;!?]) (?!_)/g, "$1\n");
}

function showText() {
  const track = activeTrack();
  if (!typedText) text.value = track?.lyrics.length ? textOf(track) : "";
}

/** Have the server set the Sing panel's text under the active track's notes. */
function setText() {
  const [track, { opened }, { ticks_per_quarter }] = [activeTrack(), state, heard()];
  if (!typedText || !track) return;
  const order = {
    action: "words",
    options: {},
    song: { ticks_per_quarter, tracks: [track] },
    lyrics: text.value,
  };
  const set = async () => {
    const { result, warning } = await perform(order);
    const now = heard().tracks.find(({ id }) => id === track.id);
    if (opened !== state.opened || !now) return;
    typedText = text.value !== order.lyrics || result.left_over.length > 0; // words without notes stay in view
    commit({ song: withTrack(heard(), { ...now, lyrics: result.lyrics }) });
    warn(warning);
  };
  setting = setting.then(set).catch(complain);
}

/** Resolves when the typed text is in the song. */
export const whenWordsAreSet = () => setting;

export function startWords() {
  startPopover("words", (tick) => {
    const track = activeTrack();
    if (view.quarterWidth < LEAST_QUARTER_WIDTH) {
      zoom(LEAST_QUARTER_WIDTH / view.quarterWidth, view.x(tick));
    }
    syllable.value = track ? syllableAt(track, tick) : "";
    byId("words-editor").style.top = `${view.wordsTop - 2}px`;
    syllable.readOnly = !isOnNote();
    syllable.placeholder = isOnNote() ? "" : "No more notes";
  });
  syllable.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || spread();
  syllable.onkeydown = pressed;
  syllable.onblur = finishSyllable;
  watch(["editing"], () => state.editing || openings++);
  text.oninput = () => (typedText = true);
  text.onchange = setText;
  watch(["opened", "active"], () => (typedText = false));
  watch(["song", "preview", "active", "opened"], showText);
}
