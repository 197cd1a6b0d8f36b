/** Whether the work is saved and the server is there: the footer's word, and the banner. */

import { call } from "../core/api.js";
import { byId, capital } from "../core/dom.js";
import { clearErrors, notify } from "../core/notices.js";
import { state, watch } from "../core/store.js";

const PING_MS = 1000;

function showStatus() {
  const cause = capital(state.unreachable || state.saveFailure);
  byId("saved").textContent = state.saving;
  byId("trouble").textContent = state.saveFailure ? `Not saved. ${cause}` : cause;
  byId("trouble").hidden = !cause;
}

/** The answer to Ctrl+S. */
export function tellSaving() {
  if (state.saveFailure) notify(`Not saved yet: ${state.saveFailure}`, "error");
  else if (state.preview) notify("The take that you hear is saved when you press Keep.");
  else notify("Your work is saved as you go.");
}

export function startStatus() {
  watch(["saving", "saveFailure", "unreachable"], showStatus);
  watch(["saveFailure", "unreachable"], () => {
    if (state.unreachable || state.saveFailure) return;
    clearErrors();
    for (const outdated of document.querySelectorAll(".problem.unreachable")) outdated.remove();
  });
  setInterval(() => state.unreachable && call("ping").catch(() => null), PING_MS);
}
