// The database's statistics, and its searchable list of songs.

import * as api from "./api.js";
import { clock, find, stamp } from "./dom.js";

const TYPING_PAUSE_MS = 150;
const STATS_PERIOD_MS = 3000;

const filter = /** @type {HTMLInputElement} */ (find("#filter"));
const list = find("#songs");
let latestRequest = 0;
let shownStats = "";

/**
 * `value` in the largest of `units` that it reaches.
 * @param {number} value
 * @param {[number, string][]} units sizes with their names, ascending
 */
function scaled(value, units) {
  const [size, unit] = units.findLast(([size]) => value >= size) ?? units[0];
  return `${(value / size).toLocaleString("en", { maximumFractionDigits: value < 10 * size ? 1 : 0 })} ${unit}`;
}

/** @param {number} offset */
async function showSongs(offset) {
  const request = ++latestRequest;
  const text = filter.value.trim();
  const page = await api.songs(text, offset).catch(() => null);
  if (request !== latestRequest) return;
  if (!page) {
    find("#songs-note").textContent = "The songs could not be loaded.";
    return;
  }
  if (offset === 0) list.replaceChildren();
  for (const song of page.songs) {
    const item = list.appendChild(stamp("#song"));
    find(".title", item).textContent = item.title = song.title ?? song.name;
    find(".artist", item).textContent = song.artist;
    find(".length", item).textContent = clock(song.duration_s);
  }
  const nothing = text ? "No song has those words." : "There are no songs yet. Add some with qbhdb ingest.";
  find("#songs-note").textContent = list.childElementCount === 0 ? nothing : "";
  find("#more").hidden = !page.more;
}

/** Shows the statistics, and reloads the songs if the database has changed. */
async function showStats() {
  const stats = await api.stats().catch(() => null);
  if (!stats || JSON.stringify(stats) === shownStats) return;
  shownStats = JSON.stringify(stats);
  const figures = [
    [stats.songs === 1 ? "song" : "songs", stats.songs.toLocaleString("en")],
    ["of music", scaled(3600 * stats.hours, [[1, "s"], [60, "min"], [3600, "h"]])],
    ["on disk", scaled(stats.bytes.total, [[1e3, "kB"], [1e6, "MB"], [1e9, "GB"]])],
  ];
  const groups = figures.map(([label, figure]) => {
    const group = document.createElement("div");
    group.appendChild(document.createElement("dt")).textContent = label;
    group.appendChild(document.createElement("dd")).textContent = figure;
    return group;
  });
  find("#stats").replaceChildren(...groups);
  // Leave the list alone under a reader who has scrolled it.
  if (find(".scroller").scrollTop === 0) await showSongs(0);
}

export function startLibrary() {
  let typing = 0;
  filter.addEventListener("input", () => {
    clearTimeout(typing);
    typing = window.setTimeout(() => showSongs(0), TYPING_PAUSE_MS);
  });
  find("#more").addEventListener("click", () => showSongs(list.childElementCount));
  setInterval(() => document.hidden || showStats(), STATS_PERIOD_MS);
  showStats();
}
