// The lists from which a file's scan and columns are picked.

import { byId, make } from "./dom.js";

/** @import { Call, Column, Inspection } from "./types.js" */

/** Each option, its label, and the entries that come before the file's own columns. */
const ROLES = /** @type {const} */ ([
  [
    "x_column",
    "x",
    [
      ["", "automatic"],
      ["none", "the row number"],
    ],
  ],
  ["y_column", "y", [["", "automatic"]]],
  [
    "sigma_column",
    "Error of y",
    [
      ["", "automatic"],
      ["none", "none"],
    ],
  ],
  ["exposure_column", "Exposure", [["", "none"]]],
]);

/** @param {string} name @param {string} label @param {(readonly string[])[]} entries Each a value and its text. */
function list(name, label, entries) {
  const select = make("select", { name }, ...entries.map(([value, text]) => make("option", { value }, text)));
  return make("label", {}, `${label} `, select);
}

/** A column with no label is known by its values. */
function describe(/** @type {Column} */ { number, label, min, max }) {
  const values = [min, max].map((end) => Number(end?.toPrecision(4))).join(" to ");
  return `${number}: ${label ?? (min === null ? "no numbers" : values)}`;
}

/** The values of a form that are not empty. @returns {Call["options"]} */
export function filledIn(/** @type {string} */ id) {
  const entries = [...new FormData(byId(id, HTMLFormElement))];
  return entries.filter(([, value]) => value !== "").map(([name, value]) => [name, String(value)]);
}

/** Offers what a file holds. With nothing, hides the lists. */
export function offer(/** @type {Inspection | undefined} */ inspection) {
  byId("choices").hidden = !inspection;
  byId("choice-lists").replaceChildren();
  if (!inspection?.scans.length) return;
  const { scans } = inspection;
  const columnLists = make("div", { className: "row" });
  const showColumns = (/** @type {number} */ scan) => {
    const columns = scans[scan].columns.map((column) => [String(column.number), describe(column)]);
    columnLists.replaceChildren(...ROLES.map(([name, label, first]) => list(name, label, [...first, ...columns])));
    byId("as-repeats").hidden = columns.length < 3;
  };
  const first = Math.max(
    scans.findIndex((scan) => scan.scan === inspection.source?.scan),
    0,
  );
  if (scans.length > 1) {
    const entries = scans.map(({ scan, title, points }) => [
      scan,
      `${scan}${title ? `: ${title}` : ""} (${points} rows)`,
    ]);
    const label = list("scan", "Scan", entries);
    const select = /** @type {HTMLSelectElement} */ (label.control);
    select.selectedIndex = first;
    select.onchange = () => showColumns(select.selectedIndex);
    byId("choice-lists").append(label);
  }
  byId("choice-lists").append(columnLists);
  showColumns(first);
}
