/** The chord editor: typing chords, and choosing among the key's and the likely ones. */

/** @import { Label, Song } from "../core/types.js" */

import { call } from "../core/api.js";
import { NO_CHORD, endAt, indexAt, spliced, symbolAt, withChords } from "../core/chords.js";
import { byId, capital, h, inputById } from "../core/dom.js";
import { complain, messageOf } from "../core/notices.js";
import { emptyTrack } from "../core/song.js";
import { commit, heard, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { audition } from "../sound/audition.js";
import { player } from "../sound/playback.js";
import { closePopover, startPopover } from "./popover.js";

/** @typedef {{symbol: string, numeral: string}} Offer */

const input = inputById("chord");
/** The text that the field was given, which needs no applying. */
let given = "";
let queue = Promise.resolve(/** @type {number | null} */ (null));

/** What the server needs of `song` for its key and chords: no notes, if it has a key and chords. @param {Song} song */
const frameOf = (song) =>
  song.keys?.length && song.chords.length
    ? { ...song, tracks: [], end_tick: timelineOf(song).end }
    : song;

/** @param {Offer} offer */
function chip({ symbol, numeral }) {
  const onclick = () => apply((input.value = symbol)).then(() => input.focus());
  return h(
    "button",
    { type: "button", ariaLabel: symbol, onclick },
    symbol,
    h("small", {}, numeral),
  );
}

/** @param {number} tick */
async function show(tick) {
  const [song, { editing }] = [heard(), state];
  const symbol = symbolAt(song.chords, tick);
  const starts = song.chords[indexAt(song.chords, tick)]?.[0] === tick;
  input.value = given = starts && symbol !== NO_CHORD ? symbol : "";
  byId("chord-place").textContent = `Bar ${timelineOf(song).barAt(tick)}`;
  byId("chord-problem").hidden = true;
  const offers = await call("chords/offers", { song: frameOf(song), tick }).catch(complain);
  if (!offers || editing !== state.editing) return;
  byId("chord-key").textContent = `In ${offers.key}`;
  byId("key-chords").replaceChildren(...offers.in_key.map(chip));
  byId("likely-chords").replaceChildren(...offers.likely.map(chip));
}

/** Put `text` at the place that is edited, after what was typed before. Resolves to the tick after it, or to null if it is refused. @param {string} text */
function apply(text) {
  const [{ opened, editing }, unchanged] = [state, text === given];
  const tick = editing?.tick ?? 0;
  given = text;
  const set = async () => {
    if (unchanged) return tick + 1;
    if (!text) {
      commit({ song: withChords(heard(), spliced(heard().chords, [], tick, tick + 1)) });
      return tick + 1;
    }
    /** @type {{chords: Label[], end: number, pitches: number[]}} */
    const { chords, end, pitches } = await call("chords/typed", {
      song: frameOf(heard()),
      text,
      tick,
    });
    if (opened !== state.opened) return null;
    const until = chords.length > 1 ? end : tick + 1;
    commit({
      song: withChords(heard(), spliced(heard().chords, chords, chords[0][0], until), end),
    });
    if (!player.playing) audition(emptyTrack(0), pitches, 80);
    byId("chord-problem").hidden = true;
    return until;
  };
  queue = queue.then(set).catch((error) => {
    if (editing !== state.editing) complain(error);
    Object.assign(byId("chord-problem"), { hidden: false, textContent: capital(messageOf(error)) });
    given = "";
    return null;
  });
  return queue;
}

/** Go to the next chord or bar after what is typed, or the one before it. @param {1 | -1} way */
async function step(way) {
  const { editing } = state;
  const after = await apply(input.value.trim());
  if (after === null || !editing || editing !== state.editing) return;
  const starts = [...timelineOf(heard()).lines, ...heard().chords]
    .map(([tick]) => tick)
    .sort((a, b) => a - b);
  const tick =
    way > 0 ? starts.find((each) => each >= after) : starts.findLast((each) => each < editing.tick);
  update({ editing: { lane: "chord", tick: tick ?? editing.tick } });
}

/** Open the second half of the chord's time in its bar, for another chord. */
async function split() {
  const tick = state.editing?.tick ?? 0;
  if ((await apply(input.value.trim())) === null) return;
  const [song, timeline] = [heard(), timelineOf(heard())];
  const [, beat] = timeline.lines[timeline.barAt(tick) - timeline.firstBar];
  const chordEnd = endAt(song, song.chords, indexAt(song.chords, tick));
  const end = Math.min(
    timeline.barStart(timeline.barAt(tick) + 1),
    chordEnd > tick ? chordEnd : Infinity,
  );
  const half = Math.round(tick + Math.ceil((end - tick) / beat / 2) * beat);
  if (half < end) update({ editing: { lane: "chord", tick: half } });
}

/** Open the chord of the playhead's bar. */
export function editChord() {
  const timeline = timelineOf(heard());
  update({ editing: { lane: "chord", tick: timeline.barStart(timeline.barAt(player.tick)) } });
}

export function startChords() {
  startPopover("chord", show);
  watch(["editing"], () => {
    if (state.editing?.lane === "chord") return;
    // The next opening may be in another key or song.
    for (const id of ["chord-key", "key-chords", "likely-chords"]) byId(id).replaceChildren();
  });
  input.onblur = ({ relatedTarget }) => {
    const leaves = !byId("chord-editor").contains(/** @type {Node | null} */ (relatedTarget));
    if (leaves && state.editing?.lane === "chord") apply(input.value.trim());
  };
  input.onkeydown = async (event) => {
    if (event.key === "Tab") {
      event.preventDefault();
      step(event.shiftKey ? -1 : 1);
    } else if (event.key === "ArrowDown")
      byId("chord-editor")
        .querySelector(/** @type {"button"} */ (".chips button"))
        ?.focus();
    else if (event.key === "Enter" && (await apply(input.value.trim())) !== null) closePopover();
  };
  byId("chord-next").onclick = () => step(1);
  byId("chord-split").onclick = split;
  byId("chord-remove").onclick = () => apply((input.value = "")).then(closePopover);
}
