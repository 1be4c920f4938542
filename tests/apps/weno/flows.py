"""Runs spillway-weno and reads what it wrote."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

CASES = Path(__file__).parents[3] / "apps" / "weno" / "cases"
ORDERS = [3, 5, 7, 9]
EVERY_CASE: dict[str, str] = {}


@pytest.fixture(params=["weno", "hybrid"], autouse=True)
def either_flux(request, monkeypatch):
    """A file that imports this runs each of its tests with both."""
    monkeypatch.setitem(EVERY_CASE, "scheme_flux", request.param)


@dataclass
class Result:
    """Arrays have the flow's own axes, with x last; the velocity's components come first."""

    density: np.ndarray
    velocity: np.ndarray
    pressure: np.ndarray
    history: np.ndarray
    time: float

    def conserved(self, gamma=1.4):
        return conserved(self.density, self.velocity, self.pressure, gamma)


def conserved(density, velocity, pressure, gamma=1.4):
    energy = pressure / (gamma - 1) + density * (velocity**2).sum(axis=0) / 2
    return np.array([density, *(density * velocity), energy])


def read(folder, axes, name="final"):
    with h5py.File(Path(folder) / f"{name}.vtkhdf") as file:
        cells = file["VTKHDF/CellData"]
        own = (0,) * (3 - axes)
        return Result(
            cells["density"][own],
            np.moveaxis(cells["velocity"][own], -1, 0)[:axes],
            cells["pressure"][own],
            table(Path(folder) / "history.csv"),
            file["spillway"].attrs["time"][0],
        )


def arguments(case, settings):
    """A case is a shipped one's name, or a dict. `scheme_order=7` sets scheme.order."""
    if isinstance(case, dict):
        Path("case.yaml").write_text(json.dumps(case))
    words = ["case.yaml" if isinstance(case, dict) else str(CASES / f"{case}.yaml")]
    for key, value in (settings | EVERY_CASE).items():
        words += ["--set", f"{key.replace('_', '.')}={json.dumps(value)}"]
    return words


def solve(programs, case, axes=None, flags=(), ranks=1, output="out", timeout=300, **settings):
    words = [*arguments(case, settings), "--output", output, "--force", *flags]
    programs.run("weno", *words, ranks=ranks, timeout=timeout)
    return read(output, axes or len(case["grid"]["cells"]))


def table(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))


def centres(cells, lower=0.0, upper=1.0):
    """The coordinates x, y and z of all the cells."""
    lower, upper = np.broadcast_to(lower, len(cells)), np.broadcast_to(upper, len(cells))
    lines = [
        a + (np.arange(n) + 0.5) * (b - a) / n for n, a, b in zip(cells, lower, upper, strict=True)
    ]
    return np.meshgrid(*lines[::-1], indexing="ij")[::-1]


def from_files(density, velocity, pressure):
    """The `initial` of a case that starts from these arrays."""

    def saved(name, values):
        np.save(f"{name}.npy", values)
        return {"file": f"{name}.npy"}

    return {
        "density": saved("density", density),
        "velocity": [saved("uvw"[k], values) for k, values in enumerate(velocity)],
        "pressure": saved("pressure", pressure),
    }


def reference_file(name):
    path = Path(os.environ.get("SPILLWAY_REFERENCE_DATA", "/nonexistent")) / "flow" / name
    if not path.exists():
        pytest.skip(f"SPILLWAY_REFERENCE_DATA does not name a folder with flow/{name}")
    return path
