/** The roll's colours, which the style sheet sets for each theme. */

const HUES = [258, 172, 28, 330, 205, 92, 48, 292, 4, 142];
const NAMES = /** @type {const} */ ([
  "roll",
  "row",
  "beat",
  "bar",
  "panel",
  "line",
  "text",
  "soft",
  "accent",
  "tint",
  "danger",
  "caution",
  "white-key",
  "black-key",
]);

export const colors =
  /** @type {Record<(typeof NAMES)[number], string> & {font: string, dark: boolean}} */ ({});

export function readColors() {
  const style = getComputedStyle(document.documentElement);
  for (const name of NAMES) colors[name] = style.getPropertyValue(`--${name}`);
  colors.font = style.fontFamily;
  colors.dark = style.colorScheme === "dark";
}

/** @param {number} id A track's. */
export const hueOf = (id) => HUES[id % HUES.length];

/** @param {number} id @param {"note" | "selected" | "ghost" | "silent"} role */
export function trackColor(id, role) {
  const shades = colors.dark
    ? { note: "78% 66%", selected: "100% 90%", ghost: "36% 38%", silent: "8% 22%" }
    : { note: "66% 48%", selected: "75% 24%", ghost: "48% 70%", silent: "10% 90%" };
  return `hsl(${hueOf(id)} ${shades[role]})`;
}
