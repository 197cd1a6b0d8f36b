/** Voice-leading faults: checked after every edit while the box is ticked, and listed by bar. */

/** @import { Fault } from "../core/types.js" */

import { call } from "../core/api.js";
import { button, byId, capital, counted, h, inputById } from "../core/dom.js";
import { messageOf } from "../core/notices.js";
import { heard, state, update, watch } from "../core/store.js";
import { reveal } from "../roll/roll.js";
import { player } from "../sound/playback.js";

const MOST_LISTED = 100;
const box = inputById("check");
let asked = 0;
/** The ids of the tracks that were last picked together. Clicking one of them to edit it changes nothing. */
let choir = /** @type {number[]} */ ([]);

async function check() {
  const turn = ++asked;
  const numbers = heard().tracks.flatMap(({ id }, index) =>
    choir.includes(id) ? [index + 1] : [],
  );
  const track = numbers.length > 1 ? numbers.join(",") : null;
  /** @type {{faults: Fault[], reason?: string}} */
  const { faults, reason } = box.checked
    ? await call("check", { song: heard(), track }).catch((error) => ({
        faults: [],
        reason: messageOf(error),
      }))
    : { faults: [] };
  if (turn !== asked) return;
  update({ faults });
  const rows = faults.slice(0, MOST_LISTED).map(({ bar, beat, kind, voices, tick, pitches }) =>
    button(`${bar}:${+beat.toFixed(2)}  ${capital(kind)} (${voices.join(", ")})`, () => {
      player.seek(tick);
      reveal(tick, pitches[0]);
    }),
  );
  const why = reason && `${capital(reason)} Ctrl-click the tracks of a choir to pick them.`;
  const summary = h(
    "p",
    { className: "hint" },
    why || (faults.length ? counted(faults.length, "fault") : "No faults"),
  );
  byId("faults").replaceChildren(...(box.checked ? [summary, ...rows] : []));
}

export function startFaults() {
  box.onchange = check;
  watch(["opened"], () => (choir = []));
  watch(["picked"], () => state.picked.length > 1 && (choir = state.picked));
  watch(["song", "preview", "picked"], () => box.checked && check());
}
