"""Probes, lines, slices, means, spectra and pictures, against numpy on the run's own snapshots."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from flows import arguments, read, solve, table
from PIL import Image

DT, STEPS, R = 2**-9, 6, 0.5


def channel(output, **more):
    return {
        "grid": {"cells": [12, 10, 15], "upper": [1, 1, 2], "stretch": {"y": "tanh(2 * s - 1)"}},
        "gas": {"viscosity": 0.01, "constant": R},
        "scheme": {"flux": "hybrid"},
        "initial": {
            "density": "1 + 0.002 * noise(1) + y / 4",
            "velocity": ["sin(pi * y) + 0.01 * noise(2)", "0.01 * noise(3)", "0.1 * cos(pi * z)"],
            "pressure": "hypot(x - 0.5, z - 1) < 0.1 ? 2 : 1",
        },
        "boundary": {"x": "periodic", "y": {"type": "no-slip", "temperature": 2}, "z": "periodic"},
        "sources": {"mass-flow": {"x": 0.7}},
        "time": {"steps": STEPS, "dt": DT, "refresh": 2},
        "output": output,
        **more,
    }


def snapshots(steps):
    """Density, u, v, w, pressure and temperature, each by step, z, y and x."""
    all_steps = [read("out", 3, f"snapshot-{step:04}") for step in steps]
    fields = [[s.density, *s.velocity, s.pressure, s.pressure / (R * s.density)] for s in all_steps]
    names = ["density", "u", "v", "w", "pressure", "temperature"]
    return dict(zip(names, np.swapaxes(fields, 0, 1), strict=True))


def along_y(name):
    with h5py.File("out/final.vtkhdf") as file:
        return file[name][:]


@pytest.mark.parametrize("over", ["", "x", "y", "z", "xz", "yz", "xyz"])
def test_means_and_favre_moments_are_numpys(programs, over):
    statistics = {"start": 2 * DT, "every": 2, "over": list(over)}
    solve(programs, channel({"interval": DT, "statistics": statistics, "walls": True}))
    gas = snapshots([4, 6])
    weights = np.broadcast_to(along_y("spillway/widths_y")[:, None], gas["u"].shape)
    axes = (0, *(3 - "xyz".index(axis) for axis in over))

    def mean(values):
        return (weights * values).sum(axes, keepdims=True) / weights.sum(axes, keepdims=True)

    rho, gas["T"] = gas["density"], gas["temperature"]
    favre = {name: mean(rho * gas[name]) / mean(rho) for name in "uvwT"}
    expected = {name: mean(gas[name]) for name in gas if name != "T"}
    expected |= {f"favre_{'temperature' if k == 'T' else k}": favre[k] for k in favre}
    for a, b in map(list, ["uu", "vv", "ww", "uv", "vw", "uw", "uT", "vT", "wT", "TT"]):
        expected[f"rho_{a}{b}"] = mean(rho * (gas[a] - favre[a]) * (gas[b] - favre[b]))
    for name in ("density", "pressure"):
        expected[f"{name}_variance"] = mean((gas[name] - mean(gas[name])) ** 2)
    with h5py.File("out/statistics.vtkhdf") as file:
        assert sorted(file["VTKHDF/CellData"]) == sorted(expected)
        assert list(file["spillway"].attrs["period"]) == [2 * DT, 6 * DT]
        for name, values in expected.items():
            np.testing.assert_allclose(file["VTKHDF/CellData"][name], values[0], atol=1e-13)
    assert Path("out/statistics.csv").exists() == (len(over) > 1)
    if len(over) > 1:
        np.testing.assert_allclose(
            table("out/statistics.csv")["rho_uv"], expected["rho_uv"].flat, atol=1e-13
        )
    if "y" not in over:
        found = table("out/statistics-wall-y-high.csv")
        walls = [table(f"out/wall-y-high-{step:04}.csv") for step in (4, 6)]
        for name in ("shear_x", "shear_z", "heat_flux", "pressure", "temperature"):
            values = np.reshape([wall[name] for wall in walls], (2, 15, 1, 12))
            np.testing.assert_allclose(found[name], values.mean(axes).flat, atol=1e-13)


def test_a_walls_loads_are_those_of_compressible_couette_flow(programs):
    case = {
        "grid": {"cells": [1, 24], "upper": [1, 1]},
        "gas": {"viscosity": 0.1, "prandtl": 0.7},
        "initial": {"density": 1, "velocity": ["y", 0], "temperature": "1 + 0.1 * y * (1 - y)"},
        "boundary": {
            "x": "periodic",
            "y": [{"type": "no-slip", "temperature": 1, "velocity": [u, 0]} for u in (0, 1)],
        },
        "time": {"end": 12, "refresh": 100},
        "output": {"history": 10000, "walls": True, "statistics": {"over": "x", "start": 11}},
    }
    pressure = solve(programs, case).pressure.mean()
    for side, shear in ("low", 0.1), ("high", -0.1):
        for name in (f"wall-y-{side}-final", f"statistics-wall-y-{side}"):
            wall = table(f"out/{name}.csv")[0]
            found = [wall[name] for name in ("shear_x", "heat_flux", "pressure", "temperature")]
            assert found == pytest.approx([shear, 0.05, pressure, 1], rel=2e-3)
    assert "w" not in table("out/statistics.csv").dtype.names


@pytest.mark.parametrize(("axis", "length"), [("x", 1), ("z", 2)])
def test_a_spectrum_is_numpys(programs, axis, length):
    spectrum = {"along": axis, "at": {"y": 0.45}, "every": 3}
    solve(programs, channel({"interval": DT, "spectra": {"middle": spectrum}}))
    found = table("out/spectrum-middle.csv")
    np.testing.assert_allclose(found["wavenumber"], 2 * np.pi / length * np.arange(found.size))
    for name, values in snapshots([3, 6]).items():
        lines = np.moveaxis(values[:, :, 4], 2 if axis == "x" else 1, -1)
        powers = (np.abs(np.fft.rfft(lines, norm="forward")) ** 2).mean((0, 1))
        powers[1 : (lines.shape[-1] + 1) // 2] *= 2
        np.testing.assert_allclose(found[name], powers, rtol=1e-9)


CUTS = {
    "probes": {"points": {"a": [0.3, 0.45, 1], "b-2": [1, 0, 0]}, "every": 2},
    "lines": {"across": {"at": {"x": 0.3, "z": 1}, "interval": 2.5 * DT}},
    "slices": {"floor": {"at": {"y": 0}, "every": 4, "start": DT}},
}


def test_probes_lines_and_slices_hold_their_cells_at_their_times(programs):
    solve(programs, channel({"interval": DT, **CUTS}))
    assert sorted(name for name in os.listdir("out") if name.startswith(("line", "slice"))) == [
        *(f"line-across-{name}.csv" for name in ("0000", "0001", "0002", "final")),
        *(
            f"slice-floor-{name}.{kind}"
            for name in ("0001", "final")
            for kind in ("vtkhdf", "xdmf")
        ),
    ]
    probes, line = table("out/probes.csv"), table("out/line-across-0001.csv")
    assert list(probes["step"]) == [0, 2, 4, 6]
    np.testing.assert_array_equal(
        [line["y"], line["time"]], [along_y("spillway/centres_y"), [3 * DT] * 10]
    )
    for name, values in snapshots(range(STEPS + 1)).items():
        np.testing.assert_allclose(probes[f"a_{name}"], values[::2, 7, 4, 3], rtol=1e-14)
        np.testing.assert_allclose(probes[f"b2_{name}"], values[::2, 0, 0, 11], rtol=1e-14)
        np.testing.assert_allclose(line[name], values[3, 7, :, 3], rtol=1e-14)
    floor, whole = read("out", 3, "slice-floor-0001"), read("out", 3, "snapshot-0004")
    np.testing.assert_allclose(floor.conserved(), whole.conserved()[:, :, :1], rtol=1e-14)


def test_probes_follow_an_interval_before_time_0_too(programs):
    probes = {"points": {"a": [0, 0, 0]}, "interval": 2 * DT}
    solve(programs, channel({"probes": probes}), time_start=-4 * DT)
    assert list(table("out/probes.csv")["step"]) == [0, 2, 4, 6]


def test_a_run_from_a_snapshot_warns_of_the_measurements_that_it_leaves(programs):
    case = channel({"interval": DT, "statistics": {"every": 1, "over": ["x", "z"]}})
    solve(programs, case)
    again = {"initial_snapshot": "out/snapshot-0003.vtkhdf", "output_statistics_over": []}
    said = programs.run("weno", *arguments(case, again), "-o", "out", "--force").stderr
    assert "still in the output folder, such as statistics.csv" in said


def everything(over):
    return CUTS | {
        "walls": {"every": 3},
        "statistics": {"every": 1, "over": list(over)},
        "spectra": {"near": {"along": "z", "at": {"y": 0.1}, "every": 2}},
        "pictures": {"mach": {"every": 5}, "side": {"field": "schlieren", "slice": {"x": 0.5}}},
    }


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("over", ["xz", "z", ""])
def test_all_files_are_the_same_on_any_ranks_and_across_a_checkpoint(programs, over):
    case = channel(everything(over))
    solve(programs, case, output="alone")
    for ranks, flags in (4, []), (1, ["--tile-planes", 2]), (3, ["--tile-planes", 3]):
        solve(programs, case, ranks=ranks, flags=[*flags, "--shuffle", ranks], output=f"on-{ranks}")
        assert files_in(f"on-{ranks}") == files_in("alone")
    run = ["weno", *arguments(case, {}), "-o", "out", "--checkpoint", "kept", "--resume"]
    programs.run(*run, "--checkpoint-every", 3, ranks=2)
    for name in ("statistics.vtkhdf", "spectrum-near.csv", "picture-mach-0001.png"):
        os.remove(f"out/{name}")
    again = programs.run(*run, ranks=3)
    assert "at step 3" in again.stderr
    assert "earlier run" not in again.stderr
    assert files_in("out") == files_in("alone")


def test_a_resumed_run_loses_its_statistics_only_when_told_to(programs):
    case = channel({"statistics": {"every": 1, "over": ["x", "z"]}})
    flags = ["-o", "out", "--checkpoint", "kept", "--resume", "--force"]
    programs.run("weno", *arguments(case, {}), *flags, "--checkpoint-every", 3)
    shutil.copytree("out", "before")
    other = {"output_statistics_over": ["z"]}
    refused = programs.start("weno", *arguments(case, other), *flags)
    assert "the checkpoint has statistics over x z and time, which this case" in refused.stderr
    assert files_in("out") == files_in("before")
    afresh = programs.run(
        "weno", *arguments(case, other | {"output_statistics_start": 4 * DT}), *flags
    )
    assert f"statistics.vtkhdf: 2 samples from time {4 * DT}" in afresh.stdout


def test_earlier_measurements_need_force_but_a_users_files_do_not(programs):
    Path("out").mkdir()
    Path("out/statistics.csv").write_text("mine")
    programs.run("weno", *arguments(channel({}), {}), "-o", "out")
    shutil.rmtree("out")
    Path("out").mkdir()
    Path("out/statistics.csv").write_text("mine")
    programs.fails(
        "already exists", "weno", *arguments(channel({"statistics": {}}), {}), "-o", "out"
    )


def test_a_framed_picture_has_true_coordinates_and_a_bar_of_its_colours(programs):
    case = {
        "grid": {"cells": [8, 40], "upper": [2, 1], "stretch": {"y": "s^2"}},
        "initial": {"density": 1, "temperature": "y < 0.25 ? 1 : 3", "velocity": ["sqrt(1.4)", 0]},
        "boundary": "slip",
        "time": {"steps": 0},
        "output": {"pictures": {"temperature": {}, "bare": {"field": "mach", "frame": False}}},
    }
    said = programs.run("weno", *arguments(case, {}), "-o", "out").stdout
    assert "temperature from 1 to 3" in said
    assert "mach from 0.57735 to 1\n" in said
    bare = np.asarray(Image.open("out/picture-bare-final.png"))
    assert bare.shape == (400, 800, 3)
    assert (bare[:, 0] == bare[-1, 0]).all(axis=1).sum() == 100
    framed = np.asarray(Image.open("out/picture-temperature-final.png")).astype(int)
    for row in (40, 439):
        np.testing.assert_allclose(framed[row, 930], framed[row, 500], atol=2)
    for margin in (framed[:30], framed[450:], framed[:, :95], framed[:, 955:]):
        assert margin.min() < 100  # Something is written there.
