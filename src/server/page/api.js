// Calls of the server, which api/openapi.json describes. Addresses are relative, so that a proxy may add a prefix.

/**
 * @typedef {(number | null)[]} Curve MIDI pitches, with null in a rest.
 * @typedef {{step_s: number, song: Curve, hum: Curve, onsets: number[]}} Overlay
 * @typedef {{name: string, title: string | null, artist: string | null}} Named
 * @typedef {Named & {confidence: number, start_s: number, end_s: number, overlay?: Overlay}} Match
 * @typedef {{confident: boolean, matches: Match[], timing_ms: Record<string, number>}} Answer
 * @typedef {{songs: (Named & {duration_s: number})[], more: boolean}} SongPage
 * @typedef {{songs: number, hours: number, bytes: {total: number}}} Stats
 */

/** A failure with one of the API's codes, or one of the page's own. */
export class Problem extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message = code) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 * @param {RequestInit} request
 */
async function call(path, parameters = {}, request = {}) {
  let response, body;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, request);
    body = await response.json();
  } catch {
    // A proxy may refuse a large upload with a page of its own.
    throw new Problem(response?.status === 413 ? "too_large" : "unreachable", "the file is too large");
  }
  if (!response.ok) throw new Problem(body.code, body.error);
  return body;
}

/**
 * @param {File} file
 * @returns {Promise<Answer>}
 */
export const query = (file) => call("query", { name: file.name, top: "5", overlay: "true" }, { method: "POST", body: file });

/**
 * @param {string} text
 * @param {number} offset
 * @returns {Promise<SongPage>}
 */
export const songs = (text, offset) => call("songs", { q: text, offset: String(offset) });

/** @returns {Promise<Stats>} */
export const stats = () => call("stats");
