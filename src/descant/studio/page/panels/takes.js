/** Trying takes in place, and keeping one. A take of a whole song is kept as a new project. */

/** @import { Take } from "../core/merge.js" */
/** @import { Song, Track } from "../core/types.js" */

import { call } from "../core/api.js";
import { button, byId, press } from "../core/dom.js";
import { merge } from "../core/merge.js";
import { complain, notify } from "../core/notices.js";
import { Saver, saveWith } from "../core/saving.js";
import { freshId, likeBefore } from "../core/song.js";
import { begin, heard, keepPreview, onKeep, record, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { reveal } from "../roll/roll.js";
import { player } from "../sound/playback.js";

/** Further tries push the earliest takes out of the list. */
const MOST_TAKES = 12;

/**
 * @typedef {object} Request What takes were written for.
 * @property {string} scope The same for another try at the same thing, whose takes join the list.
 * @property {Song} base
 * @property {[number, number]} span In ticks.
 * @property {boolean} [stops] Whether playback stops at the span's end.
 * @property {string} [name] For whole songs, the name of their project.
 * @property {Track["source"]} [source] What the tracks that they add are part of.
 *
 * @typedef {Request & Take & {number: number}} Offer
 */

let offers = /** @type {Offer[]} */ ([]);
let trying = /** @type {Offer | null} */ (null);
let turn = 0;

/** Before takes are written for another `scope`, keep the one that is heard and drop the rest. @param {string} [scope] */
export function settleTakes(scope) {
  if (offers.length && offers[0].scope === scope) return;
  keepPreview();
  discardTakes();
}

/** @param {Song[]} songs @param {Request} request */
export function offerTakes(songs, request) {
  settleTakes(request.scope);
  const { base, name, source } = request;
  const ids = name ? [] : base.tracks.map((track) => track.id);
  const fresh = songs.map((song, index) => ({
    ...request,
    number: (offers.at(-1)?.number ?? 0) + index + 1,
    song: {
      ...song,
      tracks: song.tracks.map((track, place) => ({
        ...track,
        id: (ids[place] ??= freshId()),
        ...(!name && place >= base.tracks.length && { source }),
      })),
    },
  }));
  const earlier = offers.slice(Math.max(offers.length + fresh.length - MOST_TAKES, 0));
  offers = [...offers.filter((offer) => offer === trying || earlier.includes(offer)), ...fresh];
  byId("take-list").replaceChildren(
    button("Original", () => tryTake(null)),
    ...offers.map((offer) => button(`Take ${offer.number}`, () => tryTake(offer))),
  );
  showTakes();
  const restart = !player.playing || !request.stops || !state.looping;
  if (!state.draft) tryTake(fresh[0], restart && state.screen === "edit");
}

/** The take in the key and resolution that `now` has been given since. @param {Offer} offer @param {Song} now @returns {Promise<Take>} */
async function aligned({ base, song, span }, now) {
  const [semitones, quarter] = [(now.shift ?? 0) - (base.shift ?? 0), now.ticks_per_quarter];
  const [before, after] = await Promise.all(
    [base, song].map(async (each) =>
      likeBefore(await call("align", { song: each, semitones, quarter }), each),
    ),
  );
  const scale = quarter / base.ticks_per_quarter;
  return { base: before, song: after, span: [span[0] * scale, span[1] * scale] };
}

/** Hear a take, or with null the song without any. @param {Offer | null} offer */
async function tryTake(offer, fromStart = true) {
  const [mine, now] = [++turn, state.song];
  /** @type {Take | null} */
  let take = offer;
  if (offer && !offer.name) {
    const { layout, shift = 0, ticks_per_quarter } = offer.base;
    if (layout !== now.layout) {
      return notify(
        "The form, meter or key has changed since this take was written. Undo that, or write new takes.",
        "error",
      );
    }
    if (shift !== (now.shift ?? 0) || ticks_per_quarter !== now.ticks_per_quarter) {
      take = await aligned(offer, now).catch((error) => (complain(error), null));
      if (!take || mine !== turn || state.draft) return;
      if (now !== state.song) return void tryTake(offer, fromStart);
    }
  }
  trying = offer;
  const preview = take && (offer?.name ? take.song : merge(take, now));
  update({ preview, selection: new Set() });
  showTakes();
  const request = offer ?? offers[0];
  if (fromStart && request) listen(request);
}

/** @param {Request} request */
function listen({ base, span, stops }) {
  const timeline = timelineOf(heard());
  const [start, end] = span.map((tick) => (tick * timeline.quarter) / base.ticks_per_quarter);
  if (!stops) update({ bars: null }); // a loop of other bars would never reach the take
  if (stops) player.playSpan(start, end);
  else {
    player.seek(start);
    player.play();
  }
  reveal(player.tick, null);
}

function showTakes() {
  const chosen = state.preview && trying ? offers.indexOf(trying) + 1 : 0;
  [...byId("take-list").querySelectorAll("button")].forEach((each, index) =>
    press(each, index === chosen),
  );
  byId("takes").hidden = byId("unkept").hidden = !offers.length;
  byId("keep").toggleAttribute("disabled", !state.preview);
  byId("keep").textContent = offers[0]?.name ? "Keep as a new project" : "Keep";
}

function discardTakes() {
  [offers, trying] = [[], null];
  turn++;
  update({ preview: null });
  showTakes();
}

/** @param {Song} song The one that is heard. */
function keep(song) {
  const [name, before, { playing, tick }] = [trying?.name, state.name, player];
  if (name) {
    const title = song.title || name;
    begin({ song, mixer: state.mixer, name: title, file: "", hasSong: true, screen: state.screen });
    saveWith(new Saver({ name: title }), true);
    notify(`This is a new project. “${before}” is unchanged, under Songs.`);
    player.seek(tick);
    if (playing) player.play();
  } else record({ song, preview: null });
  discardTakes();
}

export function startTakes() {
  onKeep(keep);
  byId("keep").onclick = () => {
    keepPreview();
    byId("roll").focus();
  };
  byId("discard").onclick = discardTakes;
  watch(["opened"], discardTakes);
  watch(["preview"], showTakes);
  addEventListener("beforeunload", (event) => offers.length && event.preventDefault());
}
