// The interactive plot: its view, and what the mouse and the keys do to it.

import { extent, scale, valueAt, widened } from "./thin.js";
import { COLOURS, Traces, plain } from "./traces.js";

/** @import { Denoised, Mark, Range, View } from "./types.js" */

const MARGIN = { l: 72, r: 12, t: 32, b: 44 };
/** The foot of the main panel, as a share of the height. */
const MAIN_FOOT = 0.37;
/** For each key, the new view's ends as shares of the present one. @type {Record<string, Range>} */
const KEYS = { ArrowLeft: [-0.2, 0.8], ArrowRight: [0.2, 1.2], "+": [0.25, 0.75], "=": [0.25, 0.75], "-": [-0.5, 1.5] };
/** @type {Partial<Plotly.Config>} */
const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
/** @type {Partial<Plotly.LayoutAxis>} */
const AXIS = {
  showline: true,
  mirror: "all",
  linecolor: "#9aa4ae",
  gridcolor: "#eef1f4",
  zeroline: false,
};

/**
 * Plotly's own log ticks label 20 and 50 as 2 and 5.
 * @param {Range} range @param {boolean} log @param {number} most The most ticks on a log axis.
 * @returns {Partial<Plotly.LayoutAxis>}
 */
function axis(range, log, most) {
  const size = Math.max(...range.map(Math.abs));
  if (!log)
    return { ...AXIS, type: "linear", range: [...range], exponentformat: size < 1e-3 || size >= 1e6 ? "e" : "none" };
  const [low, high] = range.map(Math.log10);
  const stride = Math.ceil((high - low) / most);
  const digits = 3 * (high - low) <= most ? [1, 2, 5] : [1];
  const powers = Array.from({ length: Math.ceil(high - low) + 2 }, (_, index) => Math.floor(low) + index);
  const ticks = powers
    .filter((power) => power % stride === 0)
    .flatMap((power) => digits.map((digit) => Number(`${digit}e${power}`)));
  const ticktext = ticks.map((tick) => (tick < 1e-3 || tick >= 1e5 ? tick.toExponential() : String(tick)));
  return {
    ...AXIS,
    type: "log",
    range: [low, high],
    ...(high - low > 0.7 ? { tickvals: ticks, ticktext } : { nticks: most, tickformat: "~g" }),
  };
}

export class Plot {
  /** @type {Traces | undefined} */
  #traces;
  /** @type {Mark[]} */
  #marks = [];
  #listening = false;
  /** @type {Range | undefined} The whole scan if none. */
  #x;
  /** @type {Range | undefined} What holds the data in view, if none. */
  #y;
  logX = false;
  logY = false;
  /** `zoom`, `pan`, or a kind of mark. */
  tool = "zoom";
  /** What is on screen: both ranges, and the rows at which the curve is drawn. */
  shown = { x: /** @type {Range} */ ([0, 1]), y: /** @type {Range} */ ([0, 1]), rows: /** @type {number[]} */ ([]) };

