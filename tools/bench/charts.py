#!/usr/bin/env python3
"""Draws the figures of run.py as a chart beside each JSON file. It needs Matplotlib."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

OURS, OTHERS = "#1f6fb2", "#9aa3ab"

# Each panel's bars, as (id, label). A label that starts with "*" is a peer or a ceiling.
PANELS = {
    "4K frames into an element": [
        ("element-cuda", "GPU, CUDA memory"),
        ("element-link", "*bare copy from pinned memory"),
        ("element-pool", "GPU, the sink's pool"),
        ("element-ordinary", "GPU, upstream's memory"),
        ("element-wrapped", "GPU, wrapped memory"),
        ("element-cpu", "CPU, all cores"),
        ("memcpy", "*memcpy, one core"),
        ("checksumsink", "*checksumsink hash=sha256"),
    ],
    "A cached file, one core": [
        ("one-core-turbo-avx512", "sum, turboshake128, AVX-512"),
        ("one-core-b3sum", "*b3sum"),
        ("one-core-avx512", "sum, AVX-512"),
        ("one-core-avx2", "sum, AVX2"),
        ("one-core-sha256", "*openssl dgst -sha256"),
        ("one-core-sha3-256", "*openssl dgst -sha3-256"),
        ("one-core-framehash", "*ffmpeg -f framehash"),
    ],
    "A cached file of 4 GiB, all cores": [
        ("all-cores-avx512", "sum, turboshake128, AVX-512"),
        ("all-cores-b3sum", "*b3sum"),
        ("all-cores-avx2", "sum, turboshake128, AVX2"),
        ("all-cores-b3sum-avx2", "*b3sum, AVX2"),
    ],
}


def draw_panel(axes: Any, title: str, bars: list[tuple[str, dict[str, Any]]]) -> None:
    for place, (label, figure) in enumerate(bars):
        median = figure["median"]
        spread = [[median - figure["least"]], [figure["most"] - median]]
        color = OTHERS if label.startswith("*") else OURS
        axes.barh(place, median, xerr=spread, color=color, error_kw={"linewidth": 0.8})
        axes.annotate(
            f"{median:.3g}",
            (figure["most"], place),
            (4, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set_yticks(range(len(bars)), [label.lstrip("*") for label, _ in bars])
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_title(f"{title} (GB/s)", loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)


def draw(path: Path) -> None:
    results = json.loads(path.read_text())
    figures = {figure["id"]: figure for figure in results["figures"]}
    panels = {
        title: bars
        for title, wanted in PANELS.items()
        if (bars := [(label, figures[id]) for id, label in wanted if id in figures])
    }

    heights = [len(bars) + 1 for bars in panels.values()]
    chart, axes = plt.subplots(
        len(panels), figsize=(8, 0.3 * sum(heights) + 1), height_ratios=heights, squeeze=False
    )
    for each, (title, bars) in zip(axes.flat, panels.items(), strict=True):
        draw_panel(each, title, bars)

    host = results["host"]
    parts = [gpu.split(",")[0] for gpu in host["gpus"]] + [
        f"{host['cores']} cores of {host['cpu']}"
    ]
    chart.suptitle(", ".join(parts))
    chart.tight_layout()
    chart.savefig(path.with_suffix(".png"), dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, nargs="+", help="files that run.py wrote")
    for path in parser.parse_args().json:
        draw(path)


if __name__ == "__main__":
    main()
