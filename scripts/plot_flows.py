#!/usr/bin/env python3
"""Draws the plots of docs/weno.md from what `scripts/gpu-check flows` leaves.

Usage: scripts/plot_flows.py RESULTS SPECTRAL_FILE OUT.png       (needs numpy and matplotlib)
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

OURS = {"color": "#1a7a98", "linewidth": 2}
THEIRS = {"color": "black", "linewidth": 1, "linestyle": "--"}


def draw(results: Path, spectral_file: Path, out: Path) -> None:
    time, energy, enstrophy = np.loadtxt(results / "taylor-green.txt").T
    spectral = np.loadtxt(spectral_file)
    spectral = spectral[spectral[:, 0] <= time[-1]]
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    for axes, name, ours, column in (
        (left, "kinetic energy", energy, 1),
        (middle, "enstrophy", enstrophy, 3),
    ):
        axes.plot(time, ours, label="spillway-weno, 256³", **OURS)
        axes.plot(spectral[:, 0], spectral[:, column], label="spectral, 512³", **THEIRS)
        axes.set(title=f"Taylor-Green: {name}", xlabel="t")
        axes.legend(frameon=False)

    x, density = np.loadtxt(results / "viscous-shock-tube.txt").T
    right.plot(x, density, label=f"spillway-weno, {x.size} x {x.size // 2}", **OURS)
    right.plot(0.8617, 117.645, "k+", markersize=12, label="highest in Zhou, Xu and Liu")
    right.set(
        title="Viscous shock tube: density on the floor", xlabel="x", xlim=(0.3, 1), ylim=(15, 150)
    )
    right.legend(frameon=False, loc="upper left")
    figure.savefig(out, dpi=100)

    gap = np.abs(energy / np.interp(time, spectral[:, 0], spectral[:, 1]) - 1).max()
    print(f"Taylor-Green: kinetic energy within {gap:.2%}")
    print(f"Shock tube: highest density {density.max():.2f} at x = {x[density.argmax()]:.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    draw(*map(Path, sys.argv[1:]))
