"""Fits the ranker or the judge to searches that `fit` wrote, and prints its JSON for src/search.

Cross-validated figures go to stderr. A query's singer is its folder, or, where a set has all its
queries in one folder, its file name up to the first underscore.
"""

import argparse
import json
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.optimize
import scipy.special
from numpy.typing import NDArray

Array = NDArray[Any]
# From a network's outputs to the loss and its gradient.
Loss = Callable[[Array], tuple[float, Array]]

FOLDS = 4
CANDIDATES = 48
CONFIDENT = 0.85
# The share of hums whose song is taken to be missing from the database.
MISSING_SHARE = 0.25


@dataclass
class Network:
    """A linear function, in the first column, plus rectified units."""

    weights: Array
    biases: Array
    gains: Array

    def activate(self, inputs: Array) -> Array:
        units: Array = inputs @ self.weights + self.biases
        units[:, 1:] = np.maximum(units[:, 1:], 0)
        return units

    def apply(self, inputs: Array) -> Array:
        outputs: Array = self.activate(inputs) @ np.append(1, self.gains).astype(inputs.dtype)
        return outputs

    def to_json(self) -> str:
        units = [
            {"weights": [round(float(weight), 4) for weight in weights], "bias": round(float(bias), 4)}
            for weights, bias in zip(self.weights.T, self.biases, strict=True)
        ]
        hidden = [[round(float(gain), 4), unit] for gain, unit in zip(self.gains, units[1:], strict=True)]
        return json.dumps({"linear": units[0], "hidden": hidden}).replace("}], [", "}],\n[")


def train(inputs: Array, loss: Loss, hidden: int, decay: float) -> Network:
    # The floor keeps a measure that hardly varies here from getting a huge weight.
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 0.01
    standard = ((inputs - mean) / scale).astype(np.float32)
    width, units = inputs.shape[1], hidden + 1
    decays = np.concatenate(
        [np.tile([decay / 4] + [decay] * hidden, width), np.zeros(units), [decay] * hidden]
    )

    def unpack(flat: Array) -> Network:
        weights, biases, gains = np.split(flat.astype(np.float32), [width * units, (width + 1) * units])
        return Network(weights.reshape(width, units), biases, gains)

    def objective(flat: Array) -> tuple[float, Array]:
        network = unpack(flat)
        active = network.activate(standard)
        gains = np.append(1, network.gains).astype(np.float32)
        value, slopes = loss((active @ gains).astype(float))
        back = np.outer(slopes.astype(np.float32), gains)
        back[:, 1:] *= active[:, 1:] > 0
        gradient = np.concatenate([(standard.T @ back).ravel(), back.sum(axis=0), slopes @ active[:, 1:]])
        return value + float(decays @ flat**2), gradient + 2 * decays * flat

    start = np.random.default_rng(0).normal(0, 0.1, len(decays))
    best = unpack(
        scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    )
    weights = best.weights / scale[:, None]
    return Network(weights, best.biases - mean @ weights, best.gains)


def folds(rows: list[Any], by: str) -> Array:
    def group(row: dict[str, Any]) -> str:
        query = Path(row["query"])
        singer = query.stem.split("_")[0] if query.parent.name == "queries" else str(query.parent.parts[-2:])
        return singer if by == "singer" else str(row["song"])

    return np.array([zlib.crc32(group(row).encode()) % FOLDS for row in rows])


def set_weights(rows: list[Any]) -> Array:
    """A set of queries counts by the square root of its size, so that the largest does not rule."""
    _, sets, sizes = np.unique([row["set"] for row in rows], return_inverse=True, return_counts=True)
    weights: Array = sizes[sets] ** -0.5
    return weights / float(weights.mean())


