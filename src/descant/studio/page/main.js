/** Starts the page's parts, and keeps the screen, the theme and the address in step. */

import { call } from "./core/api.js";
import { byId } from "./core/dom.js";
import { clearErrors, complain } from "./core/notices.js";
import { adopt, openNamed, refreshLibrary } from "./core/opening.js";
import { startSaving, takeStash } from "./core/saving.js";
import { state, update, watch } from "./core/store.js";
import { startDropping } from "./panels/dropping.js";
import { startExporting } from "./panels/exporting.js";
import { startFaults } from "./panels/faults.js";
import { startMap } from "./panels/map.js";
import { startShortcuts } from "./panels/shortcuts.js";
import { startSongs } from "./panels/songs.js";
import { startTakes } from "./panels/takes.js";
import { startTeach } from "./panels/teach.js";
import { startToolbar } from "./panels/toolbar.js";
import { startTracks } from "./panels/tracks.js";
import { startTransport } from "./panels/transport.js";
import { startWriter } from "./panels/writer.js";
import { readColors } from "./roll/colors.js";
import { repaint, startRoll } from "./roll/roll.js";

const SCREENS = ["songs", "edit", "teach"];
const systemDark = matchMedia("(prefers-color-scheme: dark)");

function showTheme() {
  document.documentElement.dataset.theme =
    localStorage.getItem("theme") ?? (systemDark.matches ? "dark" : "light");
  readColors();
  repaint();
}

function showScreen() {
  for (const screen of SCREENS) {
    byId(screen).hidden = screen !== state.screen;
    byId(`tab-${screen}`).ariaCurrent = screen === state.screen ? "page" : null;
  }
  byId("tab-edit").toggleAttribute("disabled", !state.opened);
  document.body.dataset.screen = state.screen;
  document.body.classList.toggle("has-song", state.opened > 0);
  if (state.screen === "edit") byId("roll").focus();
  else refreshLibrary().catch(complain);
}

function showAddress() {
  const place = new URLSearchParams({ screen: state.screen, song: state.file });
  history.replaceState(null, "", state.screen === "songs" && !state.file ? "." : `#${place}`);
}

/** @param {string} hash */
async function goTo(hash) {
  const place = new URLSearchParams(hash.slice(1));
  const [screen, song] = [place.get("screen") ?? "", place.get("song")];
  let failure;
  if (song && song !== state.file) await openNamed(song).catch((error) => (failure = error));
  update({
    screen: SCREENS.includes(screen) && (state.opened || screen !== "edit") ? screen : "songs",
  });
  if (failure) complain(failure); // after the change of screen, which clears errors
}

async function start() {
  const { hash } = location;
  showTheme();
  systemDark.onchange = showTheme;
  byId("theme").onclick = () => {
    localStorage.setItem(
      "theme",
      document.documentElement.dataset.theme === "dark" ? "light" : "dark",
    );
    showTheme();
  };
  update({ catalog: await call("catalog") });
  watch(["screen", "opened", "song", "mixer"], clearErrors);
  watch(["screen", "opened"], showScreen);
  watch(["screen", "file"], showAddress);
  for (const screen of SCREENS) byId(`tab-${screen}`).onclick = () => update({ screen });
  const parts = [
    startSaving,
    startRoll,
    startTracks,
    startTransport,
    startToolbar,
    startWriter,
    startTakes,
    startFaults,
    startExporting,
    startShortcuts,
    startSongs,
    startDropping,
    startMap,
    startTeach,
  ];
  await Promise.all(parts.map((part) => part()));
  await refreshLibrary();
  const stash = takeStash();
  stash.forEach((unsaved) => adopt(unsaved));
  if (stash.length) update({ screen: "edit" });
  else await goTo(hash);
  addEventListener("hashchange", () => goTo(location.hash));
  addEventListener("focus", () => state.screen !== "edit" && refreshLibrary().catch(() => null));
  document.body.ariaBusy = "false";
}

start().catch(complain);
