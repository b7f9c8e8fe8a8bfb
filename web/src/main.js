// Ties the page's controls to the service.

import { Animation, DRAWS } from "./animation.js";
import { Problem, curlLine, parse, post, withOptions } from "./api.js";
import { filledIn, offer } from "./choices.js";
import { announce, button, byId, confirmDone, guarded, make, save } from "./dom.js";
import * as findings from "./findings.js";
import { Plot } from "./plot.js";
import { Session } from "./session.js";
import { made, watchSources } from "./sources.js";
import { Stored } from "./stored.js";

/** @import { Call, Curve, Denoised, Numbers, Origin, Range, Repeats } from "./types.js" */

/** How long the view must rest before draws are fetched for it. */
const SETTLE_MILLISECONDS = 200;

const input = (/** @type {string} */ id) => byId(id, HTMLInputElement);
const plot = new Plot(byId("plot"), { onMark: guarded(addMark), onDraw: viewChanged });
const animation = new Animation(byId("draws", HTMLCanvasElement), plot);
const stored = new Stored(open);

let session = new Session({ name: "", files: [] });
/** @type {Denoised | undefined} */
let denoised;
/** Each gives up its call when a newer one starts. */
let [running, drawing] = [new AbortController(), new AbortController()];

/** The call that gives what the page shows, or only some `parts` of it. */
function currentCall(parts = { measure: true, lines: input("lines").checked }) {
  return session.call(filledIn("options"), parts);
}

function curveCall() {
  return currentCall({ measure: false, lines: false });
}

async function open(/** @type {Origin} */ origin) {
  const opened = (session = new Session(origin));
  document.body.classList.add("begun");
  byId("choices", HTMLDetailsElement).open = false;
  offer(undefined);
  // The last scan's log axes could hide this one's negative values.
  input("log-x").checked = input("log-y").checked = plot.logX = plot.logY = false;
  startAfresh();
  // A file that cannot be inspected cannot be run either, and the run says why.
  const inspection = origin.files.length > 0 && post({ job: "inspect", files: origin.files.slice(0, 1), options: [] });
  const offered =
    inspection &&
    inspection
      .then((response) => response.json())
      .then(
        (found) => opened === session && offer(found),
        () => {},
      );
  await Promise.all([run(), offered]);
}

function startAfresh() {
  [session.marks, denoised, byId("result").hidden] = [[], undefined, true];
  plot.clear();
  stopAnimation();
}

async function run() {
  running.abort();
  const { signal } = (running = new AbortController());
  const finish = announce(session.job === "denoise" ? "Denoising…" : "Comparing the scans…");
  [byId("problem").hidden, byId("result").ariaBusy] = [true, "true"];
  listMarks();
  try {
    await (session.job === "denoise" ? denoise(signal) : compare(signal));
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Problem && error.code === "ambiguous" && error.field)) throw error;
    // The service's own message spells out the choices, which the lists show better.
    byId("choices", HTMLDetailsElement).open = true;
    const what = error.field === "scan" ? "holds several scans. Pick one" : "has columns in doubt. Pick them";
    throw new Error(`${session.origin.name} ${what} below.`, { cause: error });
  } finally {
    finish();
    if (!signal.aborted) byId("result").ariaBusy = "false";
  }
}

async function denoise(/** @type {AbortSignal} */ signal) {
  byId("settings").hidden = false;
  const call = withOptions(currentCall(), ["include", "data,residuals"]);
  /** @type {Denoised} */
  const reply = await parse(await post(call, { signal }));
  signal.throwIfAborted();
  denoised = reply;
  showResult(reply.meta.title, findings.ofDenoised(reply, session.measured, downloadTable));
  await plot.show(reply, Number(new Map(call.options).get("level") ?? 0.95), session.marks);
}

async function compare(/** @type {AbortSignal} */ signal) {
  byId("settings").hidden = true;
  /** @type {Repeats} */
  const reply = await parse(await post(currentCall(), { signal }));
  const picture = await (await post(withOptions(currentCall(), ["format", "svg"]), { signal })).blob();
  const image = byId("rank-image", HTMLImageElement);
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(picture);
  showResult(undefined, findings.ofRepeats(reply, session.origin.files));
}

/** @param {unknown} title @param {Node[]} contents */
function showResult(title, contents) {
  const { origin, job } = session;
  byId("title").textContent = title && title !== origin.name ? `${origin.name}: ${title}` : origin.name;
  byId("findings").replaceChildren(...contents);
  byId("curl").textContent = curlLine(currentCall());
  const shown = {
    result: true,
    curve: job === "denoise",
    ranks: job === "repeats",
    "save-input": origin.made,
    store: job === "denoise" && !origin.dataset,
  };
  Object.entries(shown).forEach(([id, visible]) => (byId(id).hidden = !visible));
}

function listMarks() {
  const items = session.marks.map((mark) => {
    const text = `${mark.kind} ${mark.range.join(" to ")}`;
    const remove = () => {
      session.marks = session.marks.filter((other) => other !== mark);
      byId("plot").focus({ preventScroll: true });
      return run();
    };
    return make("li", {}, `${text} `, button("Remove", remove, text));
  });
  byId("marks").replaceChildren(...items);
}

