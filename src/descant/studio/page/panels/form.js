/** A form for the options that the library declares. */

/** @import { Field } from "../core/types.js" */

import { capital, h, offer, stem } from "../core/dom.js";
import { forPage } from "../core/notices.js";
import { state } from "../core/store.js";

/** The options that most people want; the others are folded away. */
const USUAL = new Set([
  "style",
  "mood",
  "energy",
  "like",
  "fit_tempo",
  "bars",
  "add",
  "voice",
  "count",
  "minutes",
  "population",
  "generations",
  "solo",
  "stems",
  "view",
  "tuning",
]);

/** What leaving a list at no choice is called. @type {Record<string, string>} */
const UNSET = { style: "Any", mood: "Any", like: "None" };

/** @param {string} kind */
export const kindName = (kind) => (kind === "hmm" ? "HMM" : capital(kind));

/** The models of these kinds, as choices. @param {string[]} kinds */
export const modelChoices = (kinds) =>
  state.library.models
    .filter(({ kind }) => kinds.includes(kind))
    .map(({ name, kind }) => [name, name === kind ? kindName(kind) : `${stem(name)} (${kind})`]);

/** @param {string} name */
export const modelNamed = (name) => state.library.models.find((model) => model.name === name);

/** A model's own styles, and the arranger's if that is `arranging` for it. @param {string} name */
export function stylesOf(name, arranging = modelNamed(name)?.kind === "band") {
  const own = name === "band" ? [] : (modelNamed(name)?.styles ?? []);
  return [
    ...new Set([...own, ...(arranging ? state.catalog.styles : []).map((each) => each.name)]),
  ];
}

/** @param {Field} field @param {string} kind @param {string[]} styles @returns {string[][] | null} */
function choicesOf(field, kind, styles) {
  const { songs, files } = state.library;
  if (field.name === "style") return styles.map((style) => [style, capital(style)]);
  if (field.name === "model") return modelChoices(Object.keys(state.catalog.forms.generate));
  if (field.file === "model") return modelChoices([field.name === "critic" ? "critic" : kind]);
  if (field.file === "song") return songs.map(({ name }) => [name]);
  if (field.file)
    return files
      .filter(({ name }) =>
        `${field.file}`.split(" ").some((suffix) => name.toLowerCase().endsWith(suffix)),
      )
      .map((f) => [f.name]);
  return field.choices.length ? field.choices.map((choice) => [choice, capital(choice)]) : null;
}

/** @param {Field} field @param {string[][] | null} choices @returns {HTMLInputElement | HTMLSelectElement} */
function control(field, choices) {
  const { name, type, low, high } = field;
  if (choices) {
    const select = h("select", { name });
    const unset = field.default === null ? [["", UNSET[field.name] ?? "Default"]] : [];
    offer(select, [...unset, ...choices]);
    select.value = String(field.default ?? "");
    return select;
  }
  if (type === "bool")
    return h("input", { name, type: "checkbox", checked: field.default === true });
  const placeholder = String(
    field.default ?? field.text.match(/"([^"]+)"/)?.[1].replace(/^/, "e.g. ") ?? "Auto",
  );
  if (type === "str")
    return h("input", { name, placeholder, autocomplete: "off", spellcheck: false });
  const range = {
    min: String(low ?? ""),
    max: String(high ?? ""),
    step: type === "int" ? "1" : "any",
  };
  return h("input", { name, type: "number", placeholder, ...range });
}

export class Form {
  /** @type {[Field, HTMLInputElement | HTMLSelectElement][]} */
  controls = [];

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.addEventListener(
      "invalid",
      (e) => /** @type {Element} */ (e.target).closest("details")?.setAttribute("open", ""),
      true,
    );
  }

  /** Show `fields`. What was typed stays where an option of that name does. A `flat` form folds none away. @param {Field[]} fields */
  show(fields, kind = "", styles = /** @type {string[]} */ ([]), flat = false) {
    const typed = this.values(false);
    const open = this.element.querySelector("details")?.open;
    this.controls = fields.map((field) => [field, control(field, choicesOf(field, kind, styles))]);
    const [usual, more] = [h("div", { className: "fields" }), h("div", { className: "fields" })];
    for (const [field, input] of this.controls) {
      const was = typed[field.name];
      if (typeof was === "boolean") Object.assign(input, { checked: was });
      else if (
        was !== undefined &&
        (!("options" in input) || [...input.options].some((o) => o.value === was))
      ) {
        input.value = String(was);
      }
      const words = field.name === "count" && field.text.includes("takes") ? "takes" : field.name;
      const className =
        field.type === "bool"
          ? "check"
          : input.type === "text" && !/key|meter/.test(words)
            ? "wide"
            : "";
      const title = forPage(field.text.replace(/; `inspect.*/, "."));
      input.setAttribute("aria-description", title);
      const label = h(
        "label",
        { title, className },
        h("span", {}, capital(words.replaceAll("_", " ").trim())),
        input,
      );
      (flat || USUAL.has(field.name) || fields.length < 5 ? usual : more).append(label);
    }
    const folded = more.children.length
      ? [h("details", { open }, h("summary", {}, "More options"), more)]
      : [];
    this.element.replaceChildren(usual, ...folded);
  }

  /** Fill in these options. @param {Record<string, string>} values */
  fill(values) {
    for (const [{ name }, input] of this.controls) input.value = values[name] ?? input.value;
  }

  /** What the user filled in, and what the form's defaults say. */
  values(defaults = true) {
    /** @type {Record<string, string | number | boolean>} */
    const values = {};
    for (const [field, input] of this.controls) {
      const text = input.value.trim();
      const value =
        field.type === "bool" && "checked" in input
          ? input.checked
          : field.type === "str" || !text
            ? text
            : Number(text);
      if (value !== "" && value !== field.default) values[field.name] = value;
      else if (defaults && field.name === "count" && field.default !== null)
        values.count = field.default;
    }
    return values;
  }
}
