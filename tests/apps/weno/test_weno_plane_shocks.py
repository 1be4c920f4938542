"""A plane shock along the grid stays plane (Quirk 1994), and the cure touches nothing else."""

import numpy as np
import pytest
from flows import ORDERS, centres, either_flux, from_files, solve  # noqa: F401

MACH = 6
DENSITY = 1.4 * 2.4 * MACH**2 / (0.4 * MACH**2 + 2)
PRESSURE = (2.8 * MACH**2 - 0.4) / 2.4
SPEED = MACH * (1 - 1.4 / DENSITY)


def spread(programs, across, axis, standing=False, noise=False, **settings):
    """How far apart the rows end, over the shocked density. They start 0.01% apart."""
    length, front, frame = (60, 30, MACH) if standing else (300, 10, 0)
    cells = [*across[:axis], length, *across[axis:]]
    places = centres(cells, 0, cells)
    behind = places[axis] < front
    seed = (sum(np.floor(places)) - np.floor(places[axis])) % 2 * (places[axis] < front + 10)
    if noise:
        seed = np.random.default_rng(1).uniform(-1, 1, seed.shape)
    along = np.eye(len(cells))[axis]

    def face(density, speed, pressure):
        velocity = list((speed - frame) * along)
        return {"type": "state", "density": density, "velocity": velocity, "pressure": pressure}

    case = {
        "grid": {"cells": cells, "upper": cells},
        "initial": from_files(
            np.where(behind, DENSITY, 1.4) * (1 + 1e-4 * seed),
            [share * (behind * SPEED - frame) for share in along],
            np.where(behind, PRESSURE, 1),
        ),
        "boundary": dict.fromkeys("xyz"[: len(cells)], "periodic")
        | {"xyz"[axis]: [face(DENSITY, SPEED, PRESSURE), face(1.4, 0, 1)]},
        "time": {"end": 270 / MACH},
        "output": {"history": 1000},
    }
    density = np.moveaxis(solve(programs, case, **settings).density, -1 - axis, 0)
    return np.ptp(density.reshape(length, -1), axis=1).max() / DENSITY


@pytest.mark.parametrize("order", ORDERS)
def test_a_running_shock_stays_plane(programs, order):
    assert spread(programs, [4], order // 2 % 2, scheme_order=order) < 1e-3


@pytest.mark.parametrize(
    ("across", "axis", "scheme"),
    [([6], 0, {"weights": "js"}), ([6], 1, {"precision": "float32"}), ([4, 2], 2, {})],
)
def test_it_does_so_in_noise(programs, across, axis, scheme):
    assert spread(programs, across, axis, noise=True, scheme=scheme) < 1e-3


@pytest.mark.parametrize("order", ORDERS)
def test_a_standing_shock_stays_plane(programs, order):
    assert spread(programs, [4], 0, standing=True, scheme_order=order) < 1e-3


@pytest.mark.parametrize(("order", "weights"), [(3, "z"), (5, "z"), (7, "z"), (9, "js")])
def test_a_standing_shock_stays_plane_in_noise(programs, order, weights):
    scheme = {"order": order, "weights": weights}
    assert spread(programs, [8], 0, standing=True, noise=True, scheme=scheme) < 1e-2


@pytest.mark.parametrize(("density", "speeds"), [(10, (0, 0)), (1, (3, 1))])
def test_a_contact_and_a_slip_line_along_the_grid_stay_sharp(programs, density, speeds):
    case = {
        "grid": {"cells": [6, 20], "upper": [1, 1]},
        "initial": {
            "density": f"y < 0.5 ? 1 : {density}",
            "velocity": [f"y < 0.5 ? {speeds[0]} : {speeds[1]}", 0],
            "pressure": 1,
        },
        "boundary": {"x": "periodic", "y": "slip"},
        "time": {"end": 1},
    }
    result = solve(programs, case)
    low = centres([6, 20])[1] < 0.5
    np.testing.assert_allclose(result.density, np.where(low, 1, density), rtol=1e-12)
    np.testing.assert_allclose(result.velocity[0], np.where(low, *speeds), atol=1e-12)