  /**
   * @param {HTMLElement} element
   * @param {{ onMark: (range: Range) => void, onDraw: () => void }} listeners
   */
  constructor(element, listeners) {
    this.element = element;
    this.listeners = listeners;
    element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.draw()).observe(element);
  }

  /** Keeps the view. @param {Denoised} reply @param {number} level @param {Mark[]} marks */
  show(reply, level, marks) {
    [this.#traces, this.#marks] = [new Traces(reply, level), marks];
    return this.draw();
  }

  clear() {
    this.#traces = this.#x = this.#y = undefined;
  }

  /** With no range, shows everything. @param {Range} [x] @param {Range} [y] */
  zoom(x, y) {
    const usable =
      x && x[1] - x[0] > 1e-12 * Math.abs(x[1]) && Number.isFinite(x[1] - x[0]) && (!this.logX || x[0] > 0);
    this.#x = usable ? x : undefined;
    this.#y = y;
    return this.draw();
  }

  /** @param {boolean} x @param {boolean} y */
  setLog(x, y) {
    this.logX = x;
    this.logY = y;
    return this.zoom(this.#x);
  }

  /** The main panel, in pixels of the element, and the maps from values to pixels. */
  frame() {
    const width = this.element.clientWidth - MARGIN.l - MARGIN.r;
    const height = (this.element.clientHeight - MARGIN.t - MARGIN.b) * (1 - MAIN_FOOT);
    const [along, up] = [scale(this.shown.x, this.logX), scale(this.shown.y, this.logY)];
    const x = (/** @type {number} */ value) => MARGIN.l + along(value) * width;
    const y = (/** @type {number} */ value) => MARGIN.t + (1 - up(value)) * height;
    return { left: MARGIN.l, top: MARGIN.t, width, height, x, y };
  }

  async draw() {
    if (!this.#traces || this.element.clientWidth === 0) return;
    const { logX, logY } = this;
    /** @type {View} */
    const view = { x: this.#x ?? widened(extent([this.#traces.reply.x], logX), logX), y: this.#y, logX, logY };
    const { traces, y, rows, lengths } = this.#traces.of(view, this.frame().width);
    this.shown = { x: view.x, y, rows };
    const plot = await Plotly.react(this.element, traces, this.#layout(this.#traces.reply, lengths), CONFIG);
    if (!this.#listening) {
      this.#listening = true;
      plot.on("plotly_relayout", (change) => this.#dragged(/** @type {Record<string, number>} */ (change)));
      plot.on("plotly_doubleclick", () => this.zoom());
      plot.on("plotly_legenddoubleclick", () => false);
    }
    this.listeners.onDraw();
  }

  /** @param {Denoised} reply @param {Range} lengths @returns {Partial<Plotly.Layout>} */
  #layout({ meta, data }, lengths) {
    const title = (/** @type {unknown} */ text) => ({ text: plain(text), font: { size: 13 } });
    const yLabel = `${meta.y_label ?? "y"}${data.exposure ? " per unit exposure" : ""}`;
    return {
      width: this.element.clientWidth,
      height: this.element.clientHeight,
      margin: /** @type {Plotly.Margin} */ ({ ...MARGIN, pad: 0, autoexpand: false }),
      font: { family: "system-ui, sans-serif", size: 12, color: "#1a1a1a" },
      legend: {
        orientation: "h",
        x: 0,
        y: 1,
        yanchor: "bottom",
        itemsizing: "constant",
        itemclick: false,
        bgcolor: "#0000",
      },
      // A mark is dragged as a zoom along x alone, which is then not carried out.
      dragmode: this.tool === "pan" ? "pan" : "zoom",
      hovermode: "x",
      xaxis: { ...axis(this.shown.x, this.logX, 10), anchor: "y3", title: title(meta.x_label ?? "x") },
      yaxis: {
        ...axis(this.shown.y, this.logY, 10),
        domain: [MAIN_FOOT, 1],
        fixedrange: this.tool !== "zoom",
        title: title(yLabel),
      },
      yaxis2: { ...AXIS, domain: [0.18, 0.35], fixedrange: true, zeroline: true, title: title("residual / σ") },
      yaxis3: { ...axis(lengths, true, 4), domain: [0, 0.16], fixedrange: true, title: title("length scale") },
      shapes: this.#marks.map(({ kind, range }) => ({
        type: "rect",
        x0: range[0],
        x1: range[1],
        yref: "paper",
        y0: MAIN_FOOT,
        y1: 1,
        layer: "below",
        line: { width: 0 },
        fillcolor: `${kind === "mask" ? COLOURS.leftOut : COLOURS.measured}22`,
      })),
    };
  }

  #dragged(/** @type {Record<string, number>} */ change) {
    /** @param {string} name @param {boolean} log @returns {Range | undefined} */
    const range = (name, log) => {
      const [from, to] = [0, 1].map((end) => change[`${name}.range[${end}]`]);
      if (from === undefined || to === undefined) return undefined;
      return log ? [10 ** from, 10 ** to] : [from, to];
    };
    const [x, y] = [range("xaxis", this.logX), range("yaxis", this.logY)];
    if (this.tool === "zoom" || this.tool === "pan") {
      if (x || y) this.zoom(x ?? this.#x, y);
    } else if (x) {
      this.draw();
      this.listeners.onMark(x);
    }
  }

  #press(/** @type {KeyboardEvent} */ event) {
    const shares = KEYS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(shares || event.key === "0")) return;
    event.preventDefault();
    this.zoom(shares && [valueAt(this.shown.x, this.logX, shares[0]), valueAt(this.shown.x, this.logX, shares[1])]);
  }
}
