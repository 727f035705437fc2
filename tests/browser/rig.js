// A server of the demo's tunes, and Chromium with the demo's hum as its microphone. tools/test-browser sets the variables.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** A name of the server that the browser does not take for localhost. */
export const OTHER_HOST = "hum.test";
const { QBHDB = "qbhdb", CHROMIUM, SCREENSHOTS } = process.env;

export const folder = mkdtempSync(join(tmpdir(), "qbhdb-"));
export const humFile = join(folder, "hum.wav");

/** @param {string[]} words */
export const qbhdb = (...words) => execFileSync(QBHDB, [...words, "--db", "db"], { cwd: folder, stdio: "pipe" });

qbhdb("demo", "--save-hum", humFile);
const flags = ["--db", "db", "--port", "0", "--json", "--max-upload", "1", "--allowed-host", OTHER_HOST];
const server = spawn(QBHDB, ["serve", ...flags], { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => {
  server.kill();
  rmSync(folder, { recursive: true });
});
const [announcement] = await once(createInterface(server.stdout), "line");
/** @type {string} */
export const url = JSON.parse(announcement).url;

const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: [
    "--use-fake-device-for-media-stream",
    `--use-file-for-fake-audio-capture=${humFile}%noloop`,
    "--deny-permission-prompts",
    "--no-proxy-server",
    `--host-resolver-rules=MAP ${OTHER_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
  ],
});
after(async () => {
  await browser.close();
  server.kill();
});

/**
 * Runs `steps` on a new page, which must raise no error, break no policy and ask no other server.
 * @param {BrowserContextOptions & {at?: string}} options
 * @param {(page: Page) => Promise<void>} steps
 */
export async function visit({ at = url, ...options }, steps) {
  const context = await browser.newContext({ viewport: { width: 1180, height: 800 }, deviceScaleFactor: SCREENSHOTS ? 1.5 : 1, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(at) || faults.push(request.url()));
  // The browser also logs each refusal of the server, which is no fault of the page.
  page.on("console", (line) => line.type() === "error" && !/^Failed to load resource/.test(line.text()) && faults.push(line.text()));
  try {
    await page.goto(at);
    await steps(page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), fullPage: true });
}
