"""The walls of bodies against those of faces, and against exact solutions."""

import numpy as np
import pytest
from flows import centres, read, solve, table
from PIL import Image
from shapes import bodies_in, crossing


def orders_of(errors):
    return np.log2(np.divide(errors[:-1], errors[1:]))


def last_forces():
    return table("out/forces.csv")[-1]


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("wall", [{"type": "slip"}, {"type": "no-slip", "temperature": 1.2}])
def test_a_body_that_ends_between_two_cells_is_a_face(programs, axes, wall):
    def flow(extra, **more):
        return {
            "grid": {"cells": [16 + extra, 8, 8][:axes], "upper": [1 + extra / 16, 1, 1][:axes]},
            "gas": {"viscosity": 0.01},
            "initial": {
                "density": 1,
                "velocity": ["0.3 * sin(2 * pi * y)", "0.1 * x", 0][:axes],
                "pressure": "x + 0.1 * sin(2 * pi * (y + z)) > 0.7 ? 2 : 1",
            },
            "boundary": dict(
                zip("xyz"[:axes], [["slip", wall], "periodic", "periodic"], strict=False)
            ),
            "time": {"steps": 20, "dt": 0.004},
            **more,
        }

    face = solve(programs, flow(0))
    body = solve(programs, flow(5, bodies=[{"shape": "1 - x", **wall}]))
    # A face also takes back the work that the viscous stencil does on a wall at rest.
    for name in ("density", "velocity", "pressure"):
        np.testing.assert_allclose(getattr(body, name)[..., :16], getattr(face, name), atol=1e-4)
        assert not getattr(body, name)[..., 16:].any()
    for name in ("mass", "energy", "kinetic_energy"):
        np.testing.assert_allclose(body.history[name], face.history[name], rtol=1e-4)
    np.testing.assert_allclose(body.history["mass"], 1, rtol=1e-13)


@pytest.mark.parametrize("flux", ["weno", "hybrid"])
def test_no_mass_passes_the_edges_of_a_box_that_ends_between_cells(programs, flux):
    case = {
        "grid": {"cells": [20, 16, 16], "upper": [20, 16, 16]},
        "scheme": {"flux": flux},
        "initial": {"density": 1, "velocity": [1.5, 0.3, 0], "pressure": 1},
        "boundary": "periodic",
        "bodies": [
            {"shape": "max(abs(x - 9) - 4, abs(y - 8) - 3, abs(z - 8) - 4)", "type": "slip"}
        ],
        "time": {"steps": 30},
    }
    history = solve(programs, case).history
    np.testing.assert_allclose(history["mass"], 1, rtol=1e-13)
    np.testing.assert_allclose(history["energy"], history["energy"][0], rtol=1e-13)


@pytest.mark.parametrize("wall", ["slip", "no-slip"])
@pytest.mark.parametrize("share", [0.01, 0.2, 0.45, 0.55, 0.7, 0.99])
def test_a_wall_stops_a_supersonic_stream_wherever_it_lies_in_its_cell(programs, share, wall):
    stream = {"density": 1.4, "velocity": [3], "pressure": 1}
    case = {
        "grid": {"cells": [100], "upper": [1]},
        "initial": stream,
        "boundary": {"x": [{"type": "state", **stream}, "outflow"]},
        "bodies": [{"shape": f"0.8 + {share} / 100 - x", "type": wall}],
        "time": {"end": 0.4},
    }
    mach = 1.8 + (1 + 1.8**2) ** 0.5  # Of the shock that stops the gas.
    behind = solve(programs, case).pressure[62:76]
    assert behind.mean() == pytest.approx(1 + 7 / 6 * (mach**2 - 1), rel=0.01)


@pytest.mark.parametrize("wall", [{"velocity": ["-y", "x"]}, {"temperature": 0.8}])
def test_a_turning_or_a_cold_cylinder_of_16_cells_hardly_leaks(programs, wall):
    case = {
        "grid": {"cells": [32, 32], "lower": [-1, -1], "upper": [1, 1]},
        "gas": {"viscosity": 0.03},
        "scheme": {"cfl": 1.2},
        "initial": {"density": 1, "pressure": 1},
        "boundary": "periodic",
        "bodies": [{"shape": "hypot(x - 0.01, y) - 0.5", "type": "no-slip", **wall}],
        "time": {"end": 1.5},
    }
    history = solve(programs, case).history
    assert abs(history["mass"][-1] - np.interp(0.5, history["time"], history["mass"])) < 1e-3


