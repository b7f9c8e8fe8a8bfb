// Times the page, from choosing a file to its plot, and prints a Markdown table.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { asText, launchBrowser, scanRows, settle, startService } from "./support.js";

const [browser, service] = await Promise.all([launchBrowser(), startService()]);
const folder = mkdtempSync(join(tmpdir(), "quietbeam-"));
try {
  console.log("| Points | Page |\n|---|--:|");
  for (const points of [100, 2000, 20_000, 500_000]) {
    const [file, times] = [join(folder, "scan.csv"), []];
    writeFileSync(file, asText(scanRows(0, points)));
    for (let run = 0; run < 3; run++) {
      const page = await browser.newPage();
      await page.goto(service.url);
      const start = Date.now();
      await settle(page, () => page.locator("#files").setInputFiles(file));
      times.push(Date.now() - start);
      await page.close();
    }
    console.log(`| ${points.toLocaleString("en")} | ${Math.min(...times)} ms |`);
  }
} finally {
  rmSync(folder, { recursive: true });
  await Promise.all([browser.close(), service.stop()]);
}
