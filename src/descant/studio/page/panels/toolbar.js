/** The tools above the roll, and the line of status below it. */

import { byId, counted, entry, inputById, press } from "../core/dom.js";
import { activeTrack, heard, state, update, watch } from "../core/store.js";
import { brush, quantize, setVelocity, transpose } from "../roll/commands.js";
import { pitchName } from "../roll/drawing.js";
import { zoom } from "../roll/roll.js";

const [snap, velocity] = ["snap", "velocity"].map(inputById);

const showVelocity = entry(
  velocity,
  () => String([...state.selection][0]?.[3] ?? brush.velocity),
  (text) => {
    if (!text) return;
    brush.velocity = Number(text);
    setVelocity(() => brush.velocity);
  },
);

function showStatus() {
  const [first] = state.selection;
  const notes = heard().tracks.reduce((sum, track) => sum + track.notes.length, 0);
  const chosen =
    state.selection.size === 1 ? pitchName(first[2]) : counted(state.selection.size, "note");
  const { recipe } = heard();
  const made = recipe ? ` · ${recipe.model} model, seed ${recipe.seed}` : "";
  byId("status").textContent = first ? `${chosen} selected` : counted(notes, "note") + made;
  showVelocity();
  byId("blank").hidden = Boolean(
    notes || heard().chords.length || state.draft || state.editing || state.armed,
  );
  byId("blank").textContent = activeTrack()
    ? "Click to draw a note, type chords above, or press Record."
    : "Add a track to begin.";
}

export function startToolbar() {
  for (const tool of ["draw", "select"]) {
    byId(`tool-${tool}`).onclick = () => update({ tool });
    watch(["tool"], () => press(byId(`tool-${tool}`), state.tool === tool));
  }
  snap.onchange = () => update({ snap: Number(snap.value) });
  byId("quantize").onclick = quantize;
  byId("lower").onclick = (event) => transpose(event.shiftKey ? -12 : -1);
  byId("higher").onclick = (event) => transpose(event.shiftKey ? 12 : 1);
  byId("zoom-out").onclick = () => zoom(1 / 1.5);
  byId("zoom-in").onclick = () => zoom(1.5);
  watch(["song", "preview", "selection", "editing", "armed"], showStatus);
}
