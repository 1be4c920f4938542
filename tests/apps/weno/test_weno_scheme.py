"""One step on rough data, beside a plain implementation in numpy."""

import numpy as np
import pytest
import textbook
from flows import ORDERS, conserved, from_files, solve


def rough_step(programs, cells, order, weights, precision):
    random = np.random.default_rng(order)
    shape, upper = cells[::-1], [1.0, 0.7, 0.4][: len(cells)]
    density, pressure = random.uniform(1, 2, (2, *shape))
    velocity = random.uniform(-0.5, 0.5, (len(cells), *shape))
    case = {
        "grid": {"cells": cells, "upper": upper},
        "gas": {"gamma": 1.3},
        "scheme": {"order": order, "weights": weights, "precision": precision, "positivity": False},
        "initial": from_files(density, velocity, pressure),
        "boundary": "periodic",
        "time": {"dt": 0.1 * np.divide(upper, cells).min(), "steps": 1},
    }
    start = conserved(density, velocity, pressure, 1.3)
    widths = np.divide(upper, cells)
    expected = textbook.euler_step(start, widths, case["time"]["dt"], order, weights, 1.3)
    assert np.abs(expected - start).max() > 0.02
    return np.abs(solve(programs, case).conserved(1.3) - expected).max()


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("weights", ["z", "js"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-11), ("float32", 1e-4)])
def test_every_scheme_equals_the_textbook(programs, order, weights, precision, tolerance):
    assert rough_step(programs, [11, 6, 5], order, weights, precision) < tolerance


@pytest.mark.parametrize("cells", [[4500], [133, 35], [1, 9], [35, 2, 37], [3, 34, 1]], ids=str)
def test_grids_of_any_shape_equal_the_textbook(programs, cells):
    assert rough_step(programs, cells, 5, "z", "float64") < 1e-11
