/** A song's sections: naming them here, and having the server put their bars in another order. */

/** @import { Label, Song } from "../core/types.js" */

import { spliced } from "../core/chords.js";
import { endOf, remembered } from "../core/song.js";
import { commit, heard, state, update } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { player } from "../sound/playback.js";
import { editFrame } from "./commands.js";

const NEW_BARS = 8;

/** @typedef {{first: number | null, bars: number, name?: string}} Passage Without `first`, empty bars. */
/** @typedef {{first: number, bars: number, name: string, start: number, end: number}} Section */

/** The sections in whole bars. Those before the first marker are one without a name. */
export const sectionsOf = remembered((/** @type {Song} */ song) => {
  const timeline = timelineOf(song);
  const last = Math.max(timeline.lastBar, 1);
  const names = new Map([[1, ""]]);
  for (const [tick, name] of song.markers) names.set(Math.max(timeline.barAt(tick), 1), name);
  const firsts = [...names.keys()].filter((bar) => bar <= last);
  return firsts.map((first, index) => {
    const next = firsts[index + 1] ?? last + 1;
    const [start, end] = [first, next].map((bar) => timeline.barStart(bar));
    return /** @type {Section} */ ({
      first,
      bars: next - first,
      name: names.get(first),
      start,
      end,
    });
  });
});

/** @param {(passages: Passage[], song: Song) => Passage[]} change */
const reorder = (change) =>
  editFrame("reorder", (song) => {
    // One without a name would run on from whatever it comes to follow.
    const passages = sectionsOf(song).map(({ first, bars, name }) => ({
      first,
      bars,
      name: name ? "" : song.markers.length ? "Intro" : "Verse",
    }));
    return { passages: change(passages, song) };
  });

/** Select the section at `index`, and go to it and open it if it is `fresh`. @param {number} index */
function choose(index, fresh = false) {
  const section = sectionsOf(heard())[index];
  if (!section) return;
  if (fresh && !player.playing) player.seek(section.start);
  const editing =
    fresh || state.editing ? { lane: /** @type {const} */ ("section"), tick: section.start } : null;
  update({ bars: [section.first, section.first + section.bars - 1], editing });
}

/** Put a new, empty section at `index`. @param {number} index */
export async function addSection(index) {
  const isEmpty = !endOf(heard());
  const added = { first: null, bars: NEW_BARS, name: isEmpty ? "Verse" : "New section" };
  await reorder((passages) => (isEmpty ? [added] : passages.toSpliced(index, 0, added)));
  choose(isEmpty ? 0 : index, true);
}

/** Add an empty section at the end, but before the band's closing chord. */
export function appendSection() {
  const sections = sectionsOf(heard());
  return addSection(sections.length - Number(sections.at(-1)?.name === "ending"));
}

/** @param {number} index */
export async function copySection(index) {
  await reorder((passages) => passages.toSpliced(index, 0, passages[index]));
  choose(index + 1);
}

/** @param {number} from @param {number} to */
export async function moveSection(from, to) {
  if (from === to || !sectionsOf(heard())[to]) return;
  await reorder((passages) => passages.toSpliced(from, 1).toSpliced(to, 0, passages[from]));
  choose(to);
}

/** @param {number} index */
export function removeSection(index) {
  update({ editing: null, bars: null });
  return reorder((passages) => passages.toSpliced(index, 1));
}

/** Give the section at `index` so many bars, by cutting its end or adding empty ones. @param {number} index @param {number} bars */
export async function resizeSection(index, bars) {
  await reorder((passages) => passages.toSpliced(index, 1, ...resized(passages[index], bars)));
  choose(index);
}

/** @param {Passage} passage @param {number} bars @returns {Passage[]} */
export const resized = (passage, bars) =>
  bars > passage.bars
    ? [passage, { first: null, bars: bars - passage.bars }]
    : [{ ...passage, bars }];

/** Call the bars from `start` on `name`. Without one they join the section before. @param {number} start @param {string} name */
export function nameSection(start, name) {
  const [song, timeline] = [heard(), timelineOf(heard())];
  const bar = timeline.barAt(start);
  const markers = spliced(
    song.markers,
    name ? [[start, name]] : [],
    bar > 1 ? start : 0,
    timeline.barStart(bar + 1),
  );
  commit({ song: { ...song, markers, recipe: null } });
}

/** Make the selected bars a section, or without any add an empty one at the end. */
export function markSection() {
  const [song, timeline, sections] = [heard(), timelineOf(heard()), sectionsOf(heard())];
  if (!state.bars) return appendSection();
  const [start, end] = [Math.max(state.bars[0], 1), state.bars[1] + 1].map((bar) =>
    timeline.barStart(bar),
  );
  if (!sections.some((each) => each.name && each.start === start && each.end === end)) {
    const rest = sections.find((each) => each.start < end && end < each.end);
    /** @type {Label[]} */
    const rows = [[start, "New section"]];
    if (rest) rows.push([end, rest.name || "Unnamed"]);
    commit({ song: { ...song, markers: spliced(song.markers, rows, start, end), recipe: null } });
  }
  return update({ editing: { lane: "section", tick: start } });
}
