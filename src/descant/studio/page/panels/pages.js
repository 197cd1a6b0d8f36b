/** The song as a page beside the roll: engraved again after each edit, and printed as a PDF. */

import { perform } from "../core/api.js";
import { byId, capital, h, inputById, offer, press } from "../core/dom.js";
import { complain, messageOf } from "../core/notices.js";
import { gainsOf, heard, state, update, watch } from "../core/store.js";
import { needs } from "./job.js";

/** How long edits must pause before the page is engraved again. */
const PAUSE_MS = 300;
/** @type {Record<string, string>} */
const NAMES = {
  lead: "Lead sheet",
  chart: "Chord chart",
  hymn: "Hymn",
  tab: "Tab",
  words: "Words and chords",
  staff: "Full score",
};

const [choice, paper] = ["page-view", "page-paper"].map(inputById);
let [timer, engraving, outdated] = [0, false, false];

/** The addresses of the page's files, and what the engraver had to say. @param {string} suffix @param {string} type */
async function engrave(suffix, type) {
  const [song, options] = [heard(), { view: choice.value, paper: paper.value }];
  const { result, warning } = await perform({
    action: "page",
    song,
    name: state.name,
    gains: gainsOf(song),
    suffix,
    options,
  });
  const bytes = (/** @type {string} */ text) =>
    Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));
  /** @type {string[]} */
  const addresses = result.files.map((/** @type {string} */ text) =>
    URL.createObjectURL(new Blob([bytes(text)], { type })),
  );
  return { addresses, remarks: /** @type {string[]} */ (warning) };
}

/** @param {Node[]} content */
function replacePage(content) {
  for (const image of byId("page").querySelectorAll("img")) URL.revokeObjectURL(image.src);
  byId("page").replaceChildren(...content);
}

async function showPage() {
  outdated = engraving;
  if (engraving || state.panel !== "pages" || state.catalog.missing.notation) return;
  engraving = true;
  byId("page").ariaBusy = "true";
  const [alt, { opened }] = [NAMES[choice.value], state];
  const content = await engrave(".svg", "image/svg+xml").then(
    ({ addresses, remarks }) => [
      ...remarks.map((text) => h("p", { className: "hint" }, capital(text))),
      ...addresses.map((src) => h("img", { src, alt })),
    ],
    (error) => [h("p", { className: "needs" }, capital(messageOf(error)))],
  );
  if (opened === state.opened) replacePage(content);
  engraving = false;
  byId("page").ariaBusy = "false";
  if (outdated) showPage();
}

/** Show the PDF in a tab of its own, which is opened in the click so that no browser blocks it. */
async function print() {
  const tab = window.open();
  try {
    const { addresses } = await engrave(".pdf", "application/pdf");
    tab?.location.replace(addresses[0]);
  } catch (error) {
    tab?.close();
    complain(error);
  }
}

export function startPages() {
  offer(choice, Object.entries(NAMES));
  paper.value = /-(US|CA)$/.test(navigator.language) ? "letter" : "a4";
  needs(state.catalog.missing.notation, byId("page-needs"), byId("page-print"));
  choice.onchange = paper.onchange = showPage;
  byId("page-print").onclick = print;
  for (const panel of ["writer", "pages"]) {
    byId(`toggle-${panel}`).onclick = () => update({ panel: state.panel === panel ? "" : panel });
    watch(["panel"], () => {
      byId(panel).hidden = state.panel !== panel;
      press(byId(`toggle-${panel}`), state.panel === panel);
    });
  }
  watch(["panel"], showPage);
  watch(["opened"], () => replacePage([]));
  watch(["song", "preview", "mixer"], () => {
    clearTimeout(timer);
    if (state.hasSong) timer = setTimeout(showPage, PAUSE_MS);
  });
}
