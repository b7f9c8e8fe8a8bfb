// The real binary on loopback, and real Chromium to drive its page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const BINARY = resolve(process.env.QUIETBEAM_BIN ?? join(import.meta.dirname, "../../target/release/quietbeam"));
const OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: OFFLINE });
}

export async function startService(...flags) {
  const folder = mkdtempSync(join(tmpdir(), "quietbeam-page-"));
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("QUIETBEAM_")));
  const child = spawn(BINARY, ["serve", "--listen", "127.0.0.1:0", "--data", join(folder, "data"), ...flags], { env });
  const url = await new Promise((found, failed) => {
    createInterface({ input: child.stderr }).on("line", (line) => {
      const address = line.match(/listening on (http:\/\/[\d.:]+)/);
      if (address) found(address[1]);
    });
    child.on("error", failed).on("exit", (code) => failed(new Error(`the service ended with ${code}`)));
  });
  while (!(await fetch(`${url}/readyz`)).ok) await sleep(20);
  const stop = async () => {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(folder, { recursive: true });
  };
  return { url, folder, stop };
}

/** A fresh page. The test fails on a script error, a breach of the policy, or a request to another site. */
export async function openPage(test, browser, service, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 1000 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().includes(service.url) || faults.push(request.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(service.url);
  return page;
}

/** Does something that makes the page call a job, and waits until it shows the result. */
export async function settle(page, action) {
  await Promise.all([
    page.waitForResponse((reply) => /denoise|repeats/.test(reply.url()) && reply.status() !== 401),
    action(),
  ]);
  await page.locator('#result[aria-busy="false"]').waitFor({ state: "attached" });
}

export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const tryExample = (page) => settle(page, () => click(page, "Try the example"));

/** `files` maps names to text. */
export function choose(page, files) {
  const list = Object.entries(files).map(([name, text]) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(text),
  }));
  return settle(page, () => page.locator("#files").setInputFiles(list));
}

export async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    Object.entries(files).forEach(([name, text]) => transfer.items.add(new File([text], name)));
    return transfer;
  }, files);
  await settle(page, () => page.dispatchEvent("main", "drop", { dataTransfer }));
}

/** What Plotly shows: its traces by name, and its axes. */
export function plotted(page) {
  return page.locator("#plot").evaluate(({ data, layout }) => ({
    traces: Object.fromEntries(data.map(({ name, x, y }) => [name, { x, y }])),
    x: layout.xaxis,
    y: layout.yaxis,
  }));
}

/** Drags the mouse between two values of x. */
export async function drag(page, from, to) {
  const box = await page.locator("#plot .nsewdrag").first().boundingBox();
  const { range, type } = (await plotted(page)).x;
  const pixel = (x) => box.x + (box.width * ((type === "log" ? Math.log10(x) : x) - range[0])) / (range[1] - range[0]);
  await page.mouse.move(pixel(from), box.y + box.height / 2);
  await page.mouse.down();
  await page.mouse.move(pixel(to), box.y + box.height / 2, { steps: 4 });
  await page.mouse.up();
}

export async function downloaded(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).first().click(),
  ]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
}

/** Seeded draws from a normal distribution. */
export function normals(seed) {
  let state = seed + 12_345;
  const uniform = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/** Rows of x and y from 0 to 10: a peak of height 100 at 3, a step of 50 at 7, and noise of sd 2. */
export function scanRows(seed = 0, points = 400) {
  const normal = normals(seed);
  return Array.from({ length: points }, (_, row) => {
    const x = (10 * row) / (points - 1);
    return [x, 20 + 100 * Math.exp(-(((x - 3) / 0.3) ** 2)) + 50 / (1 + Math.exp((7 - x) / 0.1)) + 2 * normal()];
  });
}

export const asText = (rows) => rows.map((row) => `${row.join(",")}\n`).join("");

export function assertNear(value, expected, tolerance) {
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not within ${tolerance} of ${expected}`);
}
