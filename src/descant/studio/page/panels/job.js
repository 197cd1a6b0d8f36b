/** The progress of a task, with its cancel button, and what went wrong if something did. */

/** @import { Status } from "../core/types.js" */

import { call, follow, isUnreachable } from "../core/api.js";
import { button, capital, h } from "../core/dom.js";
import { clearErrors, complain, messageOf, warn } from "../core/notices.js";

export class Job {
  /** @param {HTMLElement} element @param {HTMLElement[]} starters Buttons that wait while it runs. */
  constructor(element, ...starters) {
    this.element = element;
    this.starters = starters;
    this.running = false;
  }

  /** Resolves to the result, or to nothing after a failure or a cancel. @param {string} words @param {object} order */
  run(words, order) {
    return this.running ? Promise.resolve() : this.watch(words, call("tasks", order));
  }

  /** @param {string} words @param {Promise<Status>} started @returns {Promise<any>} */
  async watch(words, started) {
    const [text, bar] = [h("span", {}, `${words}…`), h("progress", { ariaLabel: words })];
    const cancel = button("Cancel", () => {
      cancel.disabled = true;
      started.then(({ id }) => call(`tasks/${id}/cancel`, {})).catch(complain);
    });
    this.#busy(true);
    this.element.replaceChildren(
      h("div", { className: "progress" }, h("div", {}, text, bar), cancel),
    );
    try {
      const status = await follow(await started, ({ step, share }) => {
        if (share) bar.value = share;
        else bar.removeAttribute("value");
        if (step) text.textContent = `${capital(step)}…`;
      });
      if (status.error) throw new Error(status.error);
      this.say(status.state === "cancelled" ? "Cancelled." : "");
      clearErrors();
      warn(status.warning);
      return status.result;
    } catch (error) {
      this.say(messageOf(error), isUnreachable(error) ? "problem unreachable" : "problem");
      return undefined;
    } finally {
      this.#busy(false);
    }
  }

  /** @param {string} text */
  say(text, className = "hint") {
    const role = className.startsWith("problem") ? "alert" : "status";
    this.element.replaceChildren(...(text ? [h("p", { className, role }, capital(text))] : []));
  }

  /** @param {boolean} running */
  #busy(running) {
    this.running = running;
    for (const starter of this.starters) starter.ariaBusy = String(running);
  }
}

/** Say in `note` how to install `extra` if it is missing, and hold back `starter`. */
export function needs(
  /** @type {string | false} */ missing,
  /** @type {HTMLElement} */ note,
  /** @type {HTMLElement} */ starter,
) {
  note.textContent = missing ? capital(missing) : "";
  note.hidden = !missing;
  starter.toggleAttribute("disabled", Boolean(missing));
}

/** @param {HTMLElement} form @param {() => Promise<unknown>} action */
export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action().catch(complain);
  };
}
