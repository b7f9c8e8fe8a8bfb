// A reply in plain words and tables.

import { button, make, table } from "./dom.js";

/** @import { Denoised, Estimate, Mark, Numbers, Repeats, Reply, Source } from "./types.js" */

/** @type {Record<string, string>} */
const REASONS = {
  masked: "masked",
  missing: "a value is missing",
  no_uncertainty: "the error is 0 or less",
  no_exposure: "no counting time",
  padding: "the unfilled end of a running scan",
  empty_bin: "empty bins",
  spike: "spikes",
};
const ESTIMATES = /** @type {const} */ (["position", "height", "fwhm", "area", "width", "value"]);
const LISTED_LINES = 500;
/** Rows from which a median is taken. */
const SAMPLE = 2000;

/** @param {number} value */
const rounded = (value, digits = 2) => String(Number(value.toPrecision(digits)));
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** To two digits of its sd. */
function withError(/** @type {Estimate | null | undefined} */ estimate) {
  if (!estimate) return estimate === null ? "unknown" : "";
  const { mean, sd } = estimate;
  if (!(sd > 0)) return rounded(mean, 6);
  const place = Math.floor(Math.log10(sd)) - 1;
  const power = place < -9 || place > 5 ? Math.floor(Math.log10(Math.max(Math.abs(mean), sd))) : 0;
  const text = [mean, sd]
    .map((value) => (value / 10 ** power).toFixed(Math.min(Math.max(power - place, 0), 15)))
    .join(" ± ");
  return power === 0 ? text : `(${text})e${power}`;
}

/** @param {number} rows @param {(row: number) => number} valueAt */
function typical(rows, valueAt) {
  const count = Math.min(rows, SAMPLE);
  const values = Float64Array.from({ length: count }, (_, index) => valueAt(Math.floor((index * rows) / count)));
  const sorted = values.filter(Number.isFinite).sort();
  return sorted.at(sorted.length >> 1) ?? NaN;
}

function noise(/** @type {Denoised} */ { noise: { model, scale, correlation }, noise_sd: sd, data }) {
  const size = rounded(typical(sd.length, (row) => sd[row]));
  const kind =
    model !== "gaussian"
      ? "that of counting (Poisson)"
      : `Gaussian, ${data.sigma ? "from the scan's errors" : "estimated from the scatter"}`;
  const rescaled =
    (model !== "gaussian" || data.sigma) && Math.abs(scale - 1) > 0.02 ? `, times ${rounded(scale, 3)}` : "";
  const shared =
    correlation.length > 0 ? `share it, with a correlation of ${rounded(correlation[0])}` : "are independent";
  return `The noise is ${kind}${rescaled}, and typically ±${size}. Neighbouring rows ${shared}.`;
}

function gain(/** @type {Denoised} */ { noise_sd: noiseSd, sd, diagnostics }) {
  const factor = typical(sd.length, (row) => noiseSd[row] / sd[row]);
  const sharper =
    factor > 1.1
      ? `The curve is typically ${rounded(factor)} times as precise as a single point.`
      : "The curve is little more precise than the points themselves.";
  const chi2 = diagnostics.reduced_chi2;
  return chi2 === null
    ? sharper
    : `${sharper} Its reduced χ² is ${chi2.toFixed(2)}; near 1, the residuals are as large as the noise.`;
}

/** @param {Reply["excluded"]} excluded @param {Numbers} x */
function leftOut(excluded, x) {
  const sentences = Object.entries(excluded).map(([reason, rows]) => {
    const ends = [...new Set([x[rows[0]], x[rows[rows.length - 1]]])]
      .filter(Number.isFinite)
      .map((end) => rounded(end, 6));
    const where =
      ends.length > 1 ? `, between x = ${ends.join(" and ")}` : ends.map((end) => `, at x = ${end}`).join("");
    return `${counted(rows.length, "row")} left out (${REASONS[reason] ?? reason})${where}.`;
  });
  return sentences.length > 0 ? sentences : ["No rows were left out."];
}

