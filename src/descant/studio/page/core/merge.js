/**
 * Laying a take over a song that may have been edited since the take was asked for. Each bar of a
 * track comes whole from the take or whole from the song, so no part is ever doubled.
 */

/** @import { Note, Song, Track } from "./types.js" */
/** @import { Timeline } from "./timing.js" */

import { endOf, withTracks } from "./song.js";
import { timelineOf } from "./timing.js";

/**
 * @typedef {object} Take
 * @property {Song} base The song that it was written into.
 * @property {Song} song That song with the take.
 * @property {[number, number]} span The ticks that were asked for.
 */

/** Fields that are not the take's to change, or that are merged on their own. */
const OWN = ["id", "tracks", "notes", "edited", "source", "shift", "layout", "stale", "title"];

const same = (/** @type {unknown} */ a, /** @type {unknown} */ b) =>
  a === b || JSON.stringify(a ?? []) === JSON.stringify(b ?? []);

/**
 * `now`, with the fields that `take` changed. If both changed a table of events, the take gives
 * the rows in `span`. Of any other field that both changed, the user's value stays.
 * @template {Record<string, any>} T @param {T} base @param {T} take @param {T} now @param {number[]} span @returns {T}
 */
function mergeFields(base, take, now, [start, end]) {
  const inside = (/** @type {number[]} */ row) => row[0] >= start && row[0] < end;
  const changed = Object.keys(take).filter(
    (key) => !OWN.includes(key) && !same(take[key], base[key]),
  );
  const merged = changed.map((key) => {
    if (same(now[key], base[key])) return [key, take[key]];
    if (key === "tempos" || !Array.isArray(take[key]?.[0])) return [key, now[key]];
    /** @type {number[][][]} */
    const [mine, theirs] = [now[key] ?? [], take[key]];
    const rows = [...mine.filter((row) => !inside(row)), ...theirs.filter(inside)];
    return [key, rows.sort((a, b) => a[0] - b[0])];
  });
  return { ...now, ...Object.fromEntries(merged) };
}

/** @param {Note[]} notes @param {Timeline} timeline */
function byBar(notes, timeline) {
  const bars = /** @type {Map<number, Note[]>} */ (new Map());
  for (const note of notes) {
    const bar = timeline.barAt(note[0]);
    if (!bars.get(bar)?.push(note)) bars.set(bar, [note]);
  }
  return bars;
}

/**
 * The take gives the bars of `span` and any other that it changed, but for those that have been
 * edited by hand since.
 * @param {Track} base @param {Track} take @param {Track} now @param {number[]} span @param {Timeline} timeline
 * @returns {Track}
 */
function mergeTrack(base, take, now, span, timeline) {
  const [before, taken, present] = [base, take, now].map(({ notes }) => byBar(notes, timeline));
  const byHand = new Set(now.edited?.map((tick) => timeline.barAt(tick)));
  const [first, last] = [timeline.barAt(span[0]), timeline.barAt(span[1] - 1)];
  const isTaken = (/** @type {number} */ bar) =>
    ((bar >= first && bar <= last) || !same(taken.get(bar), before.get(bar))) &&
    !(byHand.has(bar) && !same(present.get(bar), before.get(bar)));
  const bars = [...new Set([...taken.keys(), ...present.keys()])].sort((a, b) => a - b);
  const isRewritten = (/** @type {number} */ bar) =>
    isTaken(bar) && !same(taken.get(bar), present.get(bar));
  return {
    ...mergeFields(base, take, now, span),
    notes: bars.flatMap((bar) => (isTaken(bar) ? taken : present).get(bar) ?? []),
    edited: now.edited?.filter((tick) => !isRewritten(timeline.barAt(tick))),
  };
}

/** `now` with `take`, which has to be in its key and resolution. @param {Take} take @param {Song} now */
export function merge({ base, song, span }, now) {
  const timeline = timelineOf(endOf(song) > endOf(now) ? song : now);
  const find = (/** @type {Song} */ { tracks }, /** @type {Track} */ { id }) =>
    tracks.find((track) => track.id === id);
  const added = new Set(song.tracks.filter((track) => !find(base, track)));
  const sources = new Set([...added].map((track) => track.source));

  /** @param {Track} track */
  function merged(track) {
    const [before, taken] = [find(base, track), find(song, track)];
    if (before && taken) {
      if (!same(before.notes, taken.notes)) return mergeTrack(before, taken, track, span, timeline);
      const fields = mergeFields(before, taken, track, span);
      return Object.entries(fields).every(([key, value]) => value === Object(track)[key])
        ? track
        : fields;
    }
    // What another take has added since, such as a band, gives way to this take's.
    if (!track.source || !sources.has(track.source)) return track;
    const heir = [...added].find(
      ({ name, is_drum }) => name === track.name && is_drum === track.is_drum,
    );
    const silent = { ...track, notes: [] };
    if (heir) added.delete(heir);
    return mergeTrack(silent, heir ?? silent, track, span, timeline);
  }

  const tracks = now.tracks.flatMap((track) => {
    const result = merged(track);
    const isBand = track.source === "band" || sources.size > 0;
    const replaced = isBand && track.notes.length && !result.notes.length;
    return replaced ? [] : [result];
  });
  const fields = mergeFields(base, song, now, span);
  const end_tick = endOf(song) > endOf(base) ? Math.max(song.end_tick, now.end_tick) : now.end_tick;
  const followed = (/** @type {number} */ tick) =>
    base.stale?.includes(tick) &&
    song.stale?.includes(tick) === false &&
    same(base.chords, now.chords);
  const stale = now.stale?.filter((tick) => !followed(tick));
  return withTracks({ ...fields, end_tick, stale }, [...tracks, ...added]);
}