def fit_ranker(names: list[str], rows: list[Any], args: argparse.Namespace) -> Network:
    """Maximises the right candidate's share of a softmax over each phrase's best candidates."""
    phrases = [
        (at, found[:CANDIDATES])
        for at, row in enumerate(rows)
        if row["study"]
        for found in row["study"]["phrases"]
    ]
    phrases = [(at, found) for at, found in phrases if any(candidate["right"] for candidate in found)]
    owner = np.array([at for at, _ in phrases])
    inputs = np.zeros((len(phrases), CANDIDATES, len(names)))
    right = np.zeros(inputs.shape[:2], bool)
    priors = np.full(right.shape, -np.inf)
    for at, (_, found) in enumerate(phrases):
        inputs[at, : len(found)] = [candidate["evidence"] for candidate in found]
        right[at, : len(found)] = [candidate["right"] for candidate in found]
        priors[at, : len(found)] = [candidate["prior"] for candidate in found]
    inputs[:, :, [name in args.without for name in names]] = 0
    weights = set_weights(rows)[owner, None]

    def fit(chosen: Array) -> Network:
        absent, wanted, weight = np.isinf(priors[chosen]), right[chosen], weights[chosen]

        def loss(outputs: Array) -> tuple[float, Array]:
            shares = scipy.special.softmax(np.where(absent, -np.inf, outputs.reshape(absent.shape)), axis=1)
            # The floor keeps a hum of the wrong song from pulling on the weights.
            share = (shares * wanted).sum(axis=1, keepdims=True)
            slopes = weight * shares * (share - wanted) / (share + 2e-3)
            return float(-(weight * np.log(share + 2e-3)).sum()), slopes.ravel()

        return train(inputs[chosen].reshape(-1, len(names)), loss, args.hidden, args.decay)

    def score(network: Network, chosen: Array) -> Array:
        scores: Array = (
            network.apply(inputs[chosen].reshape(-1, len(names))).reshape(-1, CANDIDATES) + priors[chosen]
        )
        return scores

    for by in args.by:
        fold, ranks = folds(rows, by)[owner], np.zeros(len(owner))
        for held in range(FOLDS):
            scores = score(fit(fold != held), fold == held)
            best = np.where(right[fold == held], scores, -np.inf).max(axis=1, keepdims=True)
            ranks[fold == held] = 1 + (scores > best).sum(axis=1)
        for name in sorted({row["set"] for row in rows}):
            inside = np.array([row["set"] == name for row in rows])
            count = sum(
                len(row["study"]["phrases"]) if row["study"] else 1 for row in rows if row["set"] == name
            )
            found = ranks[inside[owner]]
            figures = f"MRR {(1 / found).sum() / count:.4f}, top-10 {(found <= 10).sum() / count:.4f}"
            print(f"{name}, {count} phrases, by {by}: {figures}", file=sys.stderr)

    everything = np.ones(len(owner), bool)
    network = fit(everything)
    # A softmax leaves the level open; put the median weakest candidate at zero.
    network.biases[0] -= np.median(np.sort(score(network, everything), axis=1)[:, -16])
    return network


def fit_judge(rows: list[Any], args: argparse.Namespace) -> Network:
    """Fits the chance that the first match is right, with each hum's song present and left out."""
    rows = [row for row in rows if row["study"] and row["study"]["signs_without"]]
    inputs = np.array([row["study"][key] for key in ("signs", "signs_without") for row in rows])
    right = np.array([row["study"]["rank"] == 1 for row in rows] + [False] * len(rows))
    present = np.arange(len(inputs)) < len(rows)
    weights = np.where(present, 1 - MISSING_SHARE, MISSING_SHARE) * np.tile(set_weights(rows), 2)

    def fit(chosen: Array) -> Network:
        def loss(odds: Array) -> tuple[float, Array]:
            surprise = np.logaddexp(0, odds) - right[chosen] * odds
            return float(weights[chosen] @ surprise), weights[chosen] * (
                scipy.special.expit(odds) - right[chosen]
            )

        return train(inputs[chosen], loss, args.hidden, args.decay)

    fold, chances = np.tile(folds(rows, "singer"), 2), np.zeros(len(inputs))
    for held in range(FOLDS):
        chances[fold == held] = scipy.special.expit(fit(fold != held).apply(inputs[fold == held]))
    sets = np.array([row["set"] for row in rows] * 2)
    for name in np.unique(sets):
        inside, sure = sets == name, chances >= CONFIDENT
        print(
            f"{name}: confident {sure[inside & present].mean():.3f},"
            f" of which right {right[inside & present & sure].mean():.3f};"
            f" confident without the song {sure[inside & ~present].mean():.3f};"
            f" mean confidence {np.average(chances[inside], weights=weights[inside]):.3f}"
            f" for {np.average(right[inside], weights=weights[inside]):.3f} right",
            file=sys.stderr,
        )
    for low in np.arange(0, 1, 0.2):
        inside = (low <= chances) & (chances < low + 0.2)
        said, was = (np.average(values[inside], weights=weights[inside]) for values in (chances, right))
        print(f"confidence {said:.3f}: right {was:.3f} of {inside.sum()}", file=sys.stderr)
    return fit(np.ones(len(inputs), bool))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["ranker", "judge"])
    parser.add_argument("searches", type=Path, nargs="+")
    parser.add_argument("--hidden", type=int, default=0, help="rectified units")
    parser.add_argument("--decay", type=float, default=1.0, help="the pull of the weights towards zero")
    parser.add_argument("--by", nargs="*", default=["singer", "song"], help="what to cross-validate by")
    parser.add_argument("--without", nargs="*", default=[], help="measures to leave out")
    args = parser.parse_args()
    rows = []
    for path in args.searches:
        head, *searches = (json.loads(line) for line in path.read_text(encoding="utf-8").splitlines())
        rows += [{**row, "set": f"{path.stem}, {'/'.join(Path(row['set']).parts[-2:])}"} for row in searches]
    network = fit_ranker(head["measures"], rows, args) if args.model == "ranker" else fit_judge(rows, args)
    print(network.to_json())


if __name__ == "__main__":
    main()
