#!/usr/bin/env python3
"""Draws the plots of docs/weno-*.md from what `scripts/gpu-check flows` leaves.

Usage: scripts/plot_flows.py RESULTS SPECTRAL_FILE IMAGES       (needs numpy and matplotlib)
Each picture is drawn into the folder IMAGES if RESULTS has its runs.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

OURS = {"color": "#1a7a98", "linewidth": 2}
OTHER = {"color": "#de7452", "linewidth": 2}
THEIRS = {"color": "black", "linewidth": 1, "linestyle": "--"}
POINTS = {"color": "black", "marker": "o", "linestyle": "", "fillstyle": "none"}
TESTS = Path(__file__).parents[1] / "tests" / "apps" / "weno"
PUBLISHED = runpy.run_path(str(TESTS / "published.py"))


def table(path: Path) -> Any:
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))


def panels() -> Any:
    return plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")[1]


def finish(out: Path) -> None:
    for axes in plt.gcf().axes:
        axes.legend(frameon=False)
    plt.savefig(out, dpi=100)


def draw_vortex(left: Any, right: Any, path: Path, spectral: Any, label: str) -> None:
    time, energy, enstrophy = np.loadtxt(path).T
    spectral = spectral[spectral[:, 0] <= time[-1]]
    for axes, name, ours, column in (
        (left, "kinetic energy", energy, 1),
        (right, "enstrophy", enstrophy, 3),
    ):
        axes.plot(time, ours, label=label, **OURS)
        axes.plot(spectral[:, 0], spectral[:, column], label="spectral, 512³", **THEIRS)
        axes.set(title=f"Taylor-Green: {name}", xlabel="t")
    gap = np.abs(energy / np.interp(time, spectral[:, 0], spectral[:, 1]) - 1).max()
    print(f"{label}: kinetic energy within {gap:.2%}, peak enstrophy {enstrophy.max():.2f}")


def draw_weno(results: Path, spectral: Any, images: Path) -> None:
    left, middle, right = panels()
    draw_vortex(left, middle, results / "taylor-green.txt", spectral, "spillway-weno, 256³")
    x, density = np.loadtxt(results / "viscous-shock-tube.txt").T
    right.plot(x, density, label=f"spillway-weno, {x.size} x {x.size // 2}", **OURS)
    right.plot(0.8617, 117.645, "k+", markersize=12, label="highest in Zhou, Xu and Liu")
    right.set(
        title="Viscous shock tube: density on the floor", xlabel="x", xlim=(0.3, 1), ylim=(15, 150)
    )
    finish(images / "validation.png")
    print(f"Shock tube: highest density {density.max():.2f} at x = {x[density.argmax()]:.4f}")


def draw_hybrid(results: Path, spectral: Any, images: Path) -> None:
    left, right = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")[1]
    draw_vortex(left, right, results / "taylor-green-hybrid.txt", spectral, "hybrid, 256³")
    finish(images / "taylor-green-hybrid.png")


def draw_channel(results: Path, _spectral: Any, images: Path) -> None:
    means = table(results / "channel" / "statistics.csv")
    walls = [table(path)[0] for path in (results / "channel").glob("statistics-wall-*.csv")]
    stress, heat = (np.mean([wall[name] for wall in walls]) for name in ("shear_x", "heat_flux"))
    half = means.size // 2
    height = means["y"][:half] + 1

    def folded(name: str, sign: int = 1) -> Any:
        return (means[name] + sign * means[name][::-1])[:half] / 2

    left, middle, right = panels()
    for axes, name in (left, "u"), (middle, "temperature"):
        theirs = PUBLISHED["FROM_WALL"], PUBLISHED["CHANNEL"][name]
        axes.semilogx(height, folded(name), label="spillway-weno", **OURS)
        axes.plot(*theirs, label="Trettel and Larsson", **POINTS)
        axes.set(title=f"Channel: mean {name}", xlabel="distance from the wall")
        gap = np.abs(np.interp(theirs[0], height, folded(name)) / theirs[1] - 1).max()
        print(f"Channel: {name} within {gap:.2%}, and {folded(name)[-1]:.4f} at the centre")
    right.plot(height, folded("rho_uu") / stress, label="rho_uu", **OURS)
    right.plot(height, -folded("rho_uv", -1) / stress, label="-rho_uv", **OTHER)
    right.plot(0.069, 8.48, label="their peak of rho_uu", **POINTS)
    right.set(title="Reynolds stresses over the wall's", xlabel="distance from the wall")
    finish(images / "channel.png")
    peak = folded("rho_uu").max() / stress
    print(f"Channel: wall stress {stress:.6f}, heat flux {heat:.6f}, peak of rho_uu {peak:.2f}")


def draw_plates(results: Path, _spectral: Any, images: Path) -> None:
    left, middle, right = panels()
    wall = table(results / "katzer" / "wall-y-low-final.csv")
    for axes, title, ours, name in (
        (left, "1000 Cf", 2000 * wall["shear_x"], "FRICTION"),
        (middle, "wall pressure over the inlet's", 5.6 * wall["pressure"], "PRESSURE"),
    ):
        axes.plot(wall["x"], ours, label="spillway-weno", **OURS)
        axes.plot(PUBLISHED["ALONG_PLATE"], PUBLISHED[name], label="OpenSBLI", **POINTS)
        axes.set(title=f"Katzer: {title}", xlabel="x")
    bubble = wall["x"][wall["shear_x"] < 0]
    print(
        f"Katzer: bubble from {bubble[0]} to {bubble[-1]}, last p {5.6 * wall['pressure'][-1]:.4f}"
    )

    line = table(results / "flat-plate" / "line-profile-final.csv")
    (height, speed, _, heat), friction = runpy.run_path(str(TESTS / "similarity.py"))["layer"]()
    place = line["y"] / np.sqrt(2 * (line["x"] + 88.5) / 950)
    right.plot(place, line["u"], label="u", **OURS)
    right.plot(place, line["temperature"], label="temperature", **OTHER)
    right.plot(height, speed, label="similarity solution", **THEIRS)
    right.plot(height, heat, **THEIRS)
    right.set(title="Flat plate at x = 300", xlabel="y sqrt(Re / 2X)", xlim=(0, 6))
    finish(images / "plates.png")
    wall = table(results / "flat-plate" / "wall-y-low-final.csv")
    gap = np.abs(2 * wall["shear_x"] * np.sqrt(950 * (wall["x"] + 88.5)) / friction - 1).max()
    warmth = np.abs(wall["temperature"] / heat[0] - 1).max()
    print(f"Flat plate: friction within {gap:.2%}, wall temperature within {warmth:.3%}")


def draw_cylinder(results: Path, _spectral: Any, images: Path) -> None:
    forces = table(results / "cylinder-550" / "forces.csv")[2:]
    axes = plt.subplots(figsize=(6, 3.6), layout="constrained")[1]
    friction = 2 * forces["cylinder_viscous_x"]
    axes.plot(forces["time"], 2 * forces["cylinder_pressure_x"] + friction, label="in all", **OURS)
    axes.plot(forces["time"], friction, label="friction", **OTHER)
    axes.plot(
        PUBLISHED["SINCE_START"], PUBLISHED["DRAG"], label="Koumoutsakos and Leonard", **POINTS
    )
    axes.set(title="Drag coefficient of a cylinder started at Re 550", xlabel="t", ylim=(0, 1.5))
    finish(images / "cylinder.png")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    for needed, draw in {
        "taylor-green.txt": draw_weno,
        "taylor-green-hybrid.txt": draw_hybrid,
        "channel": draw_channel,
        "katzer": draw_plates,
        "cylinder-550": draw_cylinder,
    }.items():
        if Path(sys.argv[1], needed).exists():
            draw(Path(sys.argv[1]), np.loadtxt(sys.argv[2]), Path(sys.argv[3]))
