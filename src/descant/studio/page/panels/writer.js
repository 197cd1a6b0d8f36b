/** The Write panel: what to write, where, and with which model. */

import { fileAddress } from "../core/api.js";
import { button, byId, clamp, h, inputById, offer, press, stem } from "../core/dom.js";
import { complain, notify } from "../core/notices.js";
import { refreshLibrary } from "../core/opening.js";
import { heard, pickedNumbers, state, update, watch } from "../core/store.js";
import { timelineOf } from "../core/timing.js";
import { wake } from "../sound/output.js";
import { player } from "../sound/playback.js";
import { Form, modelChoices, modelNamed, stylesOf } from "./form.js";
import { Job, needs, onSubmit } from "./job.js";
import { offerTakes, settleTakes } from "./takes.js";
import { labelOf } from "./tracks.js";
import { whenWordsAreSet } from "./words.js";

/** Each action's tab, its button, what it does, and the parts of the panel that it needs. */
const ACTIONS = /** @type {Record<string, [string, string, string, string[]]>} */ ({
  arrange: [
    "Arrange",
    "Write takes",
    "A band for your tune and chords, in place of the one that plays.",
    ["bars", "like"],
  ],
  redo: [
    "Redo",
    "Write takes",
    "Other notes for the chosen tracks and bars. All else stays.",
    ["bars", "tracks"],
  ],
  continue: [
    "Continue",
    "Write takes",
    "More bars after the end, in the song’s key and instruments.",
    [],
  ],
  accompany: ["Accompany", "Write takes", "More parts that fit what is there.", ["bars"]],
  harmonize: [
    "Harmonize",
    "Write takes",
    "Three more voices for the chosen melody, in the manner of Bach or a hymnal.",
    ["bars", "tracks"],
  ],
  generate: [
    "New song",
    "Write takes",
    "A whole song, which becomes a new project if you keep it.",
    [],
  ],
  remix: [
    "Remix",
    "Write takes",
    "The best passages of this song and others, as a new project.",
    ["songs"],
  ],
  sing: ["Sing", "Sing it", "A voice sings the chosen track, with the band.", ["tracks", "lyrics"]],
});

const [model, first, last] = ["write-model", "first-bar", "last-bar"].map(inputById);
const form = new Form(byId("write-options"));
const job = new Job(byId("write-job"), byId("write-go"));
let action = "arrange";

/** @param {string} chosen */
function chooseAction(chosen) {
  if (chosen !== action) {
    form.show([]);
    model.replaceChildren(); // each action starts with the model that suits it best
  }
  action = chosen;
  const [, verb, about, parts] = ACTIONS[action];
  const kinds = Object.keys(state.catalog.forms[action]);
  [...byId("actions").children].forEach((tab, index) =>
    press(/** @type {HTMLElement} */ (tab), Object.keys(ACTIONS)[index] === action),
  );
  byId("write-about").textContent = about;
  byId("write-go").textContent = verb;
  for (const part of ["bars", "tracks", "songs", "lyrics", "like"])
    byId(`write-${part}`).hidden = !parts.includes(part);
  offer(
    model,
    modelChoices(kinds).sort(
      (a, b) =>
        kinds.indexOf(`${modelNamed(a[0])?.kind}`) - kinds.indexOf(`${modelNamed(b[0])?.kind}`),
    ),
  );
  byId("write-with").hidden = model.children.length < 2;
  const missing =
    kinds[0] && !model.value ? `there is no ${kinds[0]} model. Train one under Teach.` : false;
  needs(
    action === "sing" ? state.catalog.missing.vocals : missing,
    byId("write-needs"),
    byId("write-go"),
  );
  if (!job.running) job.say("");
  showOptions();
}

function showOptions() {
  const { kind = "" } = modelNamed(model.value) ?? {};
  const arranges = action === "arrange" || (action === "accompany" && model.value === kind);
  const styles = stylesOf(model.value, arranges || undefined);
  form.show(state.catalog.forms[action][kind] ?? [], kind, styles);
}

function showScope() {
  const { firstBar, lastBar } = timelineOf(heard());
  [first, last].forEach((input, index) => {
    Object.assign(input, {
      placeholder: [firstBar, lastBar][index],
      value: state.bars?.[index] ?? "",
    });
  });
  byId("all-bars").hidden = !state.bars;
  byId("picked").textContent =
    heard()
      .tracks.filter(({ id }) => state.picked.includes(id))
      .map(labelOf)
      .join(", ") || "None";
}

