// Plays a matched passage from its contour, so that the song's file is not needed.

const VOLUME = 0.3;
const ATTACK_S = 0.008;
const RELEASE_S = 0.03;
const GLIDE_S = 0.004;
const HARMONICS = [0, 1, 0.45, 0.25, 0.1, 0.05];

/** @type {AudioContext | undefined} */
let context;
/** @type {OscillatorNode | undefined} */
let playing;

export function stopPlaying() {
  playing?.stop();
  playing = undefined;
}

/**
 * Stops what is playing and plays the song's side of `overlay`. Resolves when it ends or is stopped.
 * @param {import("./api.js").Overlay} overlay
 */
export function play({ song, onsets, step_s }) {
  stopPlaying();
  context ??= new AudioContext();
  const voice = new OscillatorNode(context, { periodicWave: new PeriodicWave(context, { imag: HARMONICS }) });
  const envelope = new GainNode(context, { gain: 0 });
  voice.connect(envelope).connect(context.destination);

  const startS = context.currentTime + 0.05;
  song.forEach((pitch, i) => {
    const timeS = startS + i * step_s;
    // A dip before each onset keeps repeated notes apart.
    if (pitch === null || onsets.includes(i + 1)) envelope.gain.setTargetAtTime(0, timeS, RELEASE_S / 2);
    else envelope.gain.setTargetAtTime(VOLUME, timeS, ATTACK_S);
    if (pitch !== null) voice.frequency.setTargetAtTime(440 * 2 ** ((pitch - 69) / 12), timeS, GLIDE_S);
  });
  const endS = startS + song.length * step_s;
  envelope.gain.setTargetAtTime(0, endS, RELEASE_S);
  voice.start(startS);
  voice.stop(endS + 5 * RELEASE_S);
  playing = voice;
  return new Promise((resolve) => voice.addEventListener("ended", resolve));
}
