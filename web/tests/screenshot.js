// Makes the picture of the page for the docs.

import { join } from "node:path";

import { drag, launchBrowser, settle, startService, tryExample } from "./support.js";

const [browser, service] = await Promise.all([launchBrowser(), startService()]);
try {
  const page = await browser.newPage({ viewport: { width: 1120, height: 860 }, deviceScaleFactor: 1.25 });
  await page.goto(service.url);
  await tryExample(page);
  await page.locator("#tools").getByText("Measure peak").click();
  await settle(page, () => drag(page, 46.5, 49.5));
  await page.mouse.move(0, 0);
  const { y, height } = await page.locator("#findings").boundingBox();
  const path = join(import.meta.dirname, "../../docs/figures/page.png");
  await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1120, height: y + height + 8 } });
} finally {
  await Promise.all([browser.close(), service.stop()]);
}
