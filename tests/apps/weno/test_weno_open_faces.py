"""Outlets, inlets, far fields, sponges and sources, and the profiles and noise that feed them."""

from pathlib import Path

import numpy as np
import pytest
import similarity
from flows import CASES, arguments, centres, read, solve, table

REST = {"density": 1, "pressure": 1 / 1.4}
STREAM = {**REST, "velocity": [0.3]}
OUTLET = {"type": "outlet", "pressure": 1 / 1.4}


def duct(low, high, end=20, cells=50, initial=None, **more):
    return {
        "grid": {"cells": [cells], "upper": [1]},
        "scheme": {"cfl": 1},
        "initial": initial or REST,
        "boundary": {"x": [low, high]},
        "time": {"end": end},
        "output": {"history": 1000},
        **more,
    }


@pytest.mark.parametrize("flux", ["weno", "central"])
def test_a_vortex_leaves_through_an_outlet_with_little_sound(programs, flux):
    case = {
        "constants": {"swirl": "0.1 * exp((1 - x^2 - y^2) / 2)", "T": "1 - 0.2 * swirl^2"},
        "grid": {"cells": [48, 48], "lower": [-6, -6], "upper": [6, 6]},
        "scheme": {"cfl": 1, "flux": flux},
        "initial": {
            "density": "T^2.5",
            "velocity": ["0.3 - swirl * y", "swirl * x"],
            "pressure": "T^3.5 / 1.4",
        },
        "boundary": {
            "x": [{"type": "state", **REST, "velocity": [0.3, 0]}, OUTLET],
            "y": "periodic",
        },
        "time": {"end": 40},
    }
    assert np.abs(1.4 * solve(programs, case).pressure - 1).max() < 1e-3  # Its own is 0.019.


@pytest.mark.parametrize(
    "inlet",
    [
        {"type": "state", **STREAM},
        {"type": "inlet", "velocity": [0.3], "temperature": 1 / 1.4},
        {"type": "inlet", "total-pressure": 1.018**3.5 / 1.4, "total-temperature": 1.018 / 1.4},
        {"type": "far-field", **STREAM},
    ],
    ids=["state", "velocity", "totals", "far-field"],
)
def test_a_duct_at_rest_reaches_its_stated_speed(programs, inlet):
    end = 150 if "total-pressure" in inlet else 25
    result = solve(programs, duct(inlet, OUTLET, end))
    np.testing.assert_allclose(result.velocity, 0.3, rtol=1e-3)
    np.testing.assert_allclose([result.density, 1.4 * result.pressure], 1, rtol=1e-3)


def test_an_inlet_on_a_high_face_points_down_its_axis(programs):
    inlet = {"type": "inlet", "total-pressure": 0.8, "total-temperature": 1}
    low = solve(programs, duct(inlet, OUTLET, 2))
    np.testing.assert_allclose(
        solve(programs, duct(OUTLET, inlet, 2)).velocity[0], -low.velocity[0, ::-1], atol=1e-12
    )


def test_a_reservoir_chokes_at_the_speed_of_sound(programs):
    inlet = {"type": "inlet", "total-pressure": 100, "total-temperature": 1}
    result = solve(programs, duct(inlet, "outflow", 10, scheme={}))
    flow = 100 * np.sqrt(1.4) * 1.2**-3
    assert result.density[10] * result.velocity[0, 10] == pytest.approx(flow, rel=2e-3)


def test_a_supersonic_stream_takes_its_pressure_from_the_inlet(programs):
    inlet = {"type": "inlet", "velocity": [3], "temperature": 1, "pressure": 2}
    result = solve(programs, duct(inlet, OUTLET, 3, initial={**REST, "velocity": [3]}))
    np.testing.assert_allclose(result.pressure, 2, rtol=1e-9)


PULSE = {"density": "1 + b", "pressure": "1 / 1.4 + b"}
BUMP = {"b": "1e-3 * exp(-200 * (x - 0.5)^2)"}


def test_sound_leaves_through_a_far_field(programs):
    far = {"type": "far-field", **REST}
    result = solve(programs, duct(far, far, 1.2, 100, PULSE, constants=BUMP))
    assert np.abs(result.pressure - 1 / 1.4).max() < 1e-6


