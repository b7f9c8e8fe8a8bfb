import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { weights } from "../src/animation.js";
import {
  asText,
  assertNear,
  choose,
  click,
  downloaded,
  drag,
  drop,
  launchBrowser,
  openPage,
  plotted,
  scanRows,
  settle,
  startService,
  tryExample,
} from "./support.js";

const [browser, service] = await Promise.all([launchBrowser(), startService()]);
after(() => Promise.all([browser.close(), service.stop()]));

const open = (t, options) => openPage(t, browser, service, options);
const findings = (page) => page.locator("#findings").innerText();
const useTool = (page, name) => page.locator("#tools").getByText(name, { exact: true }).click();
const rangeIs = (page, from, to, tolerance) =>
  page.waitForFunction(
    ([ends, tolerance]) =>
      document.getElementById("plot").layout.xaxis.range.every((end, index) => Math.abs(end - ends[index]) < tolerance),
    [[from, to], tolerance],
  );

async function withScan(t, options) {
  const page = await open(t, options);
  await choose(page, { "scan.csv": asText(scanRows()) });
  return page;
}

/** The first number in each cell of the last measurement, by heading. */
async function lastMeasurement(page) {
  const table = page.getByRole("region", { name: "Measurements" });
  const [names, cells] = [
    await table.locator("th").allInnerTexts(),
    await table.locator("tr:last-child td").allInnerTexts(),
  ];
  return Object.fromEntries(
    names.map((name, index) => [name, name === "kind" ? cells[index] : parseFloat(cells[index])]),
  );
}

test("the example shows data, mean, band, residuals and length scale, and says what the noise is", async (t) => {
  const page = await open(t);
  await tryExample(page);
  const { traces, x } = await plotted(page);
  assert.deepEqual(Object.keys(traces), ["data", "95% band", "mean", "residual", "length scale"]);
  assert.equal(x.title.text, "2θ (degrees)");
  assertNear(Math.max(...traces.mean.y), 168, 20);
  assert.match(await findings(page), /counting \(Poisson\).*No rows were left out/s);
});

test("a dropped file, pasted columns and a paste onto the page give one curve", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  const text = asText(scanRows());
  await drop(page, { "scan.csv": text });
  const { mean } = (await plotted(page)).traces;

  await click(page, "Paste columns");
  await page.locator("#pasted").fill(text.replaceAll(",", "\t"));
  await settle(page, () => click(page, "Denoise"));
  assert.deepEqual([await page.locator("#title").innerText(), (await plotted(page)).traces.mean], ["pasted.txt", mean]);

  await tryExample(page);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await settle(page, () => page.keyboard.press("Control+V"));
  assert.deepEqual((await plotted(page)).traces.mean, mean);
});

test("an ambiguous file offers its scans and columns", async (t) => {
  const page = await open(t);
  const scan = (number, factor) =>
    `#S ${number} ascan th 0 10 399 1\n#N 4\n#L th  left  right  back\n` +
    scanRows(number)
      .map(([x, y]) => `${x} ${y} ${factor * y} ${-y}\n`)
      .join("");
  await choose(page, { "run.spec": `#F run.spec\n#E 1\n\n${scan(1, 10)}\n${scan(2, 100)}` });
  assert.ok((await page.locator("#problem").isVisible()) && !(await page.locator("#result").isVisible()));
  await page.locator("select[name=scan]").selectOption("2");
  await page.locator("select[name=y_column]").selectOption({ label: "3: right" });
  await settle(page, () => click(page, "Read these"));
  assertNear(Math.max(...(await plotted(page)).traces.mean.y), 12_000, 500);
  assert.ok(!(await page.locator("#problem").isVisible()));
});

test("warnings and left-out rows are put in words and marked, and a refusal is shown", async (t) => {
  const page = await open(t);
  await choose(page, { "scan.csv": asText(scanRows().map(([x, y], row) => [x, row === 200 ? "nan" : y, 0.2])) });
  assert.match(await page.locator(".warning").first().innerText(), /sigma|scatter|error/i);
  assert.match(await findings(page), /1 row left out \(a value is missing\), at x = 5\.01/);
  assert.equal((await plotted(page)).traces["left out"].x.length, 1);

  await choose(page, { "letter.txt": "Dear all,\nno numbers here.\n" });
  assert.ok((await page.getByRole("alert").innerText()).length > 20 && !(await page.locator("#result").isVisible()));
});

test("the plot zooms, pans and takes log axes", async (t) => {
  const page = await withScan(t);
  await drag(page, 2, 4);
  await rangeIs(page, 2, 4, 0.03);
  await useTool(page, "Pan");
  await drag(page, 3.5, 2.5);
  await rangeIs(page, 3, 5, 0.05);
  await page.locator("#plot .nsewdrag").first().dblclick({ force: true });
  await rangeIs(page, 0, 10, 1e-9);

  await page.getByLabel("Log x").check();
  await page.getByLabel("Log y").check();
  const { x, y } = await plotted(page);
  assert.deepEqual([x.type, y.type], ["log", "log"]);
  assertNear(10 ** x.range[0], 10 / 399, 1e-9);
  assertNear(10 ** y.range[1], 135, 15);
});

