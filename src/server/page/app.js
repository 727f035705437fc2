// The stage: record or take a file, ask the server, and say in plain words what came of it.

import * as api from "./api.js";
import { find } from "./dom.js";
import { startLibrary } from "./library.js";
import { LivePitch } from "./live.js";
import { record } from "./recorder.js";
import { clearResults, showResults } from "./results.js";

const LONGEST_RECORDING_S = 20;
/** Recording ends by itself at a rest this long, once there is enough of a tune. */
const CLOSING_REST_S = 2;
const ENOUGH_VOICED_S = 4;

/**
 * A headline and a hint for each code. Without a hint, the server's own message is shown.
 * @type {Record<string, [string, string?]>}
 */
const PROBLEMS = {
  silent: ["Too quiet", "Hardly any sound came through. Move closer to the microphone and try again."],
  noise: ["No tune heard", "There was sound, but no melody in it. Try again somewhere quieter."],
  too_short: ["Too short", "Hum for five seconds or more. A whole line of the song works best."],
  one_note: ["Only one note", "The pitch never moved. Hum a part of the song that goes up and down."],
  refused: ["Microphone refused", "Allow the microphone for this site in your browser's address bar, then try again."],
  no_microphone: ["No microphone found", "Plug one in and try again."],
  microphone_failed: ["The microphone did not start", "Another program may be using it. Close that and try again."],
  insecure: ["No microphone at this address", "Browsers give the microphone only to pages on localhost or HTTPS."],
  unreadable: ["That file cannot be read"],
  too_large: ["That file is too large"],
  busy: ["The server is busy", "Try again in a moment."],
  unreachable: ["No answer from the server", "Check that qbhdb serve is still running, then try again."],
};

const stage = find("#stage");
const button = find("#record");
const picker = /** @type {HTMLInputElement} */ (find("#file"));
/**
 * Ends the recording, while there is one.
 * @type {(() => File) | undefined}
 */
let finishRecording;
/** Whether the browser is being asked for the microphone. A person may leave that unanswered, and drop a file. */
let isOpening = false;

/**
 * @param {"idle" | "opening" | "searching" | "recording" | "problem"} state
 * @param {string} headline
 * @param {string} hint
 */
function say(state, headline, hint) {
  stage.dataset.state = state;
  button.ariaLabel = state === "recording" ? "Stop and search" : "Record";
  button.style.removeProperty("--level");
  find("#headline").textContent = headline;
  find("#hint").textContent = hint;
}

/** @param {unknown} error */
function sayProblem(error) {
  const { code, message } = /** @type {api.Problem} */ (error);
  const [headline, hint] = PROBLEMS[code] ?? ["Something went wrong"];
  say("problem", headline, hint ?? `${message.charAt(0).toUpperCase()}${message.slice(1)}.`);
}

/** @param {File} file */
async function search(file) {
  clearResults();
  say("searching", "Searching…", "Comparing your tune with the songs.");
  try {
    const answer = await api.query(file);
    showResults(answer);
    const [best] = answer.matches;
    const tookMs = Math.ceil(Object.values(answer.timing_ms).reduce((a, b) => a + b));
    if (answer.confident) say("idle", "Found it", `That is “${best.title ?? best.name}”, found in ${tookMs} ms. Press the button to hum another.`);
    else say("idle", "No confident match", "The song may not be in this database. Try humming for longer, or another part of it.");
  } catch (error) {
    sayProblem(error);
  }
}

async function startRecording() {
  clearResults();
  say("opening", "Opening the microphone…", "Allow it if your browser asks.");
  const live = new LivePitch();
  isOpening = true;
  try {
    finishRecording = await record((block, rateHz) => {
      live.add(block, rateHz);
      button.style.setProperty("--level", live.level.toFixed(2));
      const fellSilent = live.voicedS > ENOUGH_VOICED_S && live.restingS > CLOSING_REST_S;
      if (fellSilent || live.elapsedS > LONGEST_RECORDING_S) searchRecording();
    });
    say("recording", "Listening…", "Keep going for about eight seconds. Then press the button, or just stop humming.");
  } catch (error) {
    sayProblem(error);
  }
  isOpening = false;
}

function stopRecording() {
  const file = finishRecording?.();
  finishRecording = undefined;
  return file;
}

function searchRecording() {
  const file = stopRecording();
  if (file) search(file);
}

/** @param {FileList | null | undefined} files */
function searchFile(files) {
  if (!files?.length || stage.dataset.state === "searching") return;
  stopRecording();
  new LivePitch();
  search(files[0]);
}

button.addEventListener("click", () => {
  if (finishRecording) searchRecording();
  else if (!isOpening && stage.dataset.state !== "searching") startRecording();
});
find("#choose").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  searchFile(picker.files);
  // Otherwise choosing the same file again would raise no event.
  picker.value = "";
});
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") searchFile(event.dataTransfer.files);
  });
}

if (!isSecureContext) sayProblem(new api.Problem("insecure"));
startLibrary();
