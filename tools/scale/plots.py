"""The plots of docs/benchmarks.md."""

from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter


def label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set(title=title, xlabel=x, ylabel=y, xscale="log")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3, which="both")
    axes.legend()


def plot_accuracy(axes: Axes, places: list[float], reports: list[dict[str, Any]]) -> None:
    axes.plot(places, [report["top"]["10"] for report in reports], "o-", label="top-10")
    axes.plot(places, [report["mrr"] for report in reports], "o-", label="MRR")


def draw(results: dict[str, Any], folder: Path) -> None:
    def reports(kind: str) -> list[dict[str, Any]]:
        found = [report for name, report in results.items() if name.split()[0] == kind]
        return sorted(found, key=lambda report: (report["songs"], report["work"]["postings"]))

    figure = Figure(figsize=(10, 7.5), layout="constrained")
    (time, accuracy), (effort, peers) = figure.subplots(2, 2)

    songs = [report["songs"] for report in reports("warm")]
    for percentile, name in (("p99", "p99"), ("p50", "median")):
        time.plot(songs, [report["search_ms"][percentile] for report in reports("warm")], "o-", label=name)
    time.set_yscale("log")
    label(time, "Time against size", "songs", "search, ms")
    plot_accuracy(accuracy, songs, reports("warm"))
    label(accuracy, "Accuracy against size", "songs", "")
    plot_accuracy(effort, [report["search_ms"]["p50"] for report in reports("effort")], reports("effort"))
    label(effort, "Recall against time, by --effort", "median search, ms", "")

    for name, runs in results.get("faiss", {}).items():
        points = [(run["look_up_ms"], run["mrr"]) for run in runs]
        peers.plot(*zip(*points, strict=True), "o-" if name == "qbhdb" else ".", label=name)
    label(peers, "Against every FAISS setting", "median look-up, ms", "MRR of one look")
    figure.savefig(folder / "scale.png", dpi=90)
