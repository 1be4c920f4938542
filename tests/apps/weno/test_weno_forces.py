"""Gas under a body force, beside walls and open faces."""

import numpy as np
import pytest
from flows import ORDERS, arguments, centres, read, solve


def atmosphere(cells, faces, axis=0, up=1, seconds=1200):
    """The standard atmosphere's lowest 10 km, at rest. Other axes are periodic."""
    name = "xyz"[axis]
    height = name if up > 0 else f"(10000 - {name})"
    return {
        "grid": {"cells": [3] * axis + [cells], "upper": [30000] * axis + [10000]},
        "gas": {"constant": 287},
        "constants": {"T": f"288.15 - 0.0065 * {height}"},
        "initial": {"temperature": "T", "pressure": "101325 * (T / 288.15)^(9.81 / 287 / 0.0065)"},
        "force": [0] * axis + [-9.81 * up],
        "boundary": dict.fromkeys("xyz"[:axis], "periodic") | {name: faces[::up]},
        "time": {"end": seconds},
        "output": {"history": 1000},
    }


def warming(result, up=1):
    temperature = (result.pressure / result.density / 287)[::up].T
    return np.abs(temperature - 288.15 + 0.0065 * centres([temperature.shape[-1]], 0, 1e4)[0]).max()


def mass_gained(result):
    return result.history["mass"][-1] / result.history["mass"][0] - 1


@pytest.mark.parametrize("order", ORDERS)
def test_air_rests_between_walls_and_better_on_a_finer_grid(programs, order):
    coarse, fine = (
        solve(programs, atmosphere(cells, ["no-slip", "slip"]), scheme_order=order)
        for cells in (12, 24)
    )
    assert warming(fine) < min(0.05, warming(coarse) / 4)
    assert abs(mass_gained(fine)) < 1e-14


@pytest.mark.parametrize(("axis", "up"), [(0, -1), (1, 1), (2, -1)])
@pytest.mark.parametrize("top", ["slip", "outflow"])
def test_air_rests_along_any_axis_under_a_lid_or_without(programs, axis, up, top):
    case = atmosphere(25, ["no-slip", top], axis, up, seconds=300)
    result = solve(programs, case, gas_viscosity=1e-3)
    assert warming(result, up) < (0.01 if top == "slip" else 0.1)
    assert abs(mass_gained(result)) < (1e-14 if top == "slip" else 2e-4)


@pytest.mark.parametrize("order", ORDERS)
def test_no_gas_crosses_the_walls_of_a_box_with_a_blast_under_a_slanted_force(programs, order):
    case = {
        "grid": {"cells": [20, 17], "upper": [1, 1]},
        "initial": {"density": "1 + (y > 0.6)", "pressure": "hypot(x, y) < 0.3 ? 100 : 0.01"},
        "force": ["2 * x - 3", "-5 * cos(9 * t)"],
        "boundary": {"x": "slip", "y": ["no-slip", "slip"]},
        "time": {"end": 0.3},
    }
    alone = solve(programs, case, scheme_order=order)
    assert abs(mass_gained(alone)) < 1e-14
    shared = solve(programs, case, ranks=3, flags=["--tile-planes", 2], scheme_order=order)
    np.testing.assert_array_equal(shared.conserved(), alone.conserved())


@pytest.mark.parametrize(("pulse", "most"), [(0, 1e-6), (0.2, 0.01)])
def test_a_layer_with_an_open_top_keeps_its_mass(programs, pulse, most):
    case = {
        "grid": {"cells": [64], "upper": [3]},
        "initial": {
            "density": "exp(-x)",
            "pressure": f"exp(-x) * (1 + {pulse} * exp(-20 * (x - 1)^2))",
        },
        "force": [-1],
        "boundary": {"x": ["slip", "outflow"]},
        "time": {"end": 20},
    }
    assert abs(mass_gained(solve(programs, case))) < most


def test_uniform_gas_falls_freely_through_open_faces(programs):
    case = {
        "grid": {"cells": [40], "upper": [1]},
        "initial": {"density": 1, "pressure": 1},
        "force": [-2],
        "boundary": "outflow",
        "time": {"end": 1},
    }
    result = solve(programs, case)
    np.testing.assert_allclose(result.density, 1, rtol=1e-12)
    np.testing.assert_allclose(result.velocity, -2, rtol=1e-12)


@pytest.mark.parametrize(("pressure", "warnings"), [(1e-2, 0), (3e-4, 1), (1e-6, 1)])
def test_a_cold_collapse_is_right_or_warns_once_of_its_mach_number(programs, pressure, warnings):
    """Uniform gas under the force -x stays uniform, at a density of 1 / cos t."""
    case = {
        "grid": {"cells": [128], "lower": [-1], "upper": [1]},
        "gas": {"gamma": "5/3"},
        "initial": {"density": 1, "pressure": pressure},
        "force": ["-x"],
        "boundary": "slip",
        "time": {"end": 1},
    }
    said = programs.run("weno", *arguments(case, {}), "-o", "out", ranks=2).stderr
    assert said.count("reaches Mach") == said.count("past the limit of 10") == warnings
    if not warnings:
        np.testing.assert_allclose(read("out", 1).density[48:80], 1 / np.cos(1), rtol=1e-4)
