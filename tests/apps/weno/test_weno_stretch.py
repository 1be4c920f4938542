"""Stretched axes and the central flux, against exact solutions and what they must conserve."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from flows import arguments, read, solve

WAVY = "s + 0.08 * sin(2 * pi * s)"
SCHEMES = [("weno", 5), ("weno", 7), ("central", 4), ("central", 6), ("central", 8), ("hybrid", 6)]


def wavy(s):
    return s + 0.08 * np.sin(2 * np.pi * s)


def middles(cells):
    return (np.arange(cells) + 0.5) / cells


def wave_error(programs, cells, flux, order, stretch=WAVY, boundary="periodic"):
    state = {"density": "1 + 0.2 * sin(2 * pi * (x - t))", "velocity": [1], "pressure": 1}
    case = {
        "grid": {"cells": [cells], "upper": [1], "stretch": {"x": stretch}},
        "scheme": {"flux": flux, "order": order},
        "initial": state,
        "boundary": {"x": boundary if boundary == "periodic" else {"type": "state", **state}},
        "time": {"end": 0.02, "dt": 5e-5},
    }
    exact = 1 + 0.2 * np.sin(2 * np.pi * (wavy(middles(cells)) - 0.02))
    return np.abs(solve(programs, case).density - exact).mean()


@pytest.mark.parametrize(("flux", "order"), SCHEMES)
def test_a_wave_on_a_stretched_axis_has_the_design_order(programs, flux, order):
    coarse, fine = (wave_error(programs, cells, flux, order) for cells in (40, 80))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.35)


def test_it_keeps_its_order_through_faces_with_a_given_state(programs):
    coarse, fine = (wave_error(programs, n, "weno", 5, boundary="state") for n in (40, 80))
    assert np.log2(coarse / fine) == pytest.approx(5, abs=0.35)


@pytest.mark.parametrize("name", ["faces.npy", "faces.txt"])
def test_a_file_of_faces_gives_the_grid_of_its_function(programs, name):
    faces = 3 + 7 * wavy(np.arange(81) / 80)
    (np.save if name.endswith("npy") else np.savetxt)(name, faces)
    assert wave_error(programs, 80, "central", 6, {"file": name}) < 2 * wave_error(
        programs, 80, "central", 6
    )


def box(**more):
    return {
        "grid": {
            "cells": [13, 12, 11],
            "upper": [1, 1, 1],
            "stretch": {"x": "exp(s)", "y": "tanh(3 * s - 1.5)", "z": WAVY},
        },
        "gas": {"viscosity": 0.01, "power-law": {"reference": 1, "exponent": 0.7}},
        "time": {"steps": 20},
        **more,
    }


@pytest.mark.parametrize("flux", ["weno", "central", "hybrid"])
def test_a_uniform_stream_stays_uniform(programs, flux):
    state = {"density": 1.3, "velocity": [0.4, -0.3, 0.2], "pressure": 0.9}
    faces = {"x": {"type": "state", **state}, "y": {"type": "far-field", **state}, "z": "periodic"}
    result = solve(programs, box(initial=state, boundary=faces), scheme_flux=flux)
    np.testing.assert_allclose(result.pressure, 0.9, rtol=1e-14)
    np.testing.assert_allclose(result.velocity.T - state["velocity"], 0, atol=1e-14)


@pytest.mark.parametrize(("flux", "blast"), [("weno", 9), ("central", 1.2), ("hybrid", 9)])
def test_a_closed_box_keeps_its_mass_and_energy(programs, flux, blast):
    initial = {
        "density": "1 + x * y",
        "velocity": ["y / 4", "sin(2 * pi * z) / 4", "x / 4"],
        "pressure": f"x + y < 0.3 ? {blast} : 1",
    }
    faces = {"x": "no-slip", "y": "slip", "z": "periodic"}
    result = solve(programs, box(initial=initial, boundary=faces), scheme_flux=flux)
    for name in ("mass", "energy"):
        np.testing.assert_allclose(result.history[name], result.history[name][0], rtol=2e-15)
    with h5py.File("out/final.vtkhdf") as file:
        weights = np.einsum("k,j,i", *(file[f"spillway/widths_{axis}"] for axis in "zyx")).T
        np.testing.assert_allclose(file["spillway/centres_z"], wavy(middles(11)), rtol=1e-14)
    assert np.average(result.density, weights=weights) == pytest.approx(
        result.history["mass"][-1], rel=1e-14
    )


def test_the_viscous_terms_keep_order_4(programs):
    errors = []
    for cells in (24, 48):
        case = {
            "grid": {"cells": [cells, cells], "upper": [1, 1], "stretch": {"x": WAVY, "y": WAVY}},
            "gas": {"viscosity": 1},
            "scheme": {"flux": "central", "order": 8},
            "initial": {
                "density": 1,
                "velocity": ["1e-6 * sin(2 * pi * (x + y))", "-1e-6 * sin(2 * pi * (x + y))"],
                "pressure": 1,
            },
            "boundary": "periodic",
            "time": {"end": 2e-4, "dt": 1e-5},
        }
        x = wavy(middles(cells))
        exact = np.sin(2 * np.pi * np.add.outer(x, x)) * np.exp(-8 * np.pi**2 * 2e-4)
        errors.append(np.abs(1e6 * solve(programs, case).velocity[0] - exact).mean())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(4, abs=0.25)


@pytest.mark.parametrize("flux", ["central", "hybrid"])
def test_an_inviscid_taylor_green_vortex_keeps_its_kinetic_energy(programs, flux):
    settings = {"grid_cells": [32, 32, 32], "gas_viscosity": 0, "time_end": 5, "scheme_flux": flux}
    energy = solve(programs, "taylor-green", 3, **settings).history["kinetic_energy"]
    np.testing.assert_allclose(energy, 0.125, rtol=1e-3)


def test_bad_grids_are_refused(programs):
    np.savetxt("few.txt", np.arange(400))
    np.savetxt("back.txt", [0, 2, 1, *range(3, 401)])
    for stretch, cause in [
        ("(s - 0.5)^2", "it must rise as s goes from 0 to 1, but cell 0"),
        ("log(s)", "but cell 0 would lie from -inf"),
        ("s + x", "it depends on x, but may use only s"),
        ({"file": "few.txt"}, "400 cells need one column of 401 faces"),
        ({"file": "back.txt"}, "the faces must rise, but cell 1 would lie from 2 to 1"),
    ]:
        words = arguments("sod", {"grid_stretch": {"x": stretch}})
        programs.fails(cause, "weno", *words, "--check", status=2)


def test_a_start_is_interpolated_from_another_grid(programs):
    initial = {"density": "2 + x - y / 2 + z / 3", "velocity": ["y", "z", "x"], "pressure": "1 + z"}
    solve(programs, box(initial=initial, boundary="outflow", time={"start": 3, "steps": 0}))
    Path("out").rename("coarse")
    case = {
        "grid": {"cells": [20, 5, 31], "lower": [0.1] * 3, "upper": [0.9] * 3},
        "initial": {"snapshot": "coarse/final.vtkhdf"},
        "boundary": "slip",
        "time": {"steps": 0},
    }
    programs.fails("set initial.interpolate", "weno", *arguments(case, {}), "--check")
    for ranks, flags in (1, []), (3, ["--tile-planes", 2]):
        result = solve(programs, case, ranks=ranks, flags=flags, initial_interpolate=True)
        z, y, x = np.meshgrid(*(0.1 + 0.8 * middles(n) for n in (31, 5, 20)), indexing="ij")
        np.testing.assert_allclose(result.density, 2 + x - y / 2 + z / 3, rtol=1e-14)
        np.testing.assert_allclose(result.velocity, [y, z, x], rtol=1e-14)
        assert result.time == 3


def test_a_periodic_start_repeats_in_a_longer_box(programs):
    short = solve(programs, "sod", 1, grid_cells=[10], time_steps=0, output="short")
    settings = {"grid": {"cells": [30], "upper": [3]}, "boundary": "periodic", "time_steps": 0}
    initial = {"snapshot": "short/final.vtkhdf", "interpolate": True}
    long = solve(programs, "sod", 1, initial=initial, **settings)
    np.testing.assert_allclose(long.density, np.tile(short.density, 3), rtol=1e-13)


def test_a_stretched_snapshot_goes_on_only_on_its_own_grid(programs):
    first = solve(programs, "sod", 1, grid_stretch={"x": WAVY}, time_end=0.01, output="first")
    start = {"initial_snapshot": "first/final.vtkhdf", "time_steps": 0}
    again = solve(programs, "sod", 1, grid_stretch={"x": WAVY}, **start)
    np.testing.assert_array_equal(again.density, first.density)
    programs.fails("has a face at x = ", "weno", *arguments("sod", start), "--check")


def test_the_velocity_may_be_one_file_of_vectors(programs):
    vectors = np.random.default_rng(0).uniform(-1, 1, (11, 12, 13, 3))
    np.save("v.npy", vectors)
    initial = {"density": 1, "velocity": {"file": "v.npy"}, "pressure": 1}
    case = box(initial=initial, boundary="slip", time={"steps": 0})
    programs.run("weno", *arguments(case, {}), "-o", "out", "--checkpoint", "kept")
    np.testing.assert_array_equal(np.moveaxis(read("out", 3).velocity, 0, -1), vectors)
