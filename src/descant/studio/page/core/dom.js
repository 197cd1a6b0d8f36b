/** Building elements. Whatever is passed as a child becomes text, never markup. */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string | null | false | undefined)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

export const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
export const dialogById = (/** @type {string} */ id) => /** @type {HTMLDialogElement} */ (byId(id));

/** @param {string} name One of the symbols in index.html. */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.ariaHidden = "true";
  const use = svg.appendChild(document.createElementNS(svg.namespaceURI, "use"));
  use.setAttribute("href", `#icon-${name}`);
  return svg;
}

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, className = "") =>
  h("button", { type: "button", className, onclick }, label);

/** @param {string} name @param {string} label @param {() => void} onclick */
export const iconButton = (name, label, onclick) =>
  h(
    "button",
    { type: "button", className: "icon", title: label, ariaLabel: label, onclick },
    icon(name),
  );

/** @param {HTMLElement} element @param {boolean} on */
export function press(element, on) {
  element.ariaPressed = String(on);
}

/**
 * Give `select` these pairs of value and text, and keep its choice if that is still among them.
 * @param {HTMLElement} select @param {string[][]} choices
 */
export function offer(select, choices) {
  const list = /** @type {HTMLSelectElement} */ (select);
  const chosen = list.value;
  list.replaceChildren(...choices.map(([value, text]) => h("option", { value }, text ?? value)));
  if (choices.some(([value]) => value === chosen)) list.value = chosen;
}

/**
 * Ask in a dialog, with a button for each of `choices` and one to cancel.
 * @param {string} question @param {Node[]} content @param {string[]} choices
 * @returns {Promise<string>} The choice, or "".
 */
export function ask(question, content, choices) {
  const buttons = choices.map((value, index) =>
    h("button", { value, className: index ? "" : "primary" }, value),
  );
  const cancel = h("button", { formNoValidate: true }, "Cancel");
  const form = h(
    "form",
    { method: "dialog", className: "stack" },
    h("h1", {}, question),
    ...content,
  );
  form.append(h("div", { className: "buttons" }, ...buttons, cancel));
  const dialog = document.body.appendChild(h("dialog", { ariaLabel: question }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/**
 * Have `input` `apply` its text on Enter, or when it is left after typing. Escape changes nothing.
 * @param {HTMLInputElement} input @param {() => string} current @param {(text: string) => unknown} apply
 * @returns {() => void} Shows the `current` value, unless the user is typing another.
 */
export function entry(input, current, apply) {
  let typed = false;
  const show = () => void (typed || (input.value = current()));
  const finish = (/** @type {boolean} */ accepted) => {
    typed = false;
    const applying = accepted && input.reportValidity() && apply(input.value.trim());
    Promise.resolve(applying).then(show);
  };
  input.oninput = () => (typed = true);
  input.onblur = () => typed && finish(true);
  input.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    finish(event.key === "Enter");
    input.blur();
    if (!input.closest("dialog")) byId("roll").focus();
  };
  return show;
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A date and time, from seconds since 1970. @param {number} seconds */
export const when = (seconds) => DATES.format(seconds * 1000);

/** With a capital letter, unless it begins with a file's name. @param {string} text */
export const capital = (text) =>
  /^\S*[./]\w/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);

/** A file's name without its folder and extension. @param {string} name */
export const stem = (name) => name.replace(/^.*\//, "").replace(/\.[^.]*$/, "");