def couette(cells, lower_wall):
    """Between walls that rise by one in two, with a gap of `G`. `d` is from the lower."""
    return {
        "constants": {
            "G": 0.63,
            "d": "(mod(y - x / 2 + 0.14, 1) - 0.14) * 2 / sqrt(5)",
            "rise": "0.71 * 0.4 / 1.4 / 2",
            "exact": "1 + rise * (1 - (d / G)^2)"
            if lower_wall == {}
            else "1 + rise * d / G * (1 - d / G)",
        },
        "grid": {"cells": [2 * cells, cells], "upper": [2, 1]},
        "gas": {"viscosity": 0.05},
        "scheme": {"cfl": 1.2},
        "initial": {
            "velocity": ["d / G * 2 / sqrt(5)", "d / G / sqrt(5)"],
            "temperature": "exact",
            "pressure": 1,
        },
        "boundary": "periodic",
        "bodies": [
            {"name": "floor", "shape": "d", "type": "no-slip", **lower_wall},
            {
                "name": "lid",
                "shape": "G - d",
                "type": "no-slip",
                "velocity": ["2 / sqrt(5)", "1 / sqrt(5)"],
                "temperature": 1,
            },
        ],
        "time": {"end": 1.5, "refresh": 16},
        "output": {"history": 1000},
    }


@pytest.mark.parametrize("lower_wall", [{"temperature": 1}, {}])
def test_couette_flow_between_tilted_walls_is_of_second_order(programs, lower_wall):
    errors, rise = [], 0.71 * 0.4 / 1.4 / 2
    for cells in (20, 40):
        result = solve(programs, couette(cells, lower_wall))
        x, y = centres([2 * cells, cells], 0, [2, 1])
        gas = bodies_in() == 0
        share = (((y - x / 2 + 0.14) % 1 - 0.14) * 2 / 5**0.5 / 0.63)[gas]
        exact = 1 + rise * (share * (1 - share) if lower_wall else 1 - share**2)
        errors.append(np.abs(result.pressure[gas] / result.density[gas] - exact).max())
        np.testing.assert_allclose(
            result.velocity[:, gas], np.outer([2, 1], share) / 5**0.5, atol=1e-3
        )
    assert errors[-1] < 2e-4
    assert orders_of(errors) > 1.8
    forces, stress = last_forces(), 0.05 / 0.63
    assert [forces["floor_viscous_x"], forces["floor_viscous_y"]] == pytest.approx(
        [2 * stress, stress], rel=0.005
    )
    assert forces["lid_viscous_x"] == pytest.approx(-2 * stress, rel=0.005)
    assert forces["floor_heat"] + forces["lid_heat"] == pytest.approx(stress * 5**0.5, rel=0.015)
    assert forces["floor_heat"] == pytest.approx(forces["lid_heat"] if lower_wall else 0, rel=0.01)
    pressure = result.pressure[gas].mean()
    assert [forces["lid_pressure_x"], forces["lid_pressure_y"]] == pytest.approx(
        [-pressure, 2 * pressure], rel=1e-3
    )


def test_a_vortex_between_round_slip_walls_on_a_stretched_grid_is_of_second_order(programs):
    errors = []
    for cells in (96, 192):
        case = {
            "constants": {"rr": "max(x^2 + y^2, 0.5)", "heat": "1 - 0.25 / 7 / rr"},
            "grid": {
                "cells": [cells] * 2,
                "lower": [-2.4] * 2,
                "upper": [2.4] * 2,
                "stretch": {"x": "sinh(2 * s - 1)"},
            },
            "initial": {
                "velocity": ["-0.5 * y / rr", "0.5 * x / rr"],
                "temperature": "heat",
                "pressure": "heat^3.5",
            },
            "boundary": "outflow",
            "bodies": [{"shape": "min(hypot(x, y) - 1, 2.1 - hypot(x, y))", "type": "slip"}],
            "scheme": {"cfl": 1.2},
            "time": {"end": 1, "refresh": 16},
            "output": {"times": [0]},
        }
        end, start = solve(programs, case), read("out", 2, "snapshot-0000")
        errors.append(
            [
                np.abs(end.velocity - start.velocity).mean(),
                np.abs(end.density - start.density).mean(),
            ]
        )
    assert (orders_of(errors) > 1.8).all()


def test_gas_at_rest_buoys_a_body_up_by_the_weight_that_it_displaces(programs):
    case = {
        "grid": {"cells": [32, 32, 32], "lower": [-1] * 3, "upper": [1] * 3},
        "initial": {"temperature": 1, "pressure": "exp(-0.2 * z)"},
        "force": [0, 0, -0.2],
        "boundary": "slip",
        "bodies": [{"name": "ball", "shape": "hypot(hypot(x - 0.01, y), z) - 0.6", "type": "slip"}],
        "time": {"steps": 30},
    }
    assert np.abs(solve(programs, case).velocity).max() < 1e-3  # Free fall gives 0.05.
    forces = last_forces()
    assert forces["ball_pressure_z"] == pytest.approx(0.2 * 4 / 3 * np.pi * 0.6**3, rel=0.02)
    assert abs(forces["ball_pressure_x"]) < 1e-6