def test_sponges_swallow_sound_before_a_wall(programs):
    sponge = {"rate": "1000 * max(abs(x - 0.5) - 0.25, 0)^2", **REST}
    case = duct("slip", "slip", 1.2, 100, PULSE, constants=BUMP, sponges=[sponge])
    assert np.abs(solve(programs, case).pressure - 1 / 1.4).max() < 1e-6


def test_a_shock_and_eddies_leave_through_an_outlet(programs):
    case = {
        "grid": {"cells": [40, 16], "upper": [2, 1]},
        "gas": {"viscosity": 1e-3},
        "initial": {
            "density": 1,
            "velocity": ["0.2 + 0.4 * noise(1)", "0.4 * noise(2)"],
            "pressure": "hypot(x - 1.5, y - 0.4) < 0.2 ? 20 : 1",
        },
        "boundary": {
            "x": [
                {"type": "inlet", "velocity": [0.2, 0], "temperature": 1},
                {"type": "outlet", "pressure": 1},
            ],
            "y": "slip",
        },
        "scheme": {"cfl": 1},
        "time": {"end": 80},
        "output": {"history": 1000},
    }
    result = solve(programs, case, scheme_flux="hybrid")
    np.testing.assert_allclose(result.velocity[0], 0.2, atol=0.01)
    np.testing.assert_allclose(result.pressure, 1, atol=0.01)


def test_a_stream_along_an_outlet_stays_uniform(programs):
    outlet = {"type": "outlet", "pressure": 1}
    case = {
        "grid": {"cells": [20, 12], "upper": [2, 1]},
        "scheme": {"cfl": 1.2},
        "initial": {"density": 1, "pressure": "1 + 1e-6 * noise(1)", "velocity": [0.3, 0]},
        "boundary": {
            "x": [{"type": "inlet", "velocity": [0.3, 0], "temperature": 1}, outlet],
            "y": outlet,
        },
        "time": {"end": 40},
    }
    np.testing.assert_allclose(solve(programs, case).velocity[0], 0.3, rtol=1e-6)


AIR = {"density": "exp(-x)", "pressure": "exp(-x)"}


@pytest.mark.parametrize(
    "top", [{"type": "outlet", "pressure": "exp(-1)"}, {"type": "far-field", **AIR}]
)
def test_an_atmosphere_rests_under_an_open_face(programs, top):
    result = solve(programs, duct("slip", top, initial=AIR, force=[-1]))
    assert np.abs(result.velocity).max() < 1e-7
    np.testing.assert_allclose(result.pressure, np.exp(-centres([50])[0]), rtol=1e-6)


def test_suction_through_a_wall_gives_an_exponential_layer(programs):
    case = {
        "grid": {"cells": [1, 32], "upper": [1, 1]},
        "gas": {"viscosity": 0.02},
        "scheme": {"cfl": 1.2},
        "initial": {"density": 1, "velocity": [0, -0.05], "temperature": 1},
        "boundary": {
            "x": "periodic",
            "y": [
                {"type": "no-slip", "temperature": 1, "blowing": -0.05},
                {"type": "no-slip", "temperature": 1, "blowing": 0.05, "velocity": [0.01, 0]},
            ],
        },
        "time": {"end": 40, "refresh": 50},
        "output": {"history": 10000},
    }
    result = solve(programs, case)
    exact = 0.01 * np.expm1(-2.5 * centres([1, 32])[1]) / np.expm1(-2.5)
    np.testing.assert_allclose(result.velocity[0], exact, atol=2e-5)
    np.testing.assert_allclose(result.density * result.velocity[1], -0.05, rtol=1e-3)


def uniform(sources, end=1, **more):
    return {
        "grid": {"cells": [4], "upper": [1]},
        "initial": {"density": 2, "velocity": [0.5], "temperature": 3},
        "boundary": "periodic",
        "sources": sources,
        "time": {"end": end, "dt": 1e-3},
        **more,
    }


