"""FAISS, in memory, on our segments and our query windows."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned
from numpy.typing import NDArray

Array = NDArray[Any]
# A window's table, vector and weight.
Window = tuple[int, list[int], float]

DIMS = 12
LISTS = 16384
TRAINING_POINTS = 24 * LISTS
PROBES = (1, 2, 4, 8, 16)
# FAISS may leave out the windows that weigh less than this, as our probing mostly does.
LEAST_WEIGHTS = (0.0, 0.3)


@dataclass
class Run:
    setting: str
    look_up_ms: float
    # For each hum, pairs of a window and a segment.
    hits: list[list[list[int]]]


def build(vectors: Array, ids: Array) -> dict[str, faiss.IndexIVF]:
    """An exact and a fast-scan index of one table, which share their lists."""
    sample = vectors[np.random.default_rng(0).choice(len(vectors), TRAINING_POINTS)]
    quantizer = faiss.IndexHNSWFlat(DIMS, 16)
    clustering = faiss.Clustering(DIMS, LISTS)
    clustering.niter, clustering.min_points_per_centroid = 6, 1
    clustering.train(sample, quantizer)
    lists = quantizer.search(vectors, 1)[1].ravel()
    direct = faiss.ScalarQuantizer.QT_8bit_direct
    exact = faiss.IndexIVFScalarQuantizer(quantizer, DIMS, LISTS, direct, faiss.METRIC_L2, False)
    coded = faiss.IndexIVFPQ(quantizer, DIMS, LISTS, DIMS, 4)
    coded.by_residual = False
    for index in (exact, coded):
        index.train(sample)
        add_preassigned(index, vectors, lists, ids)
    fast_scan = faiss.IndexIVFPQFastScan(coded)
    fast_scan.referenced_objects = [coded]
    return {f"IVF{LISTS}_HNSW16,SQ8": exact, f"IVF{LISTS}_HNSW16,PQ{DIMS}x4fs": fast_scan}


def look_up(
    indexes: list[faiss.IndexIVF], windows: list[Window], least_weight: float, hits: int
) -> tuple[float, list[list[int]]]:
    """The seconds that FAISS itself takes for one hum, and its hits."""
    chosen = [number for number, window in enumerate(windows) if window[2] >= least_weight]
    seconds, pairs = 0.0, []
    for table, index in enumerate(indexes):
        numbers = np.array([number for number in chosen if windows[number][0] == table])
        if len(numbers):
            queries = np.array([windows[number][1] for number in numbers], np.float32)
            started = time.perf_counter()
            found = index.search(queries, -(-hits // len(chosen)))[1]
            seconds += time.perf_counter() - started
            pairs += np.column_stack([numbers[np.nonzero(found >= 0)[0]], found[found >= 0]]).tolist()
    return seconds, pairs


def load(segments: Path) -> list[dict[str, faiss.IndexIVF]]:
    rows = np.fromfile(segments, np.uint8).reshape(-1, 1 + DIMS)
    # FAISS breaks ties by the order of its lists, which must not put the hummed songs first.
    shuffle = np.random.default_rng(0).permutation
    members = (shuffle(np.flatnonzero(rows[:, 0] == table)) for table in np.unique(rows[:, 0]))
    return [build(rows[ids, 1:].astype(np.float32), ids) for ids in members]


def runs(tables: list[dict[str, faiss.IndexIVF]], hums: list[list[Window]], hits: int) -> Iterator[Run]:
    """Looks every hum up at every setting, on one thread."""
    faiss.omp_set_num_threads(1)
    for kind, least_weight, probes in product(tables[0], LEAST_WEIGHTS, PROBES):
        indexes = [table[kind] for table in tables]
        for index in indexes:
            index.nprobe = probes
        seconds, found = zip(*(look_up(indexes, hum, least_weight, hits) for hum in hums), strict=True)
        setting = f"{kind}, {probes} lists, windows from {least_weight}"
        yield Run(setting, float(np.median(seconds)) * 1e3, list(found))