/** @param {Source | undefined} source @param {number} rows */
function read(source, rows) {
  if (!source) return `The scan has ${counted(rows, "row")}.`;
  const roles = Object.entries({
    scan: source.scan === "1" ? null : source.scan,
    x: source.x_column,
    y: source.y_column,
    errors: source.sigma_column,
    exposure: source.exposure_column,
  });
  const chosen = roles.filter(([, name]) => name).map(([role, name]) => `${role} “${name}”`);
  return `Read ${counted(rows, "row")} (${source.format}): ${chosen.join(", ")}.`;
}

/** @param {string} heading @param {Node[]} contents */
function card(heading, ...contents) {
  return make("section", { className: "card", ariaLabel: heading }, make("h3", {}, heading), ...contents);
}

function warnings(/** @type {Reply["warnings"]} */ all) {
  return all.map(({ message }) => make("p", { className: "warning" }, message));
}

/** @param {NonNullable<Denoised["measurements"]>} results @param {Mark[]} marks */
function measurements(results, marks) {
  const names = ESTIMATES.filter((name) => results.some((result) => result[name]));
  const rows = results.map((result, index) => {
    const { kind, range } = marks[index];
    const found = result.found !== false;
    const label = result.overlapped ? `${kind}, overlapped by a neighbour` : kind;
    return [
      found ? label : `no ${kind} found`,
      range.join(" to "),
      ...names.map((name) => (found ? withError(result[name]) : "")),
    ];
  });
  return table(["kind", "window", ...names], rows);
}

function lines(/** @type {Denoised} */ { lines: all = [], line_shape: shape }) {
  const twins = shape?.twin ? ", each with a Kα₂ twin that counts only toward its area" : "";
  const cut = all.length > LISTED_LINES ? ` The first ${LISTED_LINES} are listed, and the download has them all.` : "";
  const rows = all
    .slice(0, LISTED_LINES)
    .map((line) => [line.position, line.height, line.fwhm, line.area].map(withError));
  const count = make("p", { className: "quiet" }, `${counted(all.length, "line")}${twins}.${cut}`);
  return all.length > 0 ? [count, table(["position", "height", "fwhm", "area"], rows)] : [count];
}

/**
 * @param {Denoised} reply
 * @param {Mark[]} measured What each of its measurements was asked to be.
 * @param {(what: "measurements" | "lines") => unknown} download
 */
export function ofDenoised(reply, measured, download) {
  const sentences = [
    noise(reply),
    gain(reply),
    ...leftOut(reply.excluded, reply.x),
    read(reply.source, reply.x.length),
  ];
  const save = (/** @type {"measurements" | "lines"} */ what) => button(`Download the ${what}`, () => download(what));
  return [
    ...warnings(reply.warnings),
    ...(reply.measurements?.length
      ? [card("Measurements (± 1 sd)", measurements(reply.measurements, measured), save("measurements"))]
      : []),
    card("What was found", make("ul", {}, ...sentences.map((sentence) => make("li", {}, sentence)))),
    ...(reply.lines ? [card("Lines (± 1 sd)", ...lines(reply), save("lines"))] : []),
  ];
}

/** @param {Repeats} reply @param {File[]} files */
export function ofRepeats(reply, files) {
  const rows = reply.scans.map(({ mean_rank: rank, scale, scale_sd: sd, outlier, source }, index) => [
    String(index),
    files.length > 1 ? files[index].name : (source?.y_column ?? ""),
    withError({ mean: scale, sd }),
    rank?.toFixed(2) ?? "",
    outlier ? "stands apart" : "",
  ]);
  const heading = reply.exchangeable ? "The scans differ by noise alone" : "The scans differ by more than noise";
  return [
    // The summary says all that this one does.
    ...warnings(reply.warnings.filter(({ code }) => code !== "scans_differ")),
    card(
      heading,
      make("p", {}, reply.summary),
      table(["scan", "from", "scale", "mean rank (1 is highest)", "outlier"], rows),
    ),
  ];
}
