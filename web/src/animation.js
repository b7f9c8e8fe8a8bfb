// A realisation that moves smoothly through the posterior, drawn over the plot.

/** @import { Plot } from "./plot.js" */
/** @import { Curve, Numbers } from "./types.js" */

/** Draws that one loop passes through. */
export const DRAWS = 16;
const MILLISECONDS_A_DRAW = 900;
/** Realisations on screen at once, each at another part of the loop. */
const CURVES = ["#b0306a", "#7a3fb0"];

/**
 * Weights that change smoothly with `time` and whose squares sum to 1. Deviations from the mean that are mixed so have
 * the spread of a single one, so every frame is itself a realisation. A plain cross-fade would shrink between draws.
 * @param {number} time In draws.
 * @param {number} count
 */
export function weights(time, count) {
  const bumps = Array.from({ length: count }, (_, draw) => {
    const distance = (count / Math.PI) * Math.sin((Math.PI * (time - draw)) / count);
    return Math.exp(-(distance ** 2));
  });
  const norm = Math.hypot(...bumps);
  return bumps.map((bump) => bump / norm);
}

export class Animation {
  #frame = 0;

  /** @param {HTMLCanvasElement} canvas @param {Plot} plot */
  constructor(canvas, plot) {
    this.canvas = canvas;
    this.plot = plot;
  }

  /**
   * @param {Curve & { samples: Numbers[] }} curve By position.
   * @param {boolean} counts Their draws are mixed as square roots, which are nearer Gaussian and stay positive.
   */
  play({ x, samples, mean }, counts) {
    const linked = (/** @type {Numbers} */ values) =>
      counts ? values.map((value) => Math.sqrt(Math.max(value, 0))) : values;
    const centre = linked(mean);
    const deviations = samples.map((draw) => linked(draw).map((value, point) => value - centre[point]));
    const at = (/** @type {number} */ time) => {
      const mix = weights(time, deviations.length);
      const y = centre.map((value, point) =>
        mix.reduce((sum, weight, draw) => sum + weight * deviations[draw][point], value),
      );
      return counts ? y.map((root) => root * root) : y;
    };
    const step = (/** @type {number} */ now) => {
      this.#paint(
        x,
        CURVES.map((_, index) => at(now / MILLISECONDS_A_DRAW + (index * deviations.length) / CURVES.length)),
      );
      this.#frame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(step);
  }

  stop() {
    cancelAnimationFrame(this.#frame);
    this.canvas.width = 0;
  }

  /** @param {Numbers} x @param {Numbers[]} curves */
  #paint(x, curves) {
    const [{ canvas }, frame, pen] = [this, this.plot.frame(), this.canvas.getContext("2d")];
    if (!pen) return;
    // Setting the size also clears the canvas and its clip.
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.rect(frame.left, frame.top, frame.width, frame.height);
    pen.clip();
    curves.forEach((y, index) => {
      Object.assign(pen, { strokeStyle: CURVES[index], lineWidth: 1.1, lineJoin: "round" });
      pen.beginPath();
      x.forEach((position, point) => pen.lineTo(frame.x(position), frame.y(y[point])));
      pen.stroke();
    });
  }
}
