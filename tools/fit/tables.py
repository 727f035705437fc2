"""Fits the hash tables to vectors that `fit --shape` wrote, and prints src/index/tables.json."""

import json
import sys
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

HASH_BITS = 28
MOST_BITS_PER_AXIS = 6
WEIGHT_SCALE = 1000
# A pair further apart than this, in the vectors' units, is taken for a chance neighbour.
FURTHEST_PAIR = 60
# The scale of a logistic distribution over its mean absolute deviation.
LOGISTIC_SCALE = 1 / (2 * np.log(2))


def fit_table(shape: dict[str, int], songs: Matrix, hummed: Matrix, written: Matrix) -> dict[str, Any]:
    """Projects on the directions where melodies differ most, against how much singers err."""
    ridge = 0.3 * np.eye(songs.shape[1])
    _, directions = scipy.linalg.eigh(np.cov(songs.T), np.cov((hummed - written).T) + ridge)
    directions = directions.T[::-1]
    weights = np.round(directions / np.abs(directions).max(axis=1, keepdims=True) * WEIGHT_SCALE)
    weights = weights[(written @ weights.T).std(axis=0) > WEIGHT_SCALE / 2]

    axes: list[dict[str, Any]] = []
    widths = []
    for row in weights:
        slope, offset = np.polyfit(hummed @ row, written @ row, 1)
        spread = np.abs(written @ row - slope * (hummed @ row) - offset).mean() * LOGISTIC_SCALE
        widths.append((songs @ row).std() / max(spread, WEIGHT_SCALE / 4))
        fitted = {"slope": round(slope, 3), "offset": round(offset), "spread": round(spread)}
        axes.append({"weights": row.astype(int).tolist(), **fitted})

    bit_axes: list[int] = []
    for _ in range(HASH_BITS):
        axis = int(np.argmax(widths))
        bit_axes.append(axis)
        widths[axis] = widths[axis] / 2 if bit_axes.count(axis) < MOST_BITS_PER_AXIS else 0

    used = sorted(set(bit_axes))
    for axis in used:
        intervals = 2 ** bit_axes.count(axis)
        cuts = np.quantile(songs @ weights[axis], np.arange(1, intervals) / intervals)
        axes[axis]["cuts"] = cuts.astype(int).tolist()
    return {
        "shape": shape,
        "axes": [axes[axis] for axis in used],
        "bit_axes": [used.index(axis) for axis in bit_axes],
    }


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as lines:
        head, *hums = (json.loads(line) for line in lines)
    tables = []
    for number, shape in enumerate(head["shapes"]):
        songs = np.array([vector for table, vector in head["vectors"] if table == number], float)
        pairs = np.array([pair[1:] for hum in hums for pair in hum["pairs"] if pair[0] == number], float)
        pairs = pairs[np.abs(pairs[:, 0] - pairs[:, 1]).sum(axis=1) <= FURTHEST_PAIR]
        print(f"{shape}: {len(songs)} segments, {len(pairs)} pairs", file=sys.stderr)
        tables.append(fit_table(shape, songs, pairs[:, 0], pairs[:, 1]))
    print(json.dumps({"tables": tables}, separators=(",", ":")).replace('{"weights', '\n{"weights'))


if __name__ == "__main__":
    main()
