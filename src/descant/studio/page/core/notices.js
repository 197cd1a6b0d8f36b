/** Messages in the corner of the page. A warning stays until it is dismissed, and an error until something works. */

import { button, byId, capital, h, iconButton } from "./dom.js";

const SHOWN_MS = 6000;
const OFFER_MS = 30_000; // for one with a button
const MOST = 4;

/** The library words its help for the command line, where an option has two dashes. */
export const forPage = (/** @type {string} */ text) =>
  capital(text.replace(/(?<![\w-])--([a-z][a-z-]*)/g, (_, name) => `“${capital(name)}”`));

/** @param {string} text @param {"info" | "warning" | "error"} kind @param {HTMLElement} [extra] */
export function notify(text, kind = "info", extra) {
  if (kind !== "warning") clearErrors();
  const list = byId("notices");
  const words = h("p", {}, capital(text));
  const notice = h("div", {
    className: `notice ${kind}`,
    role: kind === "error" ? "alert" : "status",
  });
  notice.append(
    h("div", {}, words, extra),
    iconButton("close", "Dismiss", () => notice.remove()),
  );
  for (const old of [...list.children]) {
    if (old.querySelector("p")?.textContent === words.textContent) old.remove();
  }
  list.append(notice);
  if (list.children.length > MOST) list.firstElementChild?.remove();
  if (kind === "info") setTimeout(() => notice.remove(), extra ? OFFER_MS : SHOWN_MS);
  return notice;
}

export function clearErrors() {
  for (const notice of byId("notices").querySelectorAll(".error")) notice.remove();
}

/** A notice with a button, which it goes with. @param {string} text @param {string} label @param {() => Promise<unknown>} action */
export function propose(text, label, action) {
  const go = button(label, () => {
    notice.remove();
    action().catch(complain);
  });
  const notice = notify(text, "info", go);
}

/** @param {string[]} [warnings] */
export function warn(warnings = []) {
  const more = warnings.length > 2 ? [`(${warnings.length - 2} more warnings)`] : [];
  if (warnings.length) notify([...warnings.slice(0, 2).map(capital), ...more].join(" "), "warning");
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export function complain(error) {
  notify(messageOf(error), "error");
}
