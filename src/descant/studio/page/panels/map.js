/** The map of an evolution: its songs among real ones, near where they sound alike. A click plays one. */

import { call, query } from "../core/api.js";
import { button, byId, capital, h, inputById, offer, press } from "../core/dom.js";
import { complain } from "../core/notices.js";
import { openNamed } from "../core/opening.js";
import { state, watch } from "../core/store.js";
import { wake } from "../sound/output.js";
import { jukebox, playAside } from "../sound/playback.js";

/**
 * @typedef {{number: number, generation: number, origin: string, detail: string, fitness: number,
 *   position: number[], file: string}} Bred
 * @typedef {{best: number[], songs: Bred[], real: {name: string, style: string, position: number[]}[]}} Report
 */

const chooser = inputById("map-choice");
let asked = 0;

/** @param {Bred} bred @param {string} name @param {HTMLElement} dot */
async function play(bred, name, dot) {
  const turn = ++asked;
  wake();
  /** @type {{song: import("../core/types.js").Song}} */
  const { song } = await call("open", { name });
  if (turn !== asked) return;
  playAside(song);
  for (const each of byId("map").querySelectorAll("button")) press(each, each === dot);
  const about = `Generation ${bred.generation} · fitness ${bred.fitness.toFixed(2)} · ${capital(bred.detail || bred.origin)}`;
  byId("map-song").replaceChildren(
    h("span", {}, h("strong", {}, `Song ${bred.number}`), h("small", {}, about)),
    button("Stop", () => jukebox.pause()),
    button("Edit", () => openNamed(name).catch(complain)),
  );
}

/** @param {string} name Of an evolution's report. */
export async function showMap(name) {
  chooser.value = name;
  /** @type {Report} */
  const { songs, real, best } = await call(`file${query({ name })}`);
  const spans = [0, 1]
    .map((axis) => [...songs, ...real].map((each) => each.position[axis]))
    .map((v) => [Math.min(...v), Math.max(...v)]);
  const place = (/** @type {HTMLElement} */ dot, /** @type {number[]} */ position) => {
    const [x, y] = spans.map(
      ([low, high], axis) => 4 + (92 * (position[axis] - low)) / (high - low || 1),
    );
    Object.assign(dot.style, { left: `${x}%`, bottom: `${y}%` });
    return dot;
  };
  const dots = songs
    .toSorted((a, b) => b.fitness - a.fitness)
    .map((bred, index) => {
      const rank = best.indexOf(bred.number) + 1;
      const title = `Song ${bred.number}, fitness ${bred.fitness.toFixed(2)}`;
      const dot = h(
        "button",
        { type: "button", title, ariaLabel: title, className: rank ? "best" : "" },
        rank ? String(rank) : "",
      );
      dot.onclick = () => play(bred, name.replace(/[^/]*$/, "") + bred.file, dot).catch(complain);
      dot.style.setProperty("--share", `${100 - (65 * index) / songs.length}%`);
      return place(dot, bred.position);
    });
  byId("map").replaceChildren(
    ...real.map((each) => place(h("i", { title: `${each.name} (${each.style})` }), each.position)),
    ...dots,
  );
  byId("map-song").replaceChildren(
    h(
      "p",
      { className: "hint" },
      "Click a song to hear it. The best are numbered, and grey dots are real songs.",
    ),
  );
}

export function startMap() {
  chooser.onchange = () => showMap(chooser.value).catch(complain);
  watch(["library", "screen"], () => {
    const maps = state.library.maps ?? [];
    offer(
      chooser,
      maps.map(({ name }) => [name, name.split("/").at(-2) ?? "This folder"]),
    );
    chooser.hidden = maps.length < 2;
    if (state.screen === "teach" && maps.length && !byId("map").querySelector("button"))
      showMap(chooser.value).catch(complain);
  });
}