@pytest.mark.parametrize("settings", [{}, {"scheme_flux": "hybrid", "scheme_precision": "float32"}])
def test_a_coarse_wedge_has_the_exact_shock(programs, settings):
    result = solve(programs, "wedge", 2, grid_cells=[100, 50], time_end=1.5, **settings)
    x, y = centres([100, 50], 0, [2, 1])
    behind = (x > 1.2) & (y < 0.5 * (x - 0.5)) & (bodies_in() == 0)
    np.testing.assert_allclose(result.pressure[behind], 2.8216, rtol=0.02)
    front = [crossing(x[0], row, 1.91) for row in result.pressure[15:40]]
    assert np.degrees(np.arctan(1 / np.polyfit(y[15:40, 0], front, 1)[0])) == pytest.approx(
        32.24, abs=0.5
    )
    forces = last_forces()
    # The first two cells of the tip hold no cell's centre.
    found = np.array([forces["wedge_pressure_x"], forces["wedge_pressure_y"]]) / (1.46 * 2.8216)
    assert found == pytest.approx([np.tan(np.pi / 12), -1], rel=0.03)


@pytest.mark.parametrize("order", [3, 9])
def test_a_blast_among_thin_and_touching_bodies_loses_little_mass(programs, order):
    case = {
        "grid": {"cells": [60, 60], "upper": [1, 1]},
        "scheme": {"order": order},
        "initial": {"density": 1, "pressure": "hypot(x - 0.25, y - 0.7) < 0.12 ? 100 : 1"},
        "boundary": "slip",
        "bodies": [
            {"shape": "hypot(x - 0.6, y - 0.5) - 0.15", "type": "slip"},
            {"shape": "hypot(x - 0.6, y - 0.2) - 0.2", "type": "no-slip"},
            {"shape": "max(abs(y - 0.45 - x / 9) - 0.015, x - 0.3)", "type": "slip"},
        ],
        "time": {"end": 0.15},
    }
    mass = solve(programs, case).history["mass"]
    np.testing.assert_allclose(mass, 1, rtol=0.03)


def test_solid_cells_are_left_out_of_the_step_the_history_and_the_measurements(programs):
    case = {
        "constants": {"r": "hypot(x - 0.5, y)"},
        "grid": {"cells": [24, 16], "upper": [1, 1]},
        "gas": {"viscosity": 0.001},
        "initial": {
            "density": "r < 0.3 ? -1 : 1 + y",
            "velocity": ["r < 0.3 ? 1e9 : y", 0],
            "pressure": 1,
        },
        "boundary": {"x": "periodic", "y": "no-slip"},
        "bodies": [{"shape": "r - 0.3", "type": "no-slip"}, {"shape": "0.9 - y", "type": "slip"}],
        "time": {"steps": 1},
        "output": {
            "picture": "density",
            "walls": True,
            "statistics": {"every": 1, "over": ["x"]},
            "probes": {"points": {"inside": [0.5, 0.1]}},
        },
    }
    result = solve(programs, case)
    x, y = centres([24, 16])
    np.testing.assert_array_equal(bodies_in(), (np.hypot(x - 0.5, y) < 0.3) + 2 * (y > 0.9))
    gas = bodies_in() == 0
    assert result.history["dt"][-1] > 0.005
    assert result.history["mass"][-1] == pytest.approx(result.density[gas].mean(), rel=1e-14)
    means = table("out/statistics.csv")
    np.testing.assert_allclose(
        means["u"], result.velocity[0].sum(1) / np.maximum(gas.sum(1), 1), atol=1e-14
    )
    np.testing.assert_allclose(table("out/wall-y-low-final.csv")["x"], x[0][gas[0]])
    mean_wall = table("out/statistics-wall-y-low.csv")["pressure"]
    assert mean_wall == pytest.approx(table("out/wall-y-low-final.csv")["pressure"].mean())
    assert not table("out/probes.csv")["inside_temperature"].any()
    with Image.open("out/final.png") as picture:
        pixels = np.array(picture.convert("RGB").resize((24, 16), Image.Resampling.NEAREST))[::-1]
    np.testing.assert_array_equal((pixels == pixels[0, 12]).all(2), ~gas)


def test_a_snapshot_with_bodies_starts_a_run_on_its_own_grid_or_a_finer_one(programs):
    case = {
        "grid": {"cells": [20, 20], "upper": [1, 1]},
        "initial": {"density": 2, "pressure": 3, "velocity": [0.3, 0]},
        "boundary": "periodic",
        "bodies": [{"shape": "hypot(x - 0.5, y - 0.5) - 0.3", "type": "slip"}],
        "time": {"end": 0.1, "dt": 0.005},
        "output": {"times": [0, 0.05]},
    }
    whole = solve(programs, case, output="first")
    rest = solve(programs, case | {"initial": {"snapshot": "first/snapshot-0001.vtkhdf"}})
    np.testing.assert_allclose(rest.pressure, whole.pressure, rtol=1e-12)
    start = {"snapshot": "first/snapshot-0000.vtkhdf", "interpolate": True}
    finer = solve(
        programs, case | {"initial": start}, output="finer", grid_cells=[50, 50], time_steps=0
    )
    np.testing.assert_allclose(finer.density, 2 * (bodies_in("finer") == 0), rtol=1e-14)