/** To about a thousandth of its width, which is as well as a mouse can point. @param {Range} range @returns {Range} */
function tidy([from, to]) {
  const width = plot.logX ? Math.min(to - from, from) : to - from;
  const round = (/** @type {number} */ end) => {
    const digits = Math.floor(Math.log10(Math.abs(end) || width)) - Math.floor(Math.log10(width)) + 4;
    return digits < 1 ? 0 : Number(end.toPrecision(Math.min(digits, 17)));
  };
  return [round(from), round(to)];
}

/** @param {Range} range */
function addMark(range, exact = false) {
  session.marks = [...session.marks, { kind: plot.tool, range: exact ? range : tidy(range) }];
  return run();
}

function viewChanged() {
  const typing = document.activeElement?.matches("#from, #to");
  if (!typing) [input("from").valueAsNumber, input("to").valueAsNumber] = tidy(plot.shown.x);
  animate();
}

function stopAnimation() {
  drawing.abort();
  animation.stop();
}

/** Draws are fetched only at the positions on screen, so their size does not grow with the scan. */
const animate = guarded(async () => {
  stopAnimation();
  const [{ signal }, reply] = [(drawing = new AbortController()), denoised];
  if (!input("animate").checked || !reply) return;
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MILLISECONDS));
  const at = JSON.stringify(plot.shown.rows.map((row) => reply.x[row]));
  /** @type {Curve & { samples: Numbers[] }} */
  const curve = await parse(
    await post({ ...withOptions(curveCall(), ["samples", String(DRAWS)]), fields: [["at", at]] }, { signal }),
  );
  if (!signal.aborted) animation.play(curve, reply.noise.model !== "gaussian");
});

/** @param {Call} call @param {string} format @param {string} [what] */
async function download(call, format, what) {
  const [name, finish] = [session.fileName(format, what), announce("Preparing the download…")];
  await post(withOptions(call, ["format", format]))
    .then(async (response) => save(await response.blob(), name))
    .finally(finish);
}

function downloadTable(/** @type {"measurements" | "lines"} */ what) {
  return download(currentCall({ measure: what === "measurements", lines: what === "lines" }), "csv", what);
}

function downloadAs(/** @type {string} */ format) {
  const log = [plot.logX ? ["x"] : [], plot.logY ? ["y"] : []].flat().join(",");
  const call = format === "csv" ? curveCall() : currentCall();
  return download(
    format === "svg" && log && session.job === "denoise" ? withOptions(call, ["log", log]) : call,
    format,
  );
}

async function copyCurlLine() {
  getSelection()?.selectAllChildren(byId("curl"));
  // Browsers offer the clipboard only over HTTPS and on loopback, and a lab's service often has neither.
  if (navigator.clipboard) await navigator.clipboard.writeText(byId("curl").textContent);
  else document.execCommand("copy");
  confirmDone("Copied");
}

function reread(/** @type {string} */ job) {
  session.selection = filledIn("choice-form");
  session.job = job;
  startAfresh();
  return run();
}

/** @param {string} id @param {string} type @param {(event: Event) => unknown} action */
function on(id, type, action) {
  if (type === "submit") byId(id).addEventListener(type, (event) => event.preventDefault());
  byId(id).addEventListener(type, guarded(action));
}

watchSources(open);
on("choice-form", "submit", () => reread(session.origin.files.length > 1 ? "repeats" : "denoise"));
on("as-repeats", "click", () => reread("repeats"));
on("options", "change", run);
on("lines", "change", run);
on("animate", "change", animate);
for (const id of ["log-x", "log-y"])
  on(id, "change", () => plot.setLog(input("log-x").checked, input("log-y").checked));
on("tools", "change", ({ target }) => {
  plot.tool = /** @type {HTMLInputElement} */ (target).value;
  byId("apply").textContent = { zoom: "Zoom", pan: "Zoom", mask: "Mask" }[plot.tool] ?? `Measure ${plot.tool}`;
  return plot.draw();
});
on("range", "submit", () => {
  const [from, to] = [input("from").valueAsNumber, input("to").valueAsNumber].sort((a, b) => a - b);
  return plot.tool === "zoom" || plot.tool === "pan" ? plot.zoom([from, to]) : addMark([from, to], true);
});
on("reset", "click", () => plot.zoom());
for (const format of ["csv", "json", "svg"]) on(`download-${format}`, "click", () => downloadAs(format));
on("copy", "click", copyCurlLine);
on("save-input", "click", () => save(session.origin.files[0], session.origin.name));
on("store", "click", async () => {
  const call = session.read("datasets");
  await post(denoised?.meta.title ? call : withOptions(call, ["meta.title", JSON.stringify(session.origin.name)]));
  await stored.show();
});
on("enqueue", "click", () => post(currentCall(), { headers: { Prefer: "respond-async" } }).then(() => stored.show()));
on("merge", "click", async () => {
  const merged = await (await post(withOptions(currentCall(), ["format", "csv"]))).blob();
  await open(made(new File([merged], "merged.csv")));
});
