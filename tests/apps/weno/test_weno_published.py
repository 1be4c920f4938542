"""Long runs against published results: minutes on a GPU, and days on a small CPU."""

import os
import shutil
from pathlib import Path

import numpy as np
import published
import pytest
import similarity
from flows import arguments, centres, reference_file, solve, table

pytestmark = pytest.mark.skipif(
    "SPILLWAY_FLOW_RESULTS" not in os.environ,
    reason="they need a GPU; scripts/gpu-check flows runs them",
)


def keep(name, *columns):
    """For scripts/plot_flows.py."""
    np.savetxt(Path(os.environ["SPILLWAY_FLOW_RESULTS"]) / name, np.transpose(columns))


def test_the_viscous_shock_tube_has_the_highest_wall_density_of_zhou_xu_and_liu(programs):
    result = solve(programs, "viscous-shock-tube", 2, timeout=3000)
    floor = result.density[0]
    x = centres([floor.size])[0]
    keep("viscous-shock-tube.txt", x, floor)
    Path(os.environ["SPILLWAY_FLOW_RESULTS"], "viscous-shock-tube.png").write_bytes(
        Path("out/final.png").read_bytes()
    )
    assert floor.max() == pytest.approx(117.645, rel=0.02)
    assert x[floor.argmax()] == pytest.approx(0.8617, abs=0.005)
    np.testing.assert_allclose(result.history["energy"], result.history["energy"][0], rtol=1e-14)


def test_taylor_green_has_the_kinetic_energy_of_the_spectral_run(programs):
    spectral = np.loadtxt(reference_file("spectral_Re1600_512.gdiag"))
    history = solve(programs, "taylor-green", 3, timeout=3000).history
    keep("taylor-green.txt", history["time"], history["kinetic_energy"], history["enstrophy"])
    assert history["time"][-1] == 10
    expected = np.interp(history["time"], spectral[:, 0], spectral[:, 1])
    np.testing.assert_allclose(history["kinetic_energy"], expected, rtol=0.02)


def test_with_the_hybrid_flux_it_has_the_peak_enstrophy_too(programs):
    history = solve(programs, "taylor-green", 3, timeout=3000, scheme_flux="hybrid").history
    keep(
        "taylor-green-hybrid.txt", history["time"], history["kinetic_energy"], history["enstrophy"]
    )
    assert history["enstrophy"].max() == pytest.approx(10.29, rel=0.05)


def run_shipped(programs, name):
    """Keeps its tables and pictures for scripts/plot_flows.py."""
    programs.run("weno", *arguments(name, {}), "-o", "out", timeout=3000)
    kept = Path(os.environ["SPILLWAY_FLOW_RESULTS"], name)
    shutil.copytree("out", kept, ignore=shutil.ignore_patterns("*.vtkhdf"), dirs_exist_ok=True)


def test_the_channel_has_the_means_of_trettel_and_larsson(programs):
    run_shipped(programs, "channel")
    walls = np.concatenate([table(f"out/statistics-wall-y-{side}.csv") for side in ("low", "high")])
    assert walls["shear_x"].mean() == pytest.approx(0.003520, rel=0.03)
    assert walls["heat_flux"].mean() == pytest.approx(0.003523, rel=0.03)
    means = table("out/statistics.csv")
    for name, expected in published.CHANNEL.items():
        both = (means[name] + means[name][::-1]) / 2
        found = np.interp(published.FROM_WALL, means["y"] + 1, both)
        np.testing.assert_allclose(found, expected, rtol=0.03)


def test_katzers_layer_separates_and_reattaches_where_opensblis_does(programs):
    run_shipped(programs, "katzer")
    wall = table("out/wall-y-low-final.csv")
    bubble = wall["x"][wall["shear_x"] < 0]
    assert [bubble[0], bubble[-1]] == pytest.approx([138.4, 288.4], abs=0.03 * 400)
    assert 5.6 * wall["pressure"][-1] == pytest.approx(1.402, rel=0.01)


def test_the_flat_plate_has_its_similarity_solution(programs):
    run_shipped(programs, "flat-plate")
    wall, line = table("out/wall-y-low-final.csv"), table("out/line-profile-final.csv")
    (height, speed, _, heat), friction = similarity.layer()
    np.testing.assert_allclose(
        2 * wall["shear_x"] * np.sqrt(950 * (wall["x"] + 88.5)), friction, rtol=0.02
    )
    np.testing.assert_allclose(wall["temperature"], heat[0], rtol=1e-3)
    place = line["y"] / np.sqrt(2 * (line["x"] + 88.5) / 950)
    np.testing.assert_allclose(line["u"], np.interp(place, height, speed), atol=0.005)
    np.testing.assert_allclose(line["temperature"], np.interp(place, height, heat), atol=0.005)
