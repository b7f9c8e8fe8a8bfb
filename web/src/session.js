// What the user has asked of one scan, or of a set of repeats, and the call that says so.

/** @import { Call, Mark, Origin } from "./types.js" */

export class Session {
  /** The scan and columns to read. @type {Call["options"]} */
  selection = [];
  /** @type {Mark[]} */
  marks = [];

  constructor(/** @type {Origin} */ origin) {
    this.origin = origin;
    this.job = origin.files.length > 1 ? "repeats" : "denoise";
  }

  get measured() {
    return this.marks.filter((mark) => mark.kind !== "mask");
  }

  /** A call to any job that takes the scan as it is. @returns {Call} */
  read(job = this.job) {
    const { files, dataset } = this.origin;
    return { job, files, options: dataset ? [["dataset", dataset]] : this.selection };
  }

  /**
   * The call for the curve and its measurements. Each can be left out, since either takes the curve's place in CSV.
   * @param {Call["options"]} settings
   * @param {{ measure?: boolean, lines?: boolean }} parts
   * @returns {Call}
   */
  call(settings, { measure = false, lines = false }) {
    const call = this.read();
    if (this.job !== "denoise") return call;
    const options = [...call.options, ...settings];
    for (const { kind, range } of this.marks) {
      if (kind === "mask") {
        options.push(["exclude", range.join(":")]);
      } else if (measure) {
        options.push(["measure", kind === "dip" ? "peak" : kind]);
        options.push(["measure.from", String(range[0])], ["measure.to", String(range[1])]);
        if (kind === "dip") options.push(["measure.dip", "true"]);
      }
    }
    if (lines) options.push(["include", "lines"]);
    return { ...call, options };
  }

  /** The name of a downloaded result. @param {string} format @param {string} [what] */
  fileName(format, what = this.job === "denoise" ? "denoised" : this.job) {
    const stem = (this.origin.files[0]?.name ?? this.origin.name).replace(/\.[a-z]\w*$/i, "");
    return `${stem}.${what}.${format}`;
  }
}