def test_sources_see_the_state(programs):
    result = solve(programs, uniform({"mass": "rho / 2", "momentum": ["-density * u"]}))
    np.testing.assert_allclose(result.density, 2 * np.exp(0.5), rtol=1e-9)
    np.testing.assert_allclose(result.velocity, 0.5 * np.exp(-1), rtol=1e-9)
    np.testing.assert_allclose(result.pressure / result.density, 3, rtol=1e-9)
    result = solve(programs, uniform({"heat": "-rho * (T - 1) + 0 * p * x * t"}))
    np.testing.assert_allclose(result.pressure / 2, 1 + 2 * np.exp(-0.4), rtol=1e-9)


def test_a_cases_own_constants_win_over_new_names(programs):
    constants = {"rho": 0.25, "noise": 2, "s": 1, "cooling": "T * 0"}
    case = uniform({"mass": "rho * noise * s + cooling"}, constants=constants)
    np.testing.assert_allclose(solve(programs, case).density, 2.5, rtol=1e-12)
    words = arguments(case, {"initial_density": "1 + cooling"})
    programs.fails(
        "it depends on temperature, but may use only x", "weno", *words, "--check", status=2
    )


@pytest.mark.parametrize("timing", [{}, {"refresh": 8, "dt": 0.01}])
def test_a_mass_flow_is_held_by_the_force_that_poiseuille_flow_needs(programs, timing):
    case = {
        "grid": {"cells": [1, 24], "upper": [1, 2], "stretch": {"y": "tanh(2 * s - 1)"}},
        "gas": {"viscosity": 0.05, "power-law": {"reference": 16, "exponent": 0.75}},
        "scheme": {"flux": "central", "cfl": 1.2},
        "initial": {"density": 1, "temperature": 1},
        "boundary": {"x": "periodic", "y": {"type": "no-slip", "temperature": 1}},
        "sources": {"mass-flow": {"x": 0.01}},
        "time": {"end": 60, **timing},
        "output": {"history": 1000, "walls": True},
    }
    solve(programs, case)
    last, wall = table("out/mass-flow.csv")[-1], table("out/wall-y-high-final.csv")
    assert last["mass_flow"] == pytest.approx(0.01, rel=1e-7)
    assert last["force"] == pytest.approx(3 * 0.05 / 8 * 0.01, rel=0.01)
    assert wall["shear_x"] == pytest.approx(last["force"], rel=2e-3)


def test_a_mass_flow_is_held_without_viscosity_too(programs):
    solve(programs, uniform({"mass-flow": {"x": 3}, "momentum": ["-0.7"]}))
    last = table("out/mass-flow.csv")[-1]
    assert [last["mass_flow"], last["force"]] == pytest.approx([3, 0.7], rel=1e-9)


def test_noise_follows_its_seed_and_not_the_ranks(programs):
    def velocity(seed, **how):
        initial = {**REST, "velocity": [f"noise({seed})", f"noise({seed}, floor(8 * x))"]}
        case = {"grid": {"cells": [96, 64], "upper": [1, 1]}, "initial": initial}
        return solve(
            programs, case | {"boundary": "periodic", "time": {"steps": 0}}, **how
        ).velocity

    white, patches = velocity(1)
    np.testing.assert_array_equal(velocity(1, ranks=3)[0], white)
    assert [white.mean(), white.var()] == pytest.approx([0, 1 / 3], abs=0.02)
    for other in (velocity(2)[0], np.roll(white, 1, 0), np.roll(white, 1, 1)):
        assert abs(np.mean(white * other)) < 0.015
    assert np.unique(patches).size == 8


PROFILE = [
    ["x", "speed", "other"],
    ["0.2", "1.5", "7"],
    ["0.5", "-0.5", "7"],
    ["0.8", "2.5e-1", "7"],
]


