/** Starts the page's parts, and sets the theme. */

import { call, takeToken } from "./core/api.js";
import { byId } from "./core/dom.js";
import { clearErrors, complain } from "./core/notices.js";
import { refreshLibrary } from "./core/opening.js";
import { startSaving } from "./core/saving.js";
import { update, watch } from "./core/store.js";
import { startChords } from "./panels/chords.js";
import { startDropping } from "./panels/dropping.js";
import { startExporting } from "./panels/exporting.js";
import { startFaults } from "./panels/faults.js";
import { startFollowing } from "./panels/following.js";
import { startMap } from "./panels/map.js";
import { startNavigation } from "./panels/navigation.js";
import { startPages } from "./panels/pages.js";
import { startSections } from "./panels/sections.js";
import { startSettings } from "./panels/settings.js";
import { startShelves } from "./panels/shelves.js";
import { startShortcuts } from "./panels/shortcuts.js";
import { startSongs } from "./panels/songs.js";
import { startSoundfont } from "./panels/soundfont.js";
import { startStatus } from "./panels/status.js";
import { startStyles } from "./panels/styles.js";
import { startTakes } from "./panels/takes.js";
import { startTeach } from "./panels/teach.js";
import { startToolbar } from "./panels/toolbar.js";
import { startTracks } from "./panels/tracks.js";
import { startTransport } from "./panels/transport.js";
import { startWords } from "./panels/words.js";
import { startWriter } from "./panels/writer.js";
import { startRecorder } from "./record/recorder.js";
import { readColors } from "./roll/colors.js";
import { repaint, startRoll } from "./roll/roll.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function showTheme() {
  document.documentElement.dataset.theme =
    localStorage.getItem("theme") ?? (systemDark.matches ? "dark" : "light");
  readColors();
  repaint();
}

async function start() {
  takeToken();
  startStatus();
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
  const parts = [
    startSaving,
    startRoll,
    startTracks,
    startTransport,
    startToolbar,
    startChords,
    startSections,
    startWords,
    startSettings,
    startRecorder,
    startPages,
    startWriter,
    startTakes,
    startFaults,
    startExporting,
    startShortcuts,
    startFollowing,
    startStyles,
    startSoundfont,
    startSongs,
    startShelves,
    startDropping,
    startMap,
    startTeach,
  ];
  await Promise.all(parts.map((part) => part()));
  await refreshLibrary();
  await startNavigation();
  document.body.ariaBusy = "false";
}

start().catch(complain);
