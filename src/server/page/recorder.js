// From the microphone to a WAV file.

import { Problem } from "./api.js";

const UPLOAD_RATE_HZ = 16000;
const LOW_PASS_HZ = 4000;
const BLOCK_LENGTH = 512;

/** @type {Record<string, string>} */
const MICROPHONE_PROBLEMS = { NotAllowedError: "refused", SecurityError: "refused", NotFoundError: "no_microphone" };

/**
 * Records until the returned function is called, which gives the file.
 * @param {(block: Float32Array, rateHz: number) => void} onBlock
 * @returns {Promise<() => File>}
 */
export async function record(onBlock) {
  if (!isSecureContext) throw new Problem("insecure");
  // Safari lets a context run only if it is made while the press is being handled.
  const context = new AudioContext();
  /** @type {MediaStream | undefined} */
  let stream;
  const release = () => {
    stream?.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    await context.audioWorklet.addModule("capture.worklet.js");
    // A browser's voice processing takes a steady hum for noise, and removes it.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    stream = await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    release();
    throw new Problem(MICROPHONE_PROBLEMS[/** @type {Error} */ (error).name] ?? "microphone_failed");
  }

  const decimation = Math.max(1, Math.round(context.sampleRate / UPLOAD_RATE_HZ));
  const rateHz = Math.round(context.sampleRate / decimation);
  const capture = new AudioWorkletNode(context, "capture", {
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { decimation, blockLength: BLOCK_LENGTH },
  });
  /** @type {Float32Array[]} */
  const blocks = [];
  capture.port.onmessage = ({ data }) => {
    blocks.push(data);
    onBlock(data, rateHz);
  };
  const lowPass = new BiquadFilterNode(context, { type: "lowpass", frequency: LOW_PASS_HZ });
  context.createMediaStreamSource(stream).connect(lowPass).connect(capture).connect(context.destination);

  return () => {
    capture.port.onmessage = null;
    release();
    return wav(blocks, rateHz);
  };
}

/**
 * A mono, 16-bit file.
 * @param {Float32Array[]} blocks
 * @param {number} rateHz
 */
function wav(blocks, rateHz) {
  const bytes = 2 * BLOCK_LENGTH * blocks.length;
  const samples = blocks.map((block) => Int16Array.from(block, (x) => 32767 * Math.max(-1, Math.min(1, x))));
  const format = [Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(rateHz, 2 * rateHz), Uint16Array.of(2, 16)];
  const parts = ["RIFF", Uint32Array.of(36 + bytes), "WAVE", "fmt ", ...format, "data", Uint32Array.of(bytes)];
  return new File([...parts, ...samples], "hum.wav");
}