@pytest.mark.parametrize(
    "text",
    [
        "".join(",".join(row) + "\n" for row in PROFILE),
        "\ufeffA title\r\n\r\n" + "\r\n".join(";".join(row).replace(".", ",") for row in PROFILE),
        "# " + "".join("  ".join(row) + " \n" for row in PROFILE),
        "".join("\t".join(row).replace(".", ",") + "\r" for row in PROFILE),
        "".join(
            ", ".join(f'"{cell}"' for cell in row) + ",\n" for row in [PROFILE[0], *PROFILE[:0:-1]]
        ),
        "".join(",".join(f'"{cell}"'.replace(".", ",") for cell in row) + "\n" for row in PROFILE),
        "At Re = 1000\nx\tspeed\tall else\nm\tm/s\t1\n% A note\n"
        + "".join("\t".join(row) + "\n" for row in PROFILE[1:]),
        None,
    ],
    ids=[
        "plain",
        "spreadsheet",
        "savetxt",
        "tabs",
        "quoted and falling",
        "quoted commas",
        "units",
        "npy",
    ],
)
def test_a_profile_reads_the_same_however_it_was_saved(programs, text):
    profile = {"file": "p.csv", "column": "speed"}
    if text is None:
        np.save("p.npy", np.array(PROFILE[1:], float))
        profile = {"file": "p.npy", "column": "2", "at": "x"}
    else:
        Path("p.csv").write_bytes(text.encode())
    result = solve(programs, duct("slip", "slip", 0, initial={**REST, "velocity": [profile]}))
    exact = np.interp(centres([50])[0], [0.2, 0.5, 0.8], [1.5, -0.5, 0.25])
    np.testing.assert_allclose(result.velocity[0], exact, atol=1e-15)


@pytest.mark.parametrize(
    ("text", "cause", "status"),
    [
        ("x,u\n0,1\n1,n/a\n", 'line 3 has "n/a", which is not a finite number', 1),
        ("x,u\n0,1\n1,2,3\n", "line 3 has 3 cells, and those above 2", 1),
        ("x\tu\tT\n0\t\t5\n1\t\t6\n", 'line 2 has "", which is not a finite number', 1),
        ("x,u\nO,1\n1,2\n", 'line 2 has "O", which is not a finite number', 1),
        ("x,u\n0,1\n#N/A,1\n1,2\n", 'line 3 has "N/A", which is not a finite number', 1),
        ("x,u\n", "it has no row of numbers", 1),
        ("x,u\n0,1\n1,2\n1,3\n", "must rise or fall throughout, but does not after 1", 2),
        ("x,U\n0,1\n1,2\n", 'unknown column "u"; the nearest is "U"', 2),
    ],
)
def test_a_bad_profile_is_refused(programs, text, cause, status):
    Path("p.csv").write_text(text)
    words = arguments("sod", {"initial_velocity": [{"file": "p.csv", "column": "u"}]})
    programs.fails(cause, "weno", *words, "--check", status=status, ranks=1 + (status == 1))


def test_a_checkpoint_knows_a_profile_by_its_numbers(programs):
    Path("p.csv").write_text("t,p\n0,1\n1,2\n")
    case = duct("slip", {"type": "outlet", "pressure": {"file": "p.csv"}}, 0.1)
    run = ["weno", *arguments(case, {}), "-o", "out", "--checkpoint", "kept", "--resume"]
    programs.run(*run, "--checkpoint-every", 2)
    Path("p.csv").write_text("t;p\n0,0;1\n1,0;2\n")
    assert "at step" in programs.run(*run).stderr
    Path("p.csv").write_text("t,p\n0,1\n1,3\n")
    assert "digest of the profiles" in programs.start(*run).stderr


def test_the_shipped_layer_is_the_similarity_solution():
    columns, friction = similarity.layer()
    assert [friction, columns[3, 0]] == pytest.approx([0.63143, 1.676194], abs=5e-6)
    shipped = np.loadtxt(CASES / "mach-2-layer.csv", delimiter=",", skiprows=3).T
    for ours, theirs in zip(columns[1:], shipped[1:], strict=True):
        np.testing.assert_allclose(np.interp(shipped[0], columns[0], ours), theirs, atol=1e-6)


def test_a_coarse_flat_plate_keeps_its_similarity_solution(programs):
    settings = {"grid_cells": [32, 32], "grid_upper": [200, 30], "time_end": 700}
    programs.run("weno", *arguments("flat-plate", settings | {"output_lines": {}}), "-o", "out")
    wall = table("out/wall-y-low-final.csv")[6:]
    np.testing.assert_allclose(
        2 * wall["shear_x"] * np.sqrt(950 * (wall["x"] + 88.5)), 0.63143, rtol=0.02
    )
    np.testing.assert_allclose(wall["temperature"], 1.676194, rtol=2e-3)
    assert read("out", 2).time == 700
