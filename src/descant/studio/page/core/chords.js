/** Edits of a song's table of chord symbols, in which each lasts until the next. */

/** @import { Label, Song } from "./types.js" */

import { endOf, firstFrom } from "./song.js";
import { timelineOf } from "./timing.js";

export const NO_CHORD = "N.C.";

/** The index of the label in force at `tick`, or -1. @param {Label[]} labels @param {number} tick */
export const indexAt = (labels, tick) => firstFrom(labels, Math.floor(tick) + 1) - 1;

/** @param {Label[]} chords @param {number} tick */
export const symbolAt = (chords, tick) => chords[indexAt(chords, tick)]?.[1] ?? NO_CHORD;

/** Where the song's last bar ends. @param {Song} song */
export const closingOf = (song) => timelineOf(song).barStart(timelineOf(song).lastBar + 1);

/** Where the label at `index` ends. @param {Song} song @param {Label[]} labels @param {number} index */
export const endAt = (song, labels, index) => labels[index + 1]?.[0] ?? closingOf(song);

/** `chords` with `rows` in place of those from `start` up to `end`. @param {Label[]} chords @param {Label[]} rows @param {number} start @param {number} end */
export const spliced = (chords, rows, start, end) => [
  ...chords.slice(0, firstFrom(chords, start)),
  ...rows,
  ...chords.slice(firstFrom(chords, end)),
];

/** `song` with other chords, lasting to `end` at least. Bars whose harmony changes are noted for the band. @param {Song} song @param {Label[]} chords @returns {Song} */
export function withChords(song, chords, end = 0) {
  const longer = { ...song, chords, recipe: null, end_tick: Math.max(song.end_tick, end) };
  const [timeline, before, after] = [timelineOf(longer), endOf(song), endOf(longer)];
  const ticks = [...timeline.lines, ...song.chords, ...chords].map(([tick]) => tick);
  const changed = ticks.filter(
    (tick) =>
      tick < after &&
      symbolAt(chords, tick) !== (tick < before ? symbolAt(song.chords, tick) : NO_CHORD),
  );
  const bars = changed.map((tick) => timeline.barStart(timeline.barAt(tick)));
  return { ...longer, stale: [...new Set([...(song.stale ?? []), ...bars])] };
}

/** `song` with the chord at `index` starting at `tick`, over any in its way. @param {Song} song @param {number} index @param {number} tick */
export function withChordStart(song, index, tick) {
  const [start, symbol] = song.chords[index];
  const [from, to] = [Math.min(start, tick), Math.max(start, tick)];
  return withChords(song, spliced(song.chords, [[tick, symbol]], from, to + 1));
}

/** `song` with the chord at `index` moved whole to `tick`. The one before it fills its place. @param {Song} song @param {number} index @param {number} tick */
export function withChordMoved(song, index, tick) {
  const [start, symbol] = song.chords[index];
  const end = tick + endAt(song, song.chords, index) - start;
  const others = song.chords.toSpliced(index, 1);
  /** @type {Label[]} */
  const resumed = end < closingOf(song) ? [[end, symbolAt(others, end)]] : [];
  return withChords(
    song,
    spliced(others, [[tick, symbol], ...resumed], tick, end + 1),
    tick + 1 > endOf(song) ? end : 0,
  );
}
