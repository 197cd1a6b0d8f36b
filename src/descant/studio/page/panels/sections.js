/** The section editor: a section's name, length and place. */

import { byId, entry, inputById } from "../core/dom.js";
import { heard, state } from "../core/store.js";
import * as edit from "../roll/sections.js";
import { closePopover, startPopover } from "./popover.js";

const index = () =>
  edit.sectionsOf(heard()).findLastIndex(({ start }) => start <= (state.editing?.tick ?? 0));
const section = () => edit.sectionsOf(heard())[Math.max(index(), 0)];

export function startSections() {
  const [name, bars] = ["section-name", "section-bars"].map(inputById);
  const showName = entry(
    name,
    () => section().name,
    (text) => text !== section().name && edit.nameSection(section().start, text),
  );
  const showBars = entry(
    bars,
    () => String(section().bars),
    (text) => text && Number(text) !== section().bars && edit.resizeSection(index(), Number(text)),
  );
  startPopover("section", () => {
    const count = edit.sectionsOf(heard()).length;
    showName();
    showBars();
    byId("section-earlier").toggleAttribute("disabled", index() === 0);
    byId("section-later").toggleAttribute("disabled", index() === count - 1);
    byId("section-remove").toggleAttribute("disabled", count < 2);
  });
  for (const field of [name, bars]) {
    field.addEventListener(
      "keydown",
      ({ key }) => ["Enter", "Escape"].includes(key) && closePopover(),
    );
  }
  byId("section-copy").onclick = () => edit.copySection(index());
  byId("section-add").onclick = () => edit.addSection(index() + 1);
  byId("section-earlier").onclick = () => edit.moveSection(index(), index() - 1);
  byId("section-later").onclick = () => edit.moveSection(index(), index() + 1);
  byId("section-remove").onclick = () => edit.removeSection(index());
  byId("mark-section").onclick = edit.markSection;
}