function barsTyped() {
  const { firstBar, lastBar } = timelineOf(heard());
  const [from, to] = [first, last].map((input) =>
    clamp(Math.round(Number(input.value || input.placeholder)), firstBar, lastBar),
  );
  const blank = [first, last].filter((input) => !input.value);
  update({ bars: blank.length < 2 ? [from, Math.max(from, to)] : null });
  for (const input of blank) input.value = ""; // or else what is typed there next joins a number
}

function listSongs() {
  const list = byId("remix-songs");
  const ticked = new Set(tickedSongs());
  const others = [...state.library.projects, ...state.library.songs].filter(
    ({ name }) => name !== state.file,
  );
  const rows = others.map(({ name, ...about }) =>
    h(
      "label",
      { className: "check", title: name },
      h("span", {}, "title" in about ? String(about.title) : stem(name)),
      h("input", { type: "checkbox", value: name, checked: ticked.has(name) }),
    ),
  );
  list.replaceChildren(
    ...(rows.length ? rows : [h("p", { className: "hint" }, "Make or open another song first.")]),
  );
}

const tickedSongs = () =>
  [...byId("remix-songs").querySelectorAll("input")]
    .filter((box) => box.checked)
    .map((box) => box.value);

async function write() {
  wake();
  if (action === "sing") await whenWordsAreSet();
  if (job.running) return;
  const [asked, parts] = [action, ACTIONS[action][3]];
  const chosen = [parts.includes("bars") && state.bars, parts.includes("tracks") && state.picked];
  const scope = JSON.stringify([asked, ...chosen]);
  settleTakes(scope);
  const { song, opened } = state;
  const timeline = timelineOf(song);
  const bars = parts.includes("bars")
    ? state.bars?.map((bar) => clamp(bar, timeline.firstBar, timeline.lastBar))
    : undefined;
  const result = await job.run(asked === "sing" ? "Singing" : "Writing", {
    action: asked,
    options: form.values(),
    model: model.value,
    song: asked === "generate" ? null : song,
    tracks: parts.includes("tracks") ? pickedNumbers(song) : [],
    span: bars?.join("-"),
    inputs: parts.includes("songs") ? tickedSongs() : [],
    name: state.name,
  });
  if (!result) return;
  if (opened !== state.opened) {
    notify(
      result.file
        ? `Saved in the folder as ${result.file}`
        : "The takes were for the song that was open before, and are left out.",
    );
  } else if (result.file) await showVoice(result.file);
  else {
    const [from, to] = bars ?? [asked === "continue" ? timeline.lastBar + 1 : 0, timeline.lastBar];
    offerTakes(result.takes, {
      scope,
      base: song,
      span: [
        timeline.barStart(from),
        asked === "continue" ? Number.MAX_SAFE_INTEGER : timeline.barStart(to + 1),
      ],
      stops: Boolean(bars),
      name: { generate: "New song", remix: `${state.name} (remix)` }[asked],
      source: asked === "harmonize" ? "choir" : "band",
    });
  }
}

/** Write takes of a band for the open song. @param {Record<string, string>} options */
export function arrangeNow(options) {
  chooseAction("arrange");
  form.fill(options);
  update({ panel: "writer" });
  return write();
}

/** @param {string} name */
async function showVoice(name) {
  const src = await fileAddress(name);
  const voice = h("audio", { src, controls: true, autoplay: true, onplay: () => player.pause() });
  const download = name.replace(/^.*\//, "");
  job.element.replaceChildren(voice, h("a", { href: src, download }, `Download ${download}`));
}

export function startWriter() {
  const tabs = Object.entries(ACTIONS).map(([name, [label]]) =>
    button(label, () => {
      chooseAction(name);
      if (name === "remix") refreshLibrary().catch(complain);
    }),
  );
  byId("actions").append(...tabs);
  model.onchange = showOptions;
  first.onchange = last.onchange = barsTyped;
  byId("all-bars").onclick = () => update({ bars: null });
  onSubmit(byId("write-form"), write);
  watch(["song", "preview", "bars", "picked"], showScope);
  watch(["library"], () => chooseAction(action));
  watch(["opened"], () => job.running || job.say(""));
  watch(["library", "file"], listSongs);
  player.addEventListener(
    "change",
    () => player.playing && job.element.querySelector("audio")?.pause(),
  );
}
