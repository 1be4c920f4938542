"""Errors against exact solutions fall at the design order."""

import numpy as np
import pytest
import textbook
from flows import centres, from_files, solve


def order_between(coarse, fine, refinement=2.0):
    return np.log(coarse / fine) / np.log(refinement)


@pytest.mark.parametrize(("order", "weights"), [(5, "z"), (5, "js"), (7, "z"), (9, "z")])
def test_a_density_wave(programs, order, weights):
    errors = []
    for cells in (24, 48):
        case = {
            "grid": {"cells": [cells], "upper": [1]},
            "scheme": {"order": order, "weights": weights},
            "initial": {"density": "1 + 0.2 * sin(2 * pi * x)", "velocity": [1], "pressure": 1},
            "boundary": "periodic",
            "time": {"end": 0.05, "dt": 5e-5},
        }
        exact = 1 + 0.2 * np.sin(2 * np.pi * (centres([cells])[0] - 0.05))
        errors.append(np.abs(solve(programs, case).density - exact).mean())
    assert order_between(*errors) == pytest.approx(order, abs=0.25)


@pytest.mark.parametrize("weights", ["z", "js"])
def test_order_3_away_from_extrema_with_an_inflow_that_changes_in_time(programs, weights):
    state = {"density": "exp(2 * (x - t))", "velocity": [1], "pressure": 1}
    errors = []
    for cells in (40, 80):
        case = {
            "grid": {"cells": [cells], "upper": [1]},
            "scheme": {"order": 3, "weights": weights},
            "initial": state,
            "boundary": {"x": {"type": "state", **state}},
            "time": {"end": 0.2, "dt": 2e-4},
        }
        exact = np.exp(2 * (centres([cells])[0] - 0.2))
        errors.append(np.abs(solve(programs, case).density - exact).mean())
    assert order_between(*errors) == pytest.approx(3, abs=0.25)


@pytest.mark.parametrize("order", [5, 7, 9])
def test_the_isentropic_vortex(programs, order):
    errors = []
    for cells in (160, 240):
        result = solve(
            programs,
            "isentropic-vortex",
            2,
            grid_cells=[cells, cells],
            scheme_order=order,
            time={"end": 0.004, "dt": 0.0005},
        )
        x, y = centres([cells, cells], -10.004, 9.996)
        exact = (1 - 0.4 * 25 / (8 * 1.4 * np.pi**2) * np.exp(1 - x**2 - y**2)) ** 2.5
        errors.append(np.abs(result.density - exact).mean())
    assert order_between(errors[0], errors[1], 1.5) > order - 0.3


def test_time_steps_are_of_third_order_with_a_force_that_changes_in_time(programs):
    case = {
        "grid": {"cells": [1], "upper": [1]},
        "initial": {"density": 2, "pressure": 1},
        "force": ["cos(3 * t)"],
        "boundary": "periodic",
    }
    results = [solve(programs, case, time={"end": 1, "dt": dt}) for dt in (0.02, 0.01)]
    assert results[1].velocity[0, 0] == pytest.approx(np.sin(3) / 3, abs=1e-9)
    assert order_between(*(abs(r.pressure[0] - 1) for r in results)) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("cells", [[24], [36, 24], [20, 18, 16]], ids=str)
@pytest.mark.parametrize("sutherland", [False, True])
def test_viscous_terms(programs, cells, sutherland):
    """The difference between a very short step with and without viscosity."""
    lengths, dt, errors = [1.0, 0.8, 1.3][: len(cells)], 1e-8, []
    gas = {"viscosity": 0.3, "prandtl": 0.8, "constant": 2}
    law = {"sutherland": {"reference": 1.5, "constant": 0.6}} if sutherland else {}
    for counts in (cells, [2 * n for n in cells]):
        angles = [2 * np.pi * x for x in centres(counts)]

        def wave(k, angles=angles):
            return np.prod([np.sin(a + k * (d + 1)) for d, a in enumerate(angles)], axis=0)

        density, temperature = 1 + 0.2 * wave(5), 1 + 0.4 * wave(7)
        velocity = np.array([0.3 + wave(k) for k in range(len(cells))])
        case = {
            "grid": {"cells": counts, "upper": lengths},
            "initial": from_files(density, velocity, 2 * density * temperature),
            "boundary": "periodic",
            "time": {"dt": dt, "steps": 1},
        }
        change = (
            solve(programs, case, gas=gas | law).conserved() - solve(programs, case).conserved()
        )
        mu = 0.3 * ((temperature / 1.5) ** 1.5 * 2.1 / (temperature + 0.6) if sutherland else 1)
        exact = textbook.viscous_rates(velocity, temperature, mu, mu * 3.5 * 2 / 0.8, lengths)
        errors.append(np.abs(change[1:] / dt - exact).reshape(len(exact), -1).mean(axis=1))
    np.testing.assert_allclose(order_between(*errors), 4, atol=0.2)


def test_viscosity_damps_the_odd_even_mode(programs):
    case = {
        "grid": {"cells": [8, 4], "upper": [8, 4]},
        "gas": {"viscosity": 0.1},
        "initial": {"density": 1, "velocity": [0, "1e-6 * sin(pi * x)"], "pressure": 1},
        "boundary": "periodic",
        "time": {"end": 2, "dt": 0.02},
    }
    left = np.abs(solve(programs, case).velocity[1]) / 1e-6
    np.testing.assert_allclose(left, np.exp(-16 / 3 * 0.1 * 2), rtol=1e-4)
