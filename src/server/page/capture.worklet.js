// Runs on the audio thread, and hands the page every n-th sample of the microphone, a block at a time.

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    /** @param {{processorOptions: {decimation: number, blockLength: number}}} options */
    constructor({ processorOptions }) {
      super();
      this.decimation = processorOptions.decimation;
      this.block = new Float32Array(processorOptions.blockLength);
      this.seen = 0;
      this.filled = 0;
    }

    /** @param {Float32Array[][]} inputs */
    process(inputs) {
      for (const sample of inputs[0][0] ?? []) {
        if (this.seen++ % this.decimation !== 0) continue;
        this.block[this.filled++] = sample;
        if (this.filled === this.block.length) {
          this.port.postMessage(this.block.slice());
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
