// The list of matches.

import { clock, find, stamp } from "./dom.js";
import { play, stopPlaying } from "./player.js";
import { drawOverlay } from "./plot.js";

/** @import { Answer, Match, Overlay } from "./api.js" */

export function clearResults() {
  stopPlaying();
  find("#results").hidden = true;
  find("#matches").replaceChildren();
}

/** @param {Answer} answer */
export function showResults({ confident, matches }) {
  const cards = matches.map(card);
  if (confident) cards[0].classList.add("best");
  find("#matches").replaceChildren(...cards);
  find("#verdict").textContent = confident ? "Best match, and the next closest" : "The closest songs";
  find("#results").hidden = cards.length === 0;
}

/** @param {Match} match */
function card(match) {
  const item = stamp("#match");
  const title = match.title ?? match.name;
  // A probability is never shown as a certainty.
  const percent = Math.min(99, Math.round(100 * match.confidence));
  find("h3", item).textContent = title;
  find(".artist", item).textContent = match.artist;
  find(".where", item).textContent = `from ${clock(match.start_s)} to ${clock(match.end_s)}`;
  find(".confidence strong", item).textContent = percent < 1 ? "<1%" : `${percent}%`;

  const button = find(".play", item);
  button.ariaLabel = `Play the passage of ${title}`;
  if (match.overlay) playOnPress(button, match.overlay, drawOverlay(find(".plot", item), match.overlay));
  return item;
}

/**
 * @param {HTMLElement} button
 * @param {Overlay} overlay
 * @param {Element} playhead
 */
function playOnPress(button, overlay, playhead) {
  button.addEventListener("click", async () => {
    if (button.ariaPressed === "true") return stopPlaying();
    button.ariaPressed = "true";
    const keyframes = { transform: ["translateX(0)", "translateX(100%)"], visibility: ["visible", "visible"] };
    const sweep = playhead.animate(keyframes, 1000 * overlay.song.length * overlay.step_s);
    await play(overlay);
    sweep.cancel();
    button.ariaPressed = "false";
  });
}
