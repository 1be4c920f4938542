"""Walls, inflows and forces, against exact solutions of the Navier-Stokes equations."""

import numpy as np
import pytest
from flows import centres, solve

CP, PRANDTL = 3.5, 0.71


def channel(across, along, walls, axes=2, cells=16):
    """A flow between two walls at 0 and 1 on the axis `across`, with one cell on the others."""
    return {
        "grid": {
            "cells": [cells if d == across else 1 for d in range(axes)],
            "upper": [1 if d == across else 100 for d in range(axes)],
        },
        "gas": {"viscosity": 0.1},
        "scheme": {"cfl": 1.2},
        "initial": {"density": 1, "temperature": 1},
        "boundary": {"xyz"[d]: walls if d == across else "periodic" for d in range(axes)},
        "output": {"history": 100},
        "force": along,
    }


def wall(axes, along=0, speed=0, **more):
    return {
        "type": "no-slip",
        "velocity": [speed if d == along else 0 for d in range(axes)],
        **more,
    }


@pytest.mark.parametrize(("axes", "across", "along"), [(2, 1, 0), (2, 0, 1), (3, 2, 1)])
def test_couette_flow_over_an_adiabatic_wall(programs, axes, across, along):
    walls = ["no-slip", wall(axes, along, 0.8, temperature=1.2)]
    result = solve(
        programs, channel(across, [0] * axes, walls, axes), time={"end": 25, "refresh": 20}
    )
    y = centres([16])[0]
    heating = PRANDTL * 0.8**2 / (2 * CP) * (1 - y**2)
    np.testing.assert_allclose(result.velocity[along].ravel(), 0.8 * y, atol=1e-4)
    np.testing.assert_allclose((result.pressure / result.density).ravel(), 1.2 + heating, atol=2e-4)
    np.testing.assert_allclose(result.history["mass"], 1, rtol=2e-15)


def test_a_force_drives_poiseuille_flow(programs):
    case = channel(1, [0.01, 0], wall(2, temperature=1))
    result = solve(programs, case, time={"end": 15, "refresh": 20})
    y = centres([16])[0]
    np.testing.assert_allclose(result.velocity[0].ravel(), 0.01 / 0.2 * y * (1 - y), atol=6e-5)


def test_a_wall_that_swings_makes_a_stokes_layer(programs):
    layer = "0.01 * exp(-10 * y) * cos(20 * t - 10 * y)"
    case = channel(1, [0, 0], [wall(2, 0, "0.01 * cos(20 * t)"), "slip"], cells=100)
    result = solve(programs, case, initial_velocity=[layer, 0], time={"end": 0.2, "refresh": 20})
    y = centres([100])[0]
    np.testing.assert_allclose(
        result.velocity[0].ravel(), 0.01 * np.exp(-10 * y) * np.cos(4 - 10 * y), atol=3e-5
    )


def test_heat_crosses_a_gas_with_sutherlands_viscosity(programs):
    case = channel(0, [0], [wall(1, temperature=1), wall(1, temperature=2)], axes=1, cells=32)
    law = {"reference": 1, "constant": 0.5}
    result = solve(programs, case, gas_sutherland=law, time={"end": 8, "refresh": 20})
    # In the steady state the integral of the conductivity over temperature is linear in x.
    temperatures = np.linspace(1, 2, 10001)
    potential = np.cumsum(temperatures**1.5 / (temperatures + 0.5))
    exact = np.interp(centres([32])[0], potential / potential[-1], temperatures)
    np.testing.assert_allclose(result.pressure / result.density, exact, atol=5e-4)


def test_a_slip_wall_is_a_mirror_to_the_bit(programs):
    case = {
        "grid": {"cells": [16, 12, 8], "lower": [-1, -0.75, -0.5], "upper": [1, 0.75, 0.5]},
        "gas": {"viscosity": 0.02},
        "initial": {
            "density": "1 + x^2",
            "velocity": ["x * y^2", "-y", "z * abs(x)"],
            "pressure": "x^2 + 2 * y^2 + z^2 < 0.3 ? 10 : 1",
        },
        "boundary": "periodic",
        "time": {"steps": 30},
    }
    whole = solve(programs, case)
    for axis in range(3):
        np.testing.assert_array_equal(whole.density, np.flip(whole.density, axis))
    octant = solve(programs, case, grid_cells=[8, 6, 4], grid_lower=[0, 0, 0], boundary="slip")
    np.testing.assert_array_equal(octant.density, whole.density[4:, 6:, 8:])
    np.testing.assert_allclose(octant.pressure, whole.pressure[4:, 6:, 8:], rtol=1e-12)


def test_a_face_may_change_its_kind_in_time(programs):
    inflow = {"type": "state", "temperature": 1, "pressure": 2, "velocity": [4]}
    case = {
        "grid": {"cells": [50], "upper": [1]},
        "initial": {"density": 1, "pressure": 1},
        "boundary": {"x": [{"if": "t < 0.1", "then": "slip", "else": inflow}, "outflow"]},
        "time": {"end": 3},
    }
    result = solve(programs, case)
    assert (result.history["mass"][result.history["time"] < 0.1] == 1).all()
    np.testing.assert_allclose(result.conserved().T, [[2, 8, 21]] * 50, rtol=1e-9)


def test_a_force_on_cold_gas_limits_the_time_step(programs):
    case = {
        "grid": {"cells": [50], "upper": [1]},
        "initial": {"density": 1, "pressure": 1e-6},
        "force": [-10],
        "boundary": "periodic",
        "time": {"end": 0.01},
    }
    result = solve(programs, case)
    np.testing.assert_allclose(result.velocity, -0.1, rtol=1e-12)
    np.testing.assert_allclose(result.pressure, 1e-6, rtol=1e-6)
