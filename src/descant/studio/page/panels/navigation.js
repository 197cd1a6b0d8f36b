/** The screens, and the address that names one with its song, so that Back and reloading work. */

import { byId } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { openNamed, refreshLibrary, resume } from "../core/opening.js";
import { recover } from "../core/saving.js";
import { state, update, watch } from "../core/store.js";

const SCREENS = ["songs", "edit", "teach"];

/** The screen and song of the history's present entry. It is empty while an address is followed. */
let visited = "";

function showScreen() {
  for (const screen of SCREENS) {
    byId(screen).hidden = screen !== state.screen;
    byId(`tab-${screen}`).ariaCurrent = screen === state.screen ? "page" : null;
  }
  byId("tab-edit").toggleAttribute("disabled", !state.hasSong);
  document.body.dataset.screen = state.screen;
  document.body.classList.toggle("has-song", state.hasSong);
  if (state.screen === "edit") byId("roll").focus();
}

const here = () => `${state.screen} ${state.screen === "edit" && state.opened}`;

function showAddress() {
  if (!visited) return;
  const place = new URLSearchParams({ screen: state.screen, song: state.file });
  const address = state.screen === "songs" && !state.file ? "." : `#${place}`;
  history[visited === here() ? "replaceState" : "pushState"](null, "", address);
  visited = here();
}

/** Go where the address says. @param {boolean} loading Whether the page has just been loaded. */
async function followAddress(loading) {
  const place = new URLSearchParams(location.hash.slice(1));
  const [screen, song] = [place.get("screen") ?? "", place.get("song") ?? ""];
  let failure;
  visited = "";
  try {
    const wanted = screen === "edit" || (loading && song);
    const recovered = loading ? await recover() : [];
    const own = recovered.find(({ before }) => before === song);
    if (wanted && own) await resume(own.saver);
    else if (wanted && song && song !== state.file) await openNamed(song);
  } catch (error) {
    failure = error;
  }
  const exists = SCREENS.includes(screen) && (state.hasSong || screen !== "edit");
  update({ screen: exists ? screen : "songs" });
  if (failure) complain(failure); // after the change of screen, which clears errors
  visited = here();
  showAddress();
}

/** Bring the lists up to date, if they are in view. The banner tells of a server that is gone. */
function refreshLists() {
  if (state.screen !== "edit" && !state.unreachable) refreshLibrary().catch(() => null);
}

export async function startNavigation() {
  watch(["screen", "opened"], showScreen);
  watch(["screen", "opened", "file"], showAddress);
  watch(["screen", "file", "unreachable"], refreshLists);
  for (const screen of SCREENS) byId(`tab-${screen}`).onclick = () => update({ screen });
  await followAddress(true);
  refreshLists(); // what was recovered may be a new project
  addEventListener("popstate", () => followAddress(false));
  addEventListener("focus", refreshLists);
}
