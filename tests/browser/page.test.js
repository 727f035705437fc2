// The page as a person uses it.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OTHER_HOST, folder, humFile, qbhdb, screenshot, url, visit } from "./rig.js";

/** @import { Page } from "playwright-core" */

const WAV_HEADER_BYTES = 44;
const hum = readFileSync(humFile);

/** @type {(page: Page, words: string) => Promise<void>} */
const says = (page, words) => page.getByRole("heading", { name: words, exact: true }).waitFor();

/** @type {(page: Page, name: string, buffer: Buffer) => Promise<void>} */
const choose = (page, name, buffer) => page.setInputFiles("#file", { name, mimeType: "application/octet-stream", buffer });

/**
 * A pitch track of notes that last half a second each.
 * @param {number[]} pitches
 */
const pitchTrack = (pitches) => Buffer.from(pitches.map((pitch) => `${pitch}\n`.repeat(16)).join(""));

test("a hum into the microphone is drawn live, found and played, by keyboard alone", () =>
  visit({ permissions: ["microphone"] }, async (page) => {
    await page.getByText("Greensleeves").waitFor();
    await screenshot(page, "idle");
    /** @param {string} selector */
    const tabTo = async (selector) => {
      for (let presses = 0; presses < 10 && !(await page.locator(`${selector}:focus`).count()); presses++) await page.keyboard.press("Tab");
    };
    await tabTo("#record");
    await page.keyboard.press("Enter");
    await says(page, "Listening…");
    await page.waitForFunction(() => (document.querySelector("#live path")?.getAttribute("d")?.split("L").length ?? 0) > 130);
    await screenshot(page, "recording");

    // The recording ends by itself when the hum does.
    await says(page, "Found it");
    const best = page.locator(".match.best");
    assert.equal(await best.locator("h3").textContent(), "Greensleeves");
    assert.match(await best.innerText(), /from 0:\d\d to 0:\d\d.*\d\d%/s);
    assert.ok((await best.locator(".plot rect").count()) > 8);
    assert.match((await best.locator(".plot .hum").getAttribute("d")) ?? "", /^M.*L/);
    await screenshot(page, "found");

    await tabTo(".best .play");
    await page.keyboard.press("Space");
    await best.getByRole("button", { pressed: true }).waitFor();
    await page.keyboard.press("Space");
    await best.getByRole("button", { pressed: false }).waitFor();
  }));

test("the passage that is played has the song's pitches", () =>
  visit({}, async (page) => {
    const heardHz = await page.evaluate(async (module) => {
      const offline = new OfflineAudioContext(1, 16000, 8000);
      Object.assign(window, { AudioContext: function () { return offline; } });
      (await import(module)).play({ step_s: 0.1, song: [...Array(10).fill(57), ...Array(10).fill(69)], onsets: [0, 10] });
      const samples = (await offline.startRendering()).getChannelData(0);
      const halves = [samples.slice(2000, 6000), samples.slice(10000, 14000)];
      return halves.map((half) => 2 * half.filter((sample, i) => sample > 0 && half[i - 1] <= 0).length);
    }, "/player.js");
    assert.deepEqual(heardHz.map((hz) => 10 * Math.round(hz / 10)), [220, 440]);
  }));

test("a recording that is stopped at once is too short", () =>
  visit({ permissions: ["microphone"] }, async (page) => {
    await page.getByRole("button", { name: "Record" }).click();
    await says(page, "Listening…");
    await page.locator("#record").dispatchEvent("click");
    await says(page, "Too short");
  }));

test("a dropped file is found, and fits a phone", () =>
  visit({ viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, colorScheme: "dark" }, async (page) => {
    const dataTransfer = await page.evaluateHandle((base64) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "hum.wav"));
      return transfer;
    }, hum.toString("base64"));
    await page.dispatchEvent("body", "drop", { dataTransfer });
    await says(page, "Greensleeves");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    await screenshot(page, "phone");
  }));

test("what goes wrong is said in plain words", () =>
  visit({}, async (page) => {
    await page.getByRole("button", { name: "Record" }).click();
    await says(page, "Microphone refused");
    await screenshot(page, "refused");
    await choose(page, "silence.wav", Buffer.from(hum).fill(0, WAV_HEADER_BYTES));
    await says(page, "Too quiet");
    await choose(page, "notes.txt", Buffer.from("no sound in here"));
    await says(page, "That file cannot be read");
    await choose(page, "album.wav", Buffer.alloc(2 << 20));
    await says(page, "That file is too large");
    await choose(page, "other.pv", pitchTrack([60, 66, 61, 69, 63, 58, 67, 59, 70, 64, 57, 65, 71, 62]));
    await says(page, "No confident match");
    assert.equal(await page.locator(".best").count(), 0);
    await screenshot(page, "unsure");
  }));

test("without localhost or HTTPS the page says why there is no microphone, and files still work", () =>
  visit({ at: url.replace("127.0.0.1", OTHER_HOST) }, async (page) => {
    await page.getByText("only to pages on localhost or HTTPS").waitFor();
    await choose(page, "hum.wav", hum);
    await says(page, "Greensleeves");
  }));

test("the songs can be searched, a new one appears, and its name stays text", () =>
  visit({}, async (page) => {
    await page.locator("#stats").getByText("14", { exact: true }).waitFor();
    await page.getByRole("searchbox").fill("frère");
    await page.locator("#songs").getByText("Greensleeves").waitFor({ state: "detached" });
    assert.deepEqual(await page.locator("#songs .title").allTextContents(), ["Frère Jacques"]);
    await page.getByRole("searchbox").fill("");

    const name = "<img src=x onerror=alert(1)>";
    const track = pitchTrack([55, 67, 56, 66, 57, 68, 60, 70, 59, 64, 54, 63, 69, 58, 65, 61]);
    writeFileSync(join(folder, `${name}.pv`), track);
    qbhdb("ingest", `${name}.pv`);
    await page.locator("#stats").getByText("15", { exact: true }).waitFor();
    await page.locator("#songs").getByText(name).waitFor();
    await choose(page, "hum.pv", track);
    await says(page, name);
    assert.equal(await page.locator("main img, aside img").count(), 0);
  }));
