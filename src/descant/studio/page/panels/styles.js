/** The first screen's cards of styles, each with a short example, and its moods. */

/** @import { Song } from "../core/types.js" */

import { perform } from "../core/api.js";
import { button, byId, capital, h, icon, iconButton, press } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { state, watch } from "../core/store.js";
import { jukebox, playAside } from "../sound/playback.js";
import { wake } from "../sound/output.js";

/** What is chosen, as options. What is empty is left to the model. */
const chosen = { style: "", mood: "" };
const examples = /** @type {Map<string, Song>} */ (new Map());
/** The style whose example is playing, or is about to. */
let sounding = "";

export const chosenStyle = () =>
  Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));

function showChoice() {
  for (const [name, value] of Object.entries(chosen)) {
    for (const each of byId(`${name}s`).querySelectorAll(/** @type {"button"} */ ("[value]"))) {
      press(each, each.value === value);
    }
  }
  byId("style-about").textContent = [
    state.catalog.styles.find(({ name }) => name === chosen.style)?.about ??
      "Choose a style, or leave it to Descant.",
    state.catalog.moods.find(({ name }) => name === chosen.mood)?.about,
  ].join(" ");
  for (const each of byId("styles").querySelectorAll(/** @type {"button"} */ (".icon"))) {
    press(each, each.name === sounding);
    each.replaceChildren(icon(each.name === sounding ? "pause" : "play"));
  }
}

/** @param {string} style Or none, for silence. */
async function hear(style) {
  jukebox.pause();
  sounding = style;
  showChoice();
  if (!style) return;
  wake();
  const [options, key] = [{ ...chosenStyle(), style }, `${style} ${chosen.mood}`];
  const song = examples.get(key) ?? (await perform({ action: "example", options })).result.takes[0];
  examples.set(key, song);
  if (key !== `${sounding} ${chosen.mood}`) return;
  playAside(song);
}

/** @param {string} style */
const play = (style) => hear(style).catch((error) => (hear(""), complain(error)));

/** @param {{name: string, about: string}} style @param {number} index */
function card({ name, about }, index) {
  const onclick = () => {
    chosen.style = name;
    play(name);
  };
  const title = name ? capital(name) : "Any";
  const choose = h("button", { type: "button", value: name, title: about, onclick }, title);
  const example = iconButton("play", `Hear ${title}`, () => play(name === sounding ? "" : name));
  const element = h("li", {}, choose, name ? Object.assign(example, { name }) : null);
  element.style.setProperty("--hue", String(258 + 47 * index));
  return element;
}

/** @param {{name: string, about: string}} mood */
function chip({ name, about }) {
  const choose = () => {
    chosen.mood = name;
    play(sounding);
  };
  return Object.assign(button(name ? capital(name) : "Any mood", choose), {
    value: name,
    title: about,
  });
}

export function startStyles() {
  const any = { name: "", about: "Let Descant choose" };
  byId("styles").replaceChildren(...[any, ...state.catalog.styles].map(card));
  byId("moods").replaceChildren(...[any, ...state.catalog.moods].map(chip));
  let wasPlaying = false;
  jukebox.addEventListener("change", () => {
    if (wasPlaying && !jukebox.playing) sounding = "";
    wasPlaying = jukebox.playing;
    showChoice();
  });
  watch(["screen"], () => hear(""));
  showChoice();
}
