// What Plotly is given to draw, for one view of a denoised scan.

import { Strips, extent, valueAt, widened } from "./thin.js";

/** @import { Curve, Denoised, Measurement, Numbers, Range, View } from "./types.js" */
/** @typedef {Partial<Plotly.ScatterData>} Trace */

export const COLOURS = { data: "#6b6b6b", mean: "#0072b2", leftOut: "#e69f00", lines: "#009e73", measured: "#d55e00" };
/** How far a band may stretch the axis, as a share of the data's range. Beyond the data it grows without bound. */
const STRETCH = 0.3;

/** Plotly reads tags and entities in every label. */
export function plain(/** @type {unknown} */ text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export class Traces {
  /** @param {Denoised} reply @param {number} level */
  constructor(reply, level) {
    const { y, exposure } = reply.data;
    this.reply = reply;
    this.level = level;
    /** The data per unit exposure, with NaN in the rows left out; and the reverse, with −∞ for a missing value. */
    this.used = exposure ? y.map((value, row) => value / exposure[row]) : y.slice();
    this.leftOut = new Float64Array(y.length).fill(NaN);
    for (const rows of Object.values(reply.excluded)) {
      for (const row of rows) {
        this.leftOut[row] = Number.isNaN(this.used[row]) ? -Infinity : this.used[row];
        this.used[row] = NaN;
      }
    }
  }

  /**
   * The traces, the ranges that hold the signal and the length scale, and the rows at which the curve is drawn.
   * @param {View} view
   * @param {number} pixels The plot's width.
   */
  of(view, pixels) {
    const { reply } = this;
    const strips = new Strips(reply.x, view.x, view.logX, Math.ceil(pixels));
    const [data, rows] = [strips.points(this.used), strips.lineRows(reply.mean)];
    const inView = (/** @type {Numbers} */ values) => strips.points(values).y;
    const firm = [data.y, inView(reply.mean), reply.background ? inView(reply.background.mean) : []];
    const y = view.y ?? fit(firm, [inView(reply.lower), inView(reply.upper)], view.logY);
    const floor = valueAt(y, view.logY, -1);
    /** @type {Trace[]} */
    const traces = [
      { ...data, ...dots(strips), name: "data" },
      ...curve(
        strips,
        reply,
        { name: "mean", band: `${Math.round(100 * this.level)}% band`, colour: COLOURS.mean },
        floor,
      ),
      ...this.#parts(strips, y, view.logY, floor),
      ...measured(reply.measurements ?? []),
      ...this.#crosses(strips, y, view.logY),
      { ...strips.points(reply.residuals), ...dots(strips), name: "residual", yaxis: "y2", showlegend: false },
      { ...line(strips, reply.length_scale, COLOURS.mean), name: "length scale", yaxis: "y3", showlegend: false },
    ];
    return { traces, y, rows, lengths: fit([inView(reply.length_scale)], [], true) };
  }

  /** Rows left out. Those beyond the axis are drawn at its edge. @param {Strips} strips @param {Range} range @param {boolean} log @returns {Trace[]} */
  #crosses(strips, range, log) {
    const { x, y } = strips.points(this.leftOut);
    const [low, high] = [valueAt(range, log, 0.015), valueAt(range, log, 0.985)];
    const marker = { color: COLOURS.leftOut, symbol: "x", size: x.length > 200 ? 4 : 7 };
    const pinned = y.map((value) => Math.min(Math.max(value, low), high));
    return x.length > 0 ? [{ x, y: pinned, mode: "markers", marker, name: "left out", hoverinfo: "x+name" }] : [];
  }

  /** The background, and a tick under each line. @param {Strips} strips @param {Range} range @param {boolean} log @param {number} floor @returns {Trace[]} */
  #parts(strips, range, log, floor) {
    const { background, lines } = this.reply;
    if (!background || !lines) return [];
    const x = lines.map((one) => one.position.mean);
    const marker = { color: COLOURS.lines, symbol: "line-ns-open", size: 9 };
    return [
      ...curve(strips, background, { name: "background", band: "", colour: COLOURS.lines }, floor),
      { x, y: x.map(() => valueAt(range, log, 0.025)), mode: "markers", marker, name: "lines", hoverinfo: "x+name" },
    ];
  }
}

/** Each peak's base and half-height chord, and each edge's levels and place. @returns {Trace[]} */
function measured(/** @type {Measurement[]} */ measurements) {
  const segments = measurements.flatMap(({ base, chord, levels = [], position }) => {
    const step = position &&
      levels.length > 0 && { x: [position.mean, position.mean], y: [levels[0].y[1], levels[1].y[0]] };
    return [base, chord, step, ...levels].filter((segment) => !!segment);
  });
  const [x, y] = [segments.flatMap(({ x }) => [...x, null]), segments.flatMap(({ y }) => [...y, null])];
  const line = { color: COLOURS.measured, width: 1.4 };
  return segments.length > 0 ? [{ x, y, mode: "lines", line, name: "measured", hoverinfo: "skip" }] : [];
}

/** Separate dots or, where they are too many, a line through each strip's lowest and highest. @returns {Trace} */
function dots(/** @type {Strips} */ strips) {
  if (!strips.sparse) return { mode: "lines", line: { color: "#b4b4b4", width: 1, simplify: false } };
  return { mode: "markers", marker: { color: COLOURS.data, opacity: 0.7, size: strips.inside > 400 ? 3.2 : 5 } };
}

/** @param {Strips} strips @param {Numbers} y @param {string} color @returns {Trace} */
function line(strips, y, color, width = 1.6) {
  return { ...strips.points(y, strips.lineRows(y)), mode: "lines", line: { color, width, simplify: false } };
}

/**
 * A band and its mean. The band ends at `floor`, since a log axis has no place for 0.
 * @param {Strips} strips @param {Curve} curve @param {{ name: string, band: string, colour: string }} look @param {number} floor
 * @returns {Trace[]}
 */
function curve(strips, { mean, lower, upper }, { name, band, colour }, floor) {
  const [below, above] = [lower, upper].map((edge) => strips.points(edge, strips.lineRows(edge)));
  const x = [...above.x, ...below.x.reverse()];
  const y = [...above.y, ...below.y.reverse()].map((value) => Math.max(value, floor));
  return [
    {
      x,
      y,
      mode: "lines",
      line: { width: 0, simplify: false },
      fill: "toself",
      fillcolor: `${colour}4d`,
      hoverinfo: "skip",
      name: band,
      showlegend: band !== "",
    },
    { ...line(strips, mean, colour), name },
  ];
}

/** A range that holds all of `firm`, and as much of `loose` as is near. @param {number[][]} firm @param {number[][]} loose @param {boolean} log @returns {Range} */
function fit(firm, loose, log) {
  const [held, near] = [extent(firm, log), extent(loose, log)];
  const core = widened(held, log);
  /** @type {Range} */
  const range = [
    Math.max(Math.min(near[0], core[0]), valueAt(core, log, -STRETCH)),
    Math.min(Math.max(near[1], core[1]), valueAt(core, log, 1 + STRETCH)),
  ];
  return [valueAt(range, log, -0.06), valueAt(range, log, 1.04)];
}
