#!/usr/bin/env python3
"""Draws what `treekeccak-papers reproduce --json` printed, beside the papers' own figures.

The charts go next to the file. It needs Matplotlib.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

Medians = dict[str, float]

TEAMS = {
    "one": "1 thread",
    "sheets": "5 threads, sheets",
    "planes": "5 threads, planes",
    "lanes": "25 threads",
    "shuffles": "25 threads, shuffles",
}
LAUNCHERS = {"host": "the host", "manager": "a manager kernel", "graph": "a CUDA graph"}
PLACES = {"resident": "without transfers", "copied": "with transfers"}
HEIGHT, SIZE = 3, 4  # among the parts of an id

LEE_TABLE_2_GBITS = [0.38, 1.80, 5.73, 7.04, 19.34, 28.51, 27.63]
SEVESTRE_MBYTES = {
    "mode1/cpu": ("mode 1, CPU alone", 15),
    "mode1/plain": ("mode 1, GPU", 682),
    "mode1/overlapped": ("mode 1, overlapped", 1032),
    "mode1/streams": ("mode 1, with streams", 1219),
    "mode2/cpu": ("mode 2, CPU alone", 14),
    "mode2/streams": ("mode 2, with streams", 1183),
    "keystream/streams": ("keystream", 1183),
}


def draw_curve(
    axes: Any, medians: Medians, prefix: str, place: str, along: int, label: str
) -> None:
    points = [
        (int(id.split("/")[along].lstrip("h")), median)
        for id, median in medians.items()
        if id.startswith(prefix) and id.endswith(place)
    ]
    axes.plot(*zip(*points, strict=True), marker=".", label=label)


def draw_lee(medians: Medians) -> Any:
    chart, rows = plt.subplots(3, 2, figsize=(10, 10), sharey="row")
    for (place, transfers), column in zip(PLACES.items(), rows.T, strict=True):
        by_height, by_size, by_launcher = column
        for team, label in TEAMS.items():
            draw_curve(by_height, medians, f"figure10/{team}/", place, HEIGHT, label)
            draw_curve(by_size, medians, f"figure11/{team}/", place, SIZE, label)
        for launcher, label in LAUNCHERS.items():
            draw_curve(by_launcher, medians, f"figure12/one/{launcher}/", place, HEIGHT, label)
        for axes in (by_height, by_launcher):
            paper = [gbits / 8 for gbits in LEE_TABLE_2_GBITS]
            axes.plot(range(1, 8), paper, "k--", label="the paper's Table 2, GTX 780")
            axes.set_xlabel("height")
        by_size.set_xscale("log", base=2)
        by_size.set_xlabel("bytes, at height 6")
        for number, axes in enumerate(column, 10):
            axes.set(title=f"Fig. {number}, {transfers}", yscale="log", ylabel="GB/s")
            axes.grid(alpha=0.3)
            axes.legend(fontsize="x-small", loc="lower right")
    return chart


def draw_sevestre(medians: Medians) -> Any:
    chart, axes = plt.subplots(figsize=(8, 4.5))
    places = range(len(SEVESTRE_MBYTES))
    ours = [1000 * medians[id] for id in SEVESTRE_MBYTES]
    labels, his = zip(*SEVESTRE_MBYTES.values(), strict=True)
    for shift, values, label, color in (
        (-0.2, ours, "here", "#1f6fb2"),
        (0.2, his, "the paper, GTS 250", "#9aa3ab"),
    ):
        bars = axes.barh([each + shift for each in places], values, 0.4, label=label, color=color)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
    axes.set_yticks(places, labels)
    axes.set(xscale="log", xlabel="MB/s")
    axes.margins(x=0.15)
    axes.invert_yaxis()
    axes.legend()
    return chart


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsonl", type=Path, help="the figures of both papers")
    path = parser.parse_args().jsonl
    figures = [json.loads(line) for line in path.read_text().splitlines()]
    medians = {figure["id"]: figure["median"] for figure in figures}

    for name, draw in (("lee", draw_lee), ("sevestre", draw_sevestre)):
        chart = draw(medians)
        chart.suptitle(figures[0]["hardware"])
        chart.tight_layout()
        chart.savefig(
            path.with_name(f"{path.stem}-{name}.png"), dpi=90, metadata={"Software": None}
        )


if __name__ == "__main__":
    main()