test("dragging measures a peak and an edge, and masks a stretch", async (t) => {
  const page = await withScan(t);
  await useTool(page, "Measure peak");
  await settle(page, () => drag(page, 1.5, 4.5));
  const peak = await lastMeasurement(page);
  assertNear(peak.position, 3, 0.02);
  assertNear(peak.fwhm, 0.5, 0.03);
  assertNear((await plotted(page)).traces.measured.y[3], 70, 3);
  await rangeIs(page, 0, 10, 1e-9);

  await useTool(page, "Edge");
  await settle(page, () => drag(page, 8.5, 5.5));
  assertNear((await lastMeasurement(page)).height, 50, 3);
  assert.match((await downloaded(page, "Download the measurements")).text, /^1,edge,0,position,(6\.9|7\.0)/m);

  await useTool(page, "Mask");
  await settle(page, () => drag(page, 2, 4));
  assert.match(await findings(page), /(79|80|81) rows left out \(masked\)/);
  assert.equal(await page.getByText("no peak found").count(), 1);
  await settle(page, () => page.getByRole("button", { name: "Remove mask" }).click());
  assert.match(await findings(page), /No rows were left out/);
});

test("lines and background are drawn and listed", async (t) => {
  const page = await open(t);
  await tryExample(page);
  await settle(page, () => page.getByLabel("Lines", { exact: true }).check());
  const { lines, background } = (await plotted(page)).traces;
  assert.ok(lines.x.some((position) => Math.abs(position - 25.3) < 0.02));
  assertNear(background.y.at(-1), 8.7, 1.5);
  assert.equal(await page.getByRole("region", { name: "Lines" }).locator("tbody tr").count(), lines.x.length);
  assert.match((await downloaded(page, "Download the lines")).text, /^position,/);
});

test("realisations move over the plot until they are turned off", async (t) => {
  const page = await withScan(t);
  await page.getByLabel("Realisations").check();
  await page.waitForFunction(() => document.getElementById("draws").width > 500);
  const picture = await page.locator("#draws").evaluate((canvas) => canvas.toDataURL());
  await page.waitForFunction((first) => document.getElementById("draws").toDataURL() !== first, picture);
  await page.getByLabel("Realisations").uncheck();
  assert.equal(await page.locator("#draws").evaluate((canvas) => canvas.width), 0);
});

test("every frame of the animation has a single draw's spread, and the loop closes smoothly", () => {
  for (let time = 0; time < 17; time += 0.01) {
    const [now, next] = [weights(time, 16), weights(time + 0.01, 16)];
    assertNear(Math.hypot(...now), 1, 1e-12);
    assert.ok(Math.hypot(...now.map((weight, draw) => weight - next[draw])) < 0.02);
  }
});

test("downloads and the curl line give the result on the page, whatever the file is called", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  const [name, text] = [`it's $HOME; "a,b".csv`, asText(scanRows())];
  await choose(page, { [name]: text });
  await useTool(page, "Mask");
  await settle(page, () => drag(page, 5, 6));

  const reply = JSON.parse((await downloaded(page, "Download JSON")).text);
  assert.deepEqual(reply.mean, (await plotted(page)).traces.mean.y);
  const csv = await downloaded(page, "Download CSV");
  assert.ok(csv.name.endsWith(".denoised.csv") && csv.text.startsWith("x,mean,lower,upper,sd,y"));
  assert.match((await downloaded(page, "Download SVG")).text, /^<svg.*left out \(masked\)/s);

  await click(page, "Copy curl line");
  assert.deepEqual(JSON.parse(await runCopied(page, { [name]: text })), reply);
});

async function runCopied(page, files) {
  await page.getByRole("status").getByText("Copied").waitFor();
  Object.entries(files).forEach(([name, text]) => writeFileSync(join(service.folder, name), text));
  const line = await page.evaluate(() => navigator.clipboard.readText());
  return execFileSync("sh", ["-c", `${line} --silent --noproxy '*'`], { cwd: service.folder, encoding: "utf8" });
}

test("several scans give the repeats report and its rank image, and merge into one", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  const scan = (seed) => asText(scanRows(seed).map(([x, y]) => [x, seed === 10 ? 1.2 * y : y]));
  const files = Object.fromEntries([10, 9, 8, 7, 6, 5].map((seed) => [`run "${seed}";a,b.csv`, scan(seed)]));
  await drop(page, files);
  assert.match(await findings(page), /differ by more than noise/);
  assert.match(await page.locator("#findings tbody tr:last-child").innerText(), /run "10".*1\.(19|20).*stands apart/s);
  await page.waitForFunction(() => document.getElementById("rank-image").naturalWidth > 0);
  await click(page, "Copy curl line");
  assert.equal(await runCopied(page, files), (await downloaded(page, "Download JSON")).text);

  await click(page, "Denoise the merged scan");
  await page.locator("#title").getByText("merged.csv").waitFor();
  assert.match(await findings(page), /from the scan's errors/);
});

