/** The song while something is being dragged or recorded. It becomes one step of undo. */

/** @import { Edited } from "../core/notes.js" */

import { commit, heard, state, update } from "../core/store.js";

/** What was selected before the draft, which undo and Escape bring back. */
let selectionBefore = state.selection;

/** @param {Edited} edited */
export function showDraft({ song, selection }) {
  if (!state.draft) selectionBefore = state.selection;
  update({ draft: song, selection });
}

export function finishDraft() {
  const { draft, selection } = state;
  if (!draft || draft === heard()) return abandonDraft();
  update({ selection: selectionBefore });
  return commit({ song: draft, selection });
}

export function abandonDraft() {
  if (state.draft) update({ draft: null, selection: selectionBefore });
}
