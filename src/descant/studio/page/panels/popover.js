/** The small editors that open on a lane of the roll, one at a time, as `state.editing` says. */

import { byId, clamp } from "../core/dom.js";
import { state, update, watch } from "../core/store.js";
import { KEYS_WIDTH, view } from "../roll/coordinates.js";
import { revealInContext } from "../roll/roll.js";

const MARGIN = 8;
const LEAST_ROOM = 120; // pixels after the place that is edited

export function closePopover() {
  update({ editing: null });
  byId("roll").focus();
}

/**
 * Show the element `#LANE-editor` at the tick that is edited, whenever that is in `lane`.
 * @param {string} lane @param {(tick: number) => void} show Fills it in.
 */
export function startPopover(lane, show) {
  const element = byId(`${lane}-editor`);
  const place = () => {
    const room = view.width - element.offsetWidth - MARGIN;
    const left = clamp(view.x(state.editing?.tick ?? 0), Math.min(KEYS_WIDTH, room), room);
    element.style.left = `${Math.max(left, 0)}px`;
    element.style.setProperty("--along", `${(100 * left) / room}%`);
  };
  watch(["editing"], () => {
    element.hidden = state.editing?.lane !== lane;
    if (!state.editing || element.hidden) return;
    show(state.editing.tick);
    revealInContext(state.editing.tick, LEAST_ROOM);
    place();
    element.querySelector("input")?.select();
    element.querySelector("input")?.focus();
  });
  byId("roll").addEventListener("scroll", () => element.hidden || place());
  element.addEventListener("keydown", (event) => event.key === "Escape" && closePopover());
  addEventListener(
    "pointerdown",
    ({ target }) => {
      if (element.hidden || element.contains(/** @type {Node} */ (target))) return;
      element.querySelector(/** @type {"input"} */ ("input:focus"))?.blur(); // which applies it
      update({ editing: null });
    },
    { capture: true },
  );
}
