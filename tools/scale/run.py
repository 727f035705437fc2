"""Measures qbhdb from 2,048 songs to a million, beside FAISS, and draws the plots of docs/benchmarks.md.

    python tools/scale/run.py DATA/mir-qbsh WORK

It needs Linux, GNU time, the packages in requirements.txt, 35 GB in WORK, and the right to lock 14 GB
of memory. Results are kept in WORK/results.json, and a second run takes only the steps that are missing.
"""

import argparse
import json
import mmap
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import peer
import plots

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "target" / "release"
EFFORTS = (0.125, 0.25, 0.5, 1, 2, 4)
PROBE_SHARES = (0.06, 0.125, 0.25, 0.5, 1, 2, 4)
# The comparisons with FAISS and with an exhaustive search are made at this many distractors.
COMPARED = 100_000
MAP_LOCKED = 0x2000


def output(*command: object) -> list[Json]:
    """The JSON lines that a command prints."""
    done = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


class Bench:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work, self.saved = data, work, work / "results.json"
        self.results: Json = json.loads(self.saved.read_text()) if self.saved.exists() else {}

    def step(self, name: str, measure: Callable[..., object], *arguments: object) -> None:
        if name not in self.results:
            self.results[name] = measure(*arguments)
            self.saved.write_text(json.dumps(self.results, indent=1))
        print(name, json.dumps(self.results[name]), flush=True)

    def db(self, size: int) -> Path:
        return self.work / f"db-{size}"

    def files(self, size: int) -> list[Path]:
        return [file for file in self.db(size).rglob("*") if file.is_file() and file.stat().st_size]

    def truth(self, every: int) -> Path:
        lines = (self.data / "truth.tsv").read_text().splitlines()[::every]
        path = self.work / f"truth-{every}.tsv"
        path.write_text("".join(f"{self.data}/{line}\n" for line in lines))
        return path

    def ingest(self, size: int) -> Json:
        songs, tunes, usage = self.data / "songs", self.work / "tunes", self.work / "usage.json"
        shutil.rmtree(self.db(size), ignore_errors=True)
        tunes.mkdir(exist_ok=True)
        if size:
            generate = [PROGRAMS / "examples" / "distractors", songs, "--out", tunes, "--count", size]
            subprocess.run([str(word) for word in generate], check=True)
        timed = ["time", "-o", usage, "-f", '{"seconds": %e, "peak_kb": %M}']
        summary = output(*timed, PROGRAMS / "qbhdb", "ingest", "--json", "--db", self.db(size), songs, tunes)
        shutil.rmtree(tunes)
        disk = sum(file.stat().st_size for file in self.files(size))
        return {**json.loads(usage.read_text()), "songs": summary[-1]["songs"], "bytes": disk}

    def evaluate(
        self, size: int, every: int, flags: tuple[object, ...] = (), prefix: tuple[object, ...] = ()
    ) -> Json:
        command = [PROGRAMS / "qbhdb", "eval", "--json", "--no-priors", "--threads", 1, "--db", self.db(size)]
        return output(*prefix, *command, *flags, self.truth(every))[0]

    @contextmanager
    def resident(self, size: int) -> Iterator[None]:
        """Keeps the database in memory, since some systems page out whatever lies idle."""
        with ExitStack() as maps:
            for file in self.files(size):
                with file.open("rb") as opened:
                    flags = mmap.MAP_SHARED | MAP_LOCKED
                    maps.enter_context(mmap.mmap(opened.fileno(), 0, flags, mmap.PROT_READ))
            yield

    def evict(self, size: int) -> None:
        for file in self.files(size):
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def cold(self, size: int) -> Json:
        """The first few queries after the page cache has lost the database."""
        self.evict(size)
        return self.evaluate(size, 150)

    def confined(self, size: int, cgroup: Path) -> Json:
        """With memory, page cache included, held to a quarter of the database."""
        limit = next(filter(Path.exists, (cgroup / "memory.max", cgroup / "memory.limit_in_bytes")))
        limit.write_text(str(self.results[f"ingest {size}"]["bytes"] // 4))
        self.evict(size)
        return self.evaluate(
            size, 8, (), ("sh", "-c", 'echo $$ > "$0" && exec "$@"', cgroup / "cgroup.procs")
        )

    def beside_faiss(self) -> Json:
        tool = [PROGRAMS / "examples" / "scale", "--db", self.db(COMPARED), "--truth", self.truth(4)]
        segments = self.work / "segments"
        exported = output(*tool, "export", segments)[0]
        faiss = []
        for number, run in enumerate(peer.runs(peer.load(segments), exported["windows"], exported["hits"])):
            hits = self.work / f"hits-{number}.json"
            hits.write_text(json.dumps(run.hits))
            faiss.append({"setting": run.setting, "look_up_ms": run.look_up_ms, "hits": hits})
        scores = output(*tool, "rerank", *(run["hits"] for run in faiss))
        for result, score in zip(faiss, scores, strict=True):
            Path(str(result.pop("hits"))).unlink()
            result["mrr"] = score["mrr"]
        segments.unlink()
        return {"faiss": faiss, "qbhdb": output(*tool, "probe", *PROBE_SHARES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with songs/ and truth.tsv")
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[0, 10_000, COMPARED, 1_000_000], help="distractors"
    )
    parser.add_argument(
        "--cgroup", type=Path, help="a memory cgroup that you may write to, for the run beyond RAM"
    )
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    build = ["cargo", "build", "--release", "--bin=qbhdb", "--example=scale", "--example=distractors"]
    subprocess.run(build, check=True, cwd=ROOT)

    bench = Bench(args.data.resolve(), args.work.resolve())
    for size in args.sizes:
        bench.step(f"ingest {size}", bench.ingest, size)
        with bench.resident(size):
            bench.step(f"warm {size}", bench.evaluate, size, 1)
            if size >= COMPARED:
                bench.step(f"unconfined {size}", bench.evaluate, size, 8)
            if size == COMPARED:
                for effort in EFFORTS:
                    bench.step(f"effort {effort}", bench.evaluate, size, 4, ("--effort", effort))
                bench.step("faiss", bench.beside_faiss)
                bench.step("indexed", bench.evaluate, size, 16)
                bench.step("exhaustive", bench.evaluate, size, 16, ("--exhaustive",))
        if size >= COMPARED:
            bench.step(f"cold {size}", bench.cold, size)
            if args.cgroup:
                bench.step(f"confined {size}", bench.confined, size, args.cgroup)
    plots.draw(bench.results, ROOT / "docs")


if __name__ == "__main__":
    main()
