/** The list of tracks with their mixer strips, and the name and instrument of the active one. */

/** @import { Strip, Track } from "../core/types.js" */

import { button, byId, counted, entry, h, inputById, offer, press } from "../core/dom.js";
import { withEditedTracks } from "../core/notes.js";
import { notify } from "../core/notices.js";
import { emptyTrack, freshId, withTrack, withTracks } from "../core/song.js";
import {
  activeTrack,
  commit,
  gainsOf,
  heard,
  state,
  stripOf,
  update,
  watch,
} from "../core/store.js";
import { hueOf } from "../roll/colors.js";
import { audition } from "../sound/audition.js";

const [name, instrument] = ["track-name", "instrument"].map(inputById);
const rows = /** @type {Map<number, ReturnType<typeof makeRow>>} */ (new Map());
const BANK_SELECT = [0, 32];
let slides = 0;

const showName = entry(
  name,
  () => activeTrack()?.name ?? "",
  (text) => text !== activeTrack()?.name && changeTrack({ name: text }),
);

/** @param {Track} track */
const instrumentOf = (track) =>
  track.is_drum ? "Drums" : state.catalog.instruments[track.program];
/** @param {Track} track */
export const labelOf = (track) => track.name.trim() || instrumentOf(track);

/** @param {number} id @param {(strip: Strip) => Partial<Strip>} change */
export function mix(id, change, gesture = "") {
  const strip = stripOf(emptyTrack(id));
  commit({ mixer: { ...state.mixer, [id]: { ...strip, ...change(strip) } } }, gesture);
}

/** Make a track the active one; when `adding`, pick or unpick it beside the others. */
function pick(/** @type {number} */ id, /** @type {boolean} */ adding) {
  const others = adding ? state.picked.filter((each) => each !== id) : [];
  const picked = others.length && state.picked.includes(id) ? others : [...others, id];
  const active = picked.includes(state.active) ? state.active : picked[0];
  update({
    picked,
    active,
    selection: adding && picked.includes(id) ? state.selection : new Set(),
  });
}

/** @param {number} id */
function makeRow(id) {
  const [title, detail] = [h("strong"), h("small")];
  const choose = h("button", { type: "button", className: "choose" }, title, detail);
  choose.onclick = (event) => pick(id, event.shiftKey || event.ctrlKey || event.metaKey);
  const mute = button("M", () => mix(id, (strip) => ({ mute: !strip.mute })), "mute");
  const solo = button("S", () => mix(id, (strip) => ({ solo: !strip.solo })), "solo");
  const volume = h("input", { type: "range", min: "0", max: "2", step: "0.02", title: "Volume" });
  volume.oninput = () => mix(id, () => ({ volume: volume.valueAsNumber }), `volume ${slides}`);
  volume.onchange = () => slides++;
  volume.ondblclick = () => mix(id, () => ({ volume: 1 }));
  const row = h("li", {}, choose, mute, solo, volume);
  row.style.setProperty("--hue", String(hueOf(id)));
  return { row, title, detail, choose, mute, solo, volume };
}

function showTracks() {
  const [{ tracks }, gains, list] = [heard(), gainsOf(heard()), byId("track-list")];
  const elements = tracks.map((track, index) => {
    const parts = rows.get(track.id) ?? makeRow(track.id);
    const [strip, label] = [stripOf(track), labelOf(track)];
    rows.set(track.id, parts);
    parts.title.textContent = parts.choose.title = label;
    const unnamed = label === instrumentOf(track);
    parts.detail.textContent = unnamed ? counted(track.notes.length, "note") : instrumentOf(track);
    parts.row.classList.toggle("active", track.id === state.active);
    parts.row.classList.toggle("silent", !gains[index]);
    press(parts.choose, state.picked.includes(track.id));
    press(Object.assign(parts.mute, { ariaLabel: `Mute ${label}`, title: "Mute (M)" }), strip.mute);
    press(Object.assign(parts.solo, { ariaLabel: `Solo ${label}`, title: "Solo (S)" }), strip.solo);
    Object.assign(parts.volume, { ariaLabel: `Volume of ${label}`, value: strip.volume });
    return parts.row;
  });
  if (
    elements.length !== list.children.length ||
    elements.some((row, index) => row !== list.children[index])
  ) {
    list.replaceChildren(...elements);
  }
  const track = activeTrack();
  byId("track-settings").hidden = !track;
  if (!track) return;
  name.placeholder = instrumentOf(track);
  showName();
  press(byId("pick-all"), tracks.length > 1 && state.picked.length === tracks.length);
  instrument.value = track.is_drum ? "drums" : String(track.program);
}

function addTrack() {
  const most = state.catalog.most_tracks;
  if (heard().tracks.length >= most)
    return notify(`A song can have ${most} tracks. Remove one first.`, "error");
  const track = emptyTrack(freshId());
  commit({
    song: withTracks(heard(), [...heard().tracks, track]),
    active: track.id,
    picked: [track.id],
    selection: new Set(),
  });
  return rows.get(track.id)?.row.scrollIntoView({ block: "nearest" });
}

/** @param {Partial<Track>} changes */
function changeTrack(changes) {
  const track = activeTrack();
  if (track) commit({ song: withTrack(heard(), { ...track, ...changes }) });
}

export function startTracks() {
  offer(instrument, [
    ["drums", "Drums"],
    ...state.catalog.instruments.map((text, program) => [String(program), text]),
  ]);
  byId("pick-all").onclick = () => {
    const all = heard().tracks.map(({ id }) => id);
    update(
      state.picked.length < all.length ? { picked: all } : { picked: [], selection: new Set() },
    );
  };
  instrument.onchange = () => {
    const is_drum = instrument.value === "drums";
    // The instrument is chosen for the whole track, so later changes of instrument go, and its bank.
    const channel = is_drum === activeTrack()?.is_drum ? {} : { channel: null };
    changeTrack({
      is_drum,
      program: is_drum ? 0 : Number(instrument.value),
      program_changes: [],
      controls: activeTrack()?.controls?.filter(([, number]) => !BANK_SELECT.includes(number)),
      ...channel,
    });
    const track = activeTrack();
    if (track) audition(track, track.notes[0]?.[2] ?? (is_drum ? 38 : 60), 90);
  };
  byId("add-track").onclick = addTrack;
  byId("remove-track").onclick = () =>
    commit({
      song: withEditedTracks(
        heard(),
        heard().tracks.filter(({ id }) => id !== state.active),
      ),
      selection: new Set(),
    });
  watch(["song", "preview", "mixer", "active", "picked"], showTracks);
}
