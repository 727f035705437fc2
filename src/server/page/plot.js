// Pitch curves as SVG. A curve's x is its index and its y is minus its pitch.

/** @import { Curve, Overlay } from "./api.js" */

const NARROWEST_SEMITONES = 9;
const MARGIN_SEMITONES = 1.5;
/** A curve is broken at a leap this large, which is a slip of the tracker more often than a slide. */
const LEAP_SEMITONES = 7.5;
/** A bar ends where the melody has moved this far from the bar's first pitch. */
const BAR_SEMITONES = 0.6;

/**
 * The pitches to show: all but a few strays, with a margin.
 * @param {Curve} curve
 */
export function pitchRange(curve) {
  const sorted = curve.filter((pitch) => pitch !== null).sort((a, b) => a - b);
  const strays = Math.floor(sorted.length / 50);
  const [low, high] = [sorted.at(strays) ?? 60, sorted.at(-1 - strays) ?? 60];
  const span = Math.max(NARROWEST_SEMITONES, high - low) + 2 * MARGIN_SEMITONES;
  return { top: (low + high + span) / 2, span };
}

/** @param {Curve} curve */
export function curvePath(curve) {
  const steps = curve.map((pitch, i) => {
    if (pitch === null) return "";
    const joined = Math.abs(pitch - (curve[i - 1] ?? Infinity)) < LEAP_SEMITONES;
    return `${joined ? "L" : "M"}${i + 0.5} ${-pitch.toFixed(2)}`;
  });
  return steps.join("");
}

/**
 * The song's curve, cut into the bars of a piano roll.
 * @param {Overlay} overlay
 */
function bars({ song, onsets }) {
  /** @type {{start: number, end: number, pitch: number}[]} */
  const found = [];
  song.forEach((pitch, i) => {
    if (pitch === null) return;
    const last = found.at(-1);
    if (last?.end === i && Math.abs(pitch - last.pitch) < BAR_SEMITONES && !onsets.includes(i)) last.end++;
    else found.push({ start: i, end: i + 1, pitch });
  });
  return found;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return parent.appendChild(element);
}

/**
 * Draws the hum over the melody, and returns a playhead to move across them.
 * @param {Element} svg
 * @param {Overlay} overlay
 */
export function drawOverlay(svg, overlay) {
  const { top, span } = pitchRange([...overlay.song, ...overlay.hum]);
  const length = overlay.song.length;
  const inner = add(svg, "svg", { x: "2%", width: "96%", overflow: "visible" });
  // Bars are placed in percentages, since a stretched viewBox would distort their corners.
  for (const { start, end, pitch } of bars(overlay)) {
    const [x, width] = [start, end - start - 0.5].map((steps) => `${(100 * steps) / length}%`);
    const [y, height] = [top - pitch - 0.65, 1.3].map((semitones) => `${(100 * semitones) / span}%`);
    add(inner, "rect", { x, y, width, height, rx: 3 });
  }
  const stretched = add(inner, "svg", { viewBox: `0 ${-top} ${length} ${span}`, preserveAspectRatio: "none" });
  add(stretched, "path", { class: "hum", d: curvePath(overlay.hum) });
  return add(inner, "line", { class: "playhead", y2: "100%" });
}
