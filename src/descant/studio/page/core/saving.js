/** Saving as the user goes. No edit is dropped, and none of another tab's is written over. */

/** @import { Song, Strip } from "./types.js" */

import { Refusal, call } from "./api.js";
import { byId, h, stem } from "./dom.js";
import { forPage, messageOf, notify } from "./notices.js";
import { state, stripOf, update, watch } from "./store.js";

const RETRY_MS = 1000;
const STASH = "descant-unsaved";

/** @typedef {{name: string, project?: string, revision?: string}} Place */
/** @typedef {{song: Song, mixer: Strip[]}} Content */

/** Every song with work that is not on disk yet, which includes one that has since been closed. */
const unsaved = /** @type {Set<Saver>} */ (new Set());

class Saver {
  /** @param {Place} place */
  constructor(place) {
    this.place = place;
    this.opened = state.opened;
    /** @type {Content | null} */
    this.pending = null;
  }

  save() {
    this.pending = { song: state.song, mixer: state.song.tracks.map(stripOf) };
    if (!unsaved.has(this)) this.drain();
  }

  async drain() {
    unsaved.add(this);
    this.show("Saving…");
    while (this.pending) {
      const content = this.pending;
      try {
        this.moved(await call("save", { ...this.place, ...content }));
        if (this.pending === content) this.pending = null;
      } catch (error) {
        if (error instanceof Refusal && error.status === 409) this.branch();
        else {
          this.show(`Not saved. ${forPage(messageOf(error))}`, true);
          await new Promise((resume) => setTimeout(resume, RETRY_MS));
        }
      }
    }
    unsaved.delete(this);
    this.show("Saved");
  }

  /** @param {{project: string, revision?: string}} saved */
  moved(saved) {
    this.place = { ...this.place, ...saved, name: stem(saved.project) };
    if (this.opened === state.opened) update({ name: this.place.name, file: saved.project });
  }

  /** Go on in a new project, and leave the old one to whoever changed it. */
  branch() {
    const { name, project = "" } = this.place;
    const href = `#${new URLSearchParams({ screen: "edit", song: project })}`;
    const text = `“${name}” was changed in another tab or program, so your edits here go into a copy.`;
    notify(text, "warning", h("a", { href }, "Open the other version"));
    this.place = { name: `${name} (copy)` };
  }

  /** @param {string} text */
  show(text, failed = false) {
    if (this.opened !== state.opened && !failed) return;
    byId("saved").textContent = failed ? "Not saved" : text;
    byId("trouble").textContent = failed ? text : "";
    byId("trouble").hidden = !failed;
  }
}

let saver = new Saver({ name: "" });

/** Save the song that was just opened at `place`: from its first edit on, or at once if it is `fresh`. */
export function saveAt(/** @type {Place} */ place, /** @type {boolean} */ fresh) {
  saver = new Saver(place);
  if (fresh) saver.save();
  else saver.show(place.project ? "Saved" : "Edits go into a new project");
}

/** @param {string} name */
export async function rename(name) {
  const mine = saver;
  while (unsaved.has(mine)) await new Promise((resume) => setTimeout(resume, 50));
  if (mine.place.project) {
    unsaved.add(mine); // holds back saves under the old name
    await call("rename", { project: mine.place.project, name })
      .then((saved) => mine.moved(saved))
      .finally(() => mine.drain());
  } else if (mine === saver) {
    mine.place = { name };
    mine.save();
  }
}

/** The work that this tab could not save before it was reloaded. @returns {(Place & Content)[]} */
export function takeStash() {
  const text = sessionStorage.getItem(STASH);
  sessionStorage.removeItem(STASH);
  return JSON.parse(text ?? "[]");
}

export function startSaving() {
  watch(["song", "mixer"], () => saver.opened === state.opened && saver.save());
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  addEventListener("pagehide", () => {
    const waiting = [...unsaved].filter((each) => each.pending);
    sessionStorage.setItem(
      STASH,
      JSON.stringify(waiting.map((e) => ({ ...e.place, ...e.pending }))),
    );
  });
}
