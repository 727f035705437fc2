"""Tracks the melody of recordings with Essentia's Melodia, as its documentation sets it up.

    python melodia.py OUTPUT_FOLDER RECORDING...

Writes a `seconds,Hz` file for each recording, and prints the CPU seconds that decoding and analysis took.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

RATE = 44_100
HOP = 128


def main(output: Path, recordings: list[Path]) -> None:
    # Essentia makes its classes at run time, so there are no types to check against.
    essentia = import_module("essentia.standard")
    cpu_s = 0.0
    for recording in recordings:
        started = time.process_time()
        samples = essentia.EqloudLoader(filename=str(recording), sampleRate=RATE)()
        track, _ = essentia.PredominantPitchMelodia(frameSize=2048, hopSize=HOP)(samples)
        cpu_s += time.process_time() - started
        rows = (f"{frame * HOP / RATE:.4f},{hz:.2f}\n" for frame, hz in enumerate(track))
        (output / f"{recording.stem}.csv").write_text("seconds,Hz\n" + "".join(rows))
    print(cpu_s)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
