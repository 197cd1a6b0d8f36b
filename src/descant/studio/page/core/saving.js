/** Saving as the user goes. No edit is dropped, and none of another tab's is written over. */

/** @import { Content, Place } from "./types.js" */

import { Refusal, call } from "./api.js";
import { h } from "./dom.js";
import { messageOf, notify } from "./notices.js";
import * as stash from "./stash.js";
import { state, stripOf, update, watch } from "./store.js";

const RETRY_MS = 1000;
/** The head start that the sound of an edit gets, since the server works on one thing at a time. */
const SOUND_FIRST_MS = 150;

/** Every song with work that is not on disk yet, which includes one that has since been closed. */
const unsaved = /** @type {Set<Saver>} */ (new Set());
/** Tells the other tabs that the server is there, since a hidden tab's timers can sleep for a minute. */
const tabs = new BroadcastChannel("descant");

const retryTime = () =>
  new Promise((resume) => {
    const done = () => resume(tabs.removeEventListener("message", done));
    tabs.addEventListener("message", done);
    setTimeout(done, RETRY_MS);
  });

/** Brings one song's latest state to its project file, and keeps it in the stash until then. */
export class Saver {
  /** @type {Content | null} */
  pending = null;
  /** The name that the user has asked for, until the file has it. */
  wanted = "";
  failure = "";
  /** Resolves when all is saved, and when the latest try has ended either way. */
  saved = Promise.resolve();
  tried = Promise.resolve();
  #stashing = Promise.resolve();
  /** @type {Content | null} */
  #stashed = null;
  /** @type {Promise<(() => void) | null> | null} */
  #claim = null;

  /** @param {Place} place @param {string} file What was opened, which need not be a project. */
  constructor(place, file = "", id = /** @type {string} */ (crypto.randomUUID())) {
    this.place = place;
    this.file = file;
    this.id = id;
  }

  /** @param {Content} content */
  save(content) {
    this.pending = content;
    this.#stash();
    if (!unsaved.has(this)) this.saved = this.#drain();
  }

  /** Go on with what a closed tab left. @param {Content} content @param {() => void} release */
  resume(content, release) {
    this.#claim = Promise.resolve(release);
    this.save(content);
  }

  async #drain() {
    unsaved.add(this);
    while (this.pending) {
      showSaving();
      if (this === saver) await new Promise((resume) => setTimeout(resume, SOUND_FIRST_MS));
      await (this.tried = this.#send(this.pending));
      showSaving();
      if (this.failure) await retryTime();
    }
    unsaved.delete(this);
    this.#stash();
    showSaving();
  }

  /** @param {Content} content */
  async #send(content) {
    try {
      this.#moved(await call("save", { ...this.place, ...content }));
      const { wanted } = this;
      if (wanted)
        this.#moved(await call("rename", { project: this.place.project, name: wanted }), wanted);
      if (this.pending === content) this.pending = null;
      this.failure = "";
    } catch (error) {
      const conflict = error instanceof Refusal && error.status === 409;
      if (conflict) this.#branch(error.message);
      await this.#stashing; // whoever reads that it is not saved may reload at once
      this.failure = conflict ? "" : messageOf(error);
    }
  }

  /** @param {Place} saved @param {string} [granted] */
  #moved(saved, granted) {
    if (this.wanted === granted) this.wanted = "";
    this.place = { ...this.place, ...saved };
    this.file = saved.project ?? "";
    this.#stashed = null; // it names an earlier revision
    queueMicrotask(() => this.#stash());
    if (this === saver) update({ name: this.wanted || saved.name, file: this.file });
  }

  /** Go on in a new project, and leave the old one to whoever changed it. @param {string} cause */
  #branch(cause) {
    const { name, project = "" } = this.place;
    const href = `#${new URLSearchParams({ screen: "edit", song: project })}`;
    const other = cause.includes("changed")
      ? h("a", { href }, "Open the other version")
      : undefined;
    notify(`“${name}” ${cause}, so your edits here go into a copy.`, "warning", other);
    this.place = { name: `${name} (copy)` };
  }

  /** Bring the stash up to date, one write at a time. */
  #stash() {
    const write = async () => {
      const { id, file, place, pending } = this;
      if (pending) {
        if (pending === this.#stashed) return;
        this.#stashed = pending;
        await (this.#claim ??= stash.claim(id));
        await stash.put({ id, folder: state.catalog.folder, file, place }, pending);
      } else if (this.#claim) {
        await stash.remove(id);
        (await this.#claim)?.();
        this.#claim = null;
      }
    };
    this.#stashing = this.#stashing.then(write).catch((error) => {
      const text = `The browser cannot keep a copy of your edits (${messageOf(error)}).`;
      if (this.failure) notify(`${text} Leave this tab open until they are saved.`, "warning");
    });
  }
}

let saver = new Saver({ name: "" });
let savedFor = 0;

function showSaving() {
  const failed = [...unsaved].find((each) => each.failure);
  const idle = saver.place.project ? "Saved" : "Edits go into a new project";
  update({
    saving: saver.failure ? "Not saved" : unsaved.has(saver) ? "Saving…" : idle,
    saveFailure: failed?.failure ?? "",
  });
}

const saveOpenSong = () => saver.save({ song: state.song, mixer: state.song.tracks.map(stripOf) });

/** Have `chosen` save the song that was just opened: from its first edit on, or at once if it is `fresh`. */
export function saveWith(/** @type {Saver} */ chosen, /** @type {boolean} */ fresh) {
  [saver, savedFor] = [chosen, state.opened];
  if (fresh) saveOpenSong();
  showSaving();
}

/** Resolves when the open song is on disk. */
export const whenSaved = () => saver.saved;

/** The saver that has edits of `file` which are not on disk yet. @param {string} file */
export const waitingFor = (file) => [...unsaved].find((each) => each.pending && each.file === file);

/** Give the open song and its project this title. @param {string} title */
export function rename(title) {
  if (saver.place.project || saver.pending) saver.wanted = title;
  else saver.place = { name: title };
  const { song, preview } = state;
  update({ name: title, song: { ...song, title }, preview: preview && { ...preview, title } });
}

/** Save the edits that closed or reloaded tabs have left. Returns their savers. */
export async function recover() {
  const own = [saver, ...unsaved].map(({ id }) => id);
  const left = (await stash.ids().catch(() => [])).filter((id) => !own.includes(id));
  if (left.length) tabs.postMessage("retry");
  const found = await Promise.all(left.map(takeOver));
  return found.flatMap((each) => (each ? [each] : []));
}

/** @param {string} id */
async function takeOver(id) {
  const release = await stash.claim(id);
  const entry = release && (await stash.get(id));
  if (!entry || entry.folder !== state.catalog.folder) {
    release?.();
    if (entry) {
      const text = `Unsaved edits of “${entry.place.name}” belong in another folder.`;
      notify(`${text} To save them, start the studio in ${entry.folder}`, "warning");
    }
    return null;
  }
  const heir = new Saver(entry.place, entry.file, id);
  heir.resume(JSON.parse(entry.content), release);
  await heir.tried;
  notify(`Unsaved edits of “${entry.place.name}” were recovered.`);
  return { before: entry.file, saver: heir };
}

export function startSaving() {
  watch(["song", "mixer"], () => savedFor === state.opened && state.hasSong && saveOpenSong());
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
}
