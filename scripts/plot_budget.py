#!/usr/bin/env python3
"""Draws the plot of docs/performance.md from `spillway-bench budget-curve --json FIGURES`.

Usage: scripts/plot_budget.py FIGURES OUT.png       (needs matplotlib)
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

JOBS = {"heat": "#1a7a98", "conjugate gradients": "#c2571a"}
TICKS = (0.5, 1, 2, 4, 8)


def draw(figures_file: Path, out: Path) -> None:
    run = json.loads(figures_file.read_text(encoding="utf-8"))
    figure, panels = plt.subplots(1, len(JOBS), figsize=(10, 3.6), layout="constrained")
    for axes, (job, colour) in zip(panels, JOBS.items(), strict=True):
        points = [
            (float(found[1]), entry["value"])
            for entry in run["figures"]
            if (found := re.fullmatch(job + r" at (\S+) of the budget", entry["name"]))
        ]
        axes.axvline(1, color="grey", linewidth=1, linestyle="--")
        axes.plot(*zip(*points, strict=True), "o-", color=colour, linewidth=2)
        axes.set(title=job.capitalize(), xscale="log", ylabel="Gcell/s", ylim=(0, None))
        axes.set_xlabel("Memory needed in core, over the device budget")
        axes.set_xticks(TICKS, [str(tick) for tick in TICKS])
        axes.minorticks_off()
    figure.suptitle(run["device_name"])
    figure.savefig(out, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(*map(Path, sys.argv[1:]))
