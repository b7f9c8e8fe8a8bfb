// The few thousand points that show a stretch of a scan, however long the scan is.

/** @import { Numbers, Range } from "./types.js" */

/** Up to so many points are drawn as they are. Plotly takes a tenth of a second for each thousand markers. */
const SEPARATE_POINTS = 2000;

/** Where a value lies on an axis, from 0 to 1. @param {Range} range @param {boolean} log */
export function scale([from, to], log) {
  const [low, high] = log ? [Math.log(from), Math.log(to)] : [from, to];
  return (/** @type {number} */ value) => ((log ? Math.log(value) : value) - low) / (high - low);
}

/** The inverse of `scale`. @param {Range} range @param {boolean} log @param {number} share */
export function valueAt([from, to], log, share) {
  return log ? from * (to / from) ** share : from + share * (to - from);
}

/** The least and greatest value that an axis can show. @param {ArrayLike<number>[]} arrays @param {boolean} log @returns {Range} */
export function extent(arrays, log) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (let row = 0; row < values.length; row++) {
      const value = values[row];
      if (!Number.isFinite(value) || (log && value <= 0)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

/** Gives some width to a range that has none. @param {Range} range @param {boolean} log @returns {Range} */
export function widened([low, high], log) {
  if (low < high) return [low, high];
  const middle = low === high ? low : 1;
  return log ? [middle / 2, middle * 2] : [middle - (Math.abs(middle) || 1) / 2, middle + (Math.abs(middle) || 1) / 2];
}

/** Positions, in any order, sorted into the upright strips of a view. */
export class Strips {
  /** @param {Numbers} x @param {Range} range @param {boolean} log @param {number} count */
  constructor(x, range, log, count) {
    this.x = x;
    this.count = count;
    /** For each row; −1 outside the view. */
    this.strip = new Int32Array(x.length).fill(-1);
    this.inside = 0;
    const share = scale(range, log);
    let [before, after] = [-1, -1];
    for (let row = 0; row < x.length; row++) {
      if (x[row] < range[0]) {
        if (before < 0 || x[row] > x[before]) before = row;
      } else if (x[row] > range[1]) {
        if (after < 0 || x[row] < x[after]) after = row;
      } else if (!Number.isNaN(x[row])) {
        this.strip[row] = Math.min(Math.floor(share(x[row]) * count), count - 1);
        this.inside++;
      }
    }
    /** The nearest row on each side, which carries a line to the view's edge. */
    this.beyond = [before, after].filter((row) => row >= 0);
    this.sparse = this.inside <= SEPARATE_POINTS;
  }

  /** The rows in view that have a `y`, by position: all of them, or each strip's lowest and highest. */
  rows(/** @type {Numbers} */ y) {
    const [low, high] = [new Int32Array(this.count).fill(-1), new Int32Array(this.count).fill(-1)];
    const all = [];
    for (let row = 0; row < y.length; row++) {
      const strip = this.strip[row];
      if (strip < 0 || Number.isNaN(y[row])) continue;
      if (this.sparse) {
        all.push(row);
      } else {
        if (low[strip] < 0 || y[row] < y[low[strip]]) low[strip] = row;
        if (high[strip] < 0 || y[row] > y[high[strip]]) high[strip] = row;
      }
    }
    return this.#byPosition(this.sparse ? all : [...new Set([...low, ...high])].filter((row) => row >= 0));
  }

  /** The same, with the rows that carry a line to the edges. */
  lineRows(/** @type {Numbers} */ y) {
    return this.#byPosition([...this.rows(y), ...this.beyond]);
  }

  /** @param {Numbers} y @param {number[]} rows */
  points(y, rows = this.rows(y)) {
    return { x: rows.map((row) => this.x[row]), y: rows.map((row) => y[row]) };
  }

  #byPosition(/** @type {number[]} */ rows) {
    return rows.sort((a, b) => this.x[a] - this.x[b]);
  }
}