test("a scan can be stored, opened again and deleted", async (t) => {
  const page = await withScan(t);
  const { mean } = (await plotted(page)).traces;
  await click(page, "Store the scan");
  await tryExample(page);
  await settle(page, () => click(page, "Open scan.csv"));
  assert.deepEqual((await plotted(page)).traces.mean, mean);
  page.once("dialog", (dialog) => dialog.accept());
  await click(page, "Delete scan.csv");
  await page.locator("#datasets").getByText("None.").waitFor();
});

test("jobs show their progress, and can be downloaded or cancelled", async (t) => {
  const page = await withScan(t);
  await click(page, "Run as a job");
  const result = JSON.parse((await downloaded(page, "Download the denoise job")).text);
  assert.deepEqual(result.mean, (await plotted(page)).traces.mean.y);

  const slow = { y: scanRows(0, 100_000).map(([, y]) => y), include: ["simultaneous"], at: [1] };
  const body = JSON.stringify({ requests: Array(60).fill(slow) });
  await fetch(`${service.url}/v1/batch`, { method: "POST", body, headers: { Prefer: "respond-async" } });
  await page.waitForFunction(() => document.querySelector("#jobs progress")?.value > 0);
  await page.getByRole("button", { name: "Cancel the batch job" }).click();
  await page.locator("#jobs").getByText("cancelled").waitFor();
});

test("a key is asked for until it is right, and stays out of the curl line", async (t) => {
  const key = "a-key-that-is-long-enough";
  const locked = await startService("--api-key", key);
  t.after(locked.stop);
  const page = await openPage(t, browser, locked);
  await click(page, "Try the example");
  await page.getByText("This service needs a key.").waitFor();
  await page.locator("#key").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("did not accept").waitFor();
  await page.locator("#key").fill(key);
  await settle(page, () => page.keyboard.press("Enter"));
  const line = await page.locator("#curl").innerText();
  assert.ok(line.includes("Bearer $QUIETBEAM_API_KEY") && !line.includes(key));
});

test("500,000 points are drawn with a few thousand, and zooming in finds each one", async (t) => {
  const page = await open(t);
  const rows = scanRows(0, 500_000).map(([x, y], row) => [x.toFixed(6), (row === 250_001 ? 400 : y).toFixed(2)]);
  await choose(page, { "long.csv": asText(rows) });
  const { traces } = await plotted(page);
  assert.ok(Object.values(traces).every(({ x }) => x.length < 5000));
  assert.equal(Math.max(...traces.data.y), 400);

  await page.locator("#from").fill("1");
  await page.locator("#to").fill("1.01");
  await page.keyboard.press("Enter");
  await rangeIs(page, 1, 1.01, 1e-9);
  assertNear((await plotted(page)).traces.data.x.length, 500, 1);
});

test("the keyboard alone opens a scan, zooms and measures", async (t) => {
  const page = await open(t);
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      assert.ok(presses < 60, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("#example");
  await settle(page, () => page.keyboard.press("Enter"));
  await tabTo("#tools input");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await tabTo("#plot");
  await page.keyboard.press("+");
  await page.keyboard.press("ArrowLeft");
  await rangeIs(page, 26.75, 49.23, 0.05);
  await tabTo("#from");
  await page.keyboard.type("46.5\t49.5");
  await settle(page, () => page.keyboard.press("Enter"));
  assertNear((await lastMeasurement(page)).position, 48, 0.05);
});

test("a narrow window needs no sideways scrolling", async (t) => {
  const page = await withScan(t, { viewport: { width: 360, height: 740 } });
  await useTool(page, "Measure peak");
  await settle(page, () => drag(page, 1.5, 4.5));
  await page.getByText("Scan and columns").click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  assert.ok((await page.locator("#plot .main-svg").first().boundingBox()).width < 360);
});

test("names and labels stay text, under a policy that allows no inline script", async (t) => {
  const page = await open(t);
  const [name, label] = ["<img src=x onerror=alert(1)>.json", '<a href="/docs/"><b>Fe</b></a> &amp; Ni'];
  const meta = { title: label, x_label: label, y_label: label };
  await choose(page, { [name]: JSON.stringify({ y: scanRows().map(([, y]) => y), meta }) });
  assert.equal(await page.locator("#title").innerText(), `${name}: ${label}`);
  assert.equal(await page.locator("#plot .xtitle").textContent(), label);
  await click(page, "Store the scan");
  await page.locator("#datasets").getByText(label, { exact: true }).waitFor();
  assert.equal(await page.locator("main a, main b, main img[src=x]").count(), 0);

  const { headers } = await fetch(service.url);
  assert.match(headers.get("content-security-policy"), /default-src 'none'; script-src 'self';/);
  assert.equal((await fetch(service.url, { headers: { "If-None-Match": headers.get("etag") } })).status, 304);
});
