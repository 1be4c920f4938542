"""Long runs against published results: minutes on a GPU, and days on a small CPU."""

import os
import shutil
from pathlib import Path

import numpy as np
import published
import pytest
import similarity
from flows import arguments, centres, read, reference_file, solve, table
from shapes import binary_stl, bodies_in, crossing, drag_in, sphere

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


def test_the_wedge_has_the_exact_pressure_and_angle(programs):
    run_shipped(programs, "wedge")
    result = read("out", 2)
    x, y = centres([400, 200], 0, [2, 1])
    behind = result.pressure[(x > 1) & (y < 0.5 * (x - 0.5)) & (bodies_in() == 0)]
    front = [crossing(x[0], row, 1.91) for row in result.pressure[40:160]]
    angle = np.degrees(np.arctan(1 / np.polyfit(y[40:160, 0], front, 1)[0]))
    print(f"Wedge: pressure from {behind.min():.4f} to {behind.max():.4f}, angle {angle:.3f}")
    np.testing.assert_allclose(behind, 2.8216, rtol=0.01)
    assert angle == pytest.approx(32.24, abs=0.5)


def test_the_bow_shock_has_its_stand_off_and_no_carbuncle(programs):
    run_shipped(programs, "bow-shock")
    result = read("out", 2)
    x = centres([240], -3, 0)[0]
    nose = result.pressure[0][bodies_in()[0] == 0][-1]
    front = np.array([crossing(x, row, 5.67) for row in result.pressure[:40]])
    bulge = np.abs(
        front - np.polyval(np.polyfit(np.arange(0.5, 40) ** 2, front, 1), np.arange(0.5, 40) ** 2)
    )
    print(f"Bow shock: nose {nose:.3f}, front {front[0]:.4f}, bulge {80 * bulge.max():.2f} cells")
    assert nose == pytest.approx(12.061, rel=0.02)
    assert -1 - front[0] == pytest.approx(0.70, rel=0.03)
    assert bulge.max() < 0.5 / 80
    assert result.velocity[0, :8][bodies_in()[:8] == 0].min() > -0.01


def test_the_forward_step_has_its_mach_stem_and_keeps_its_mass(programs):
    result = solve(
        programs,
        "forward-step",
        2,
        timeout=3000,
        output_history=1,
        output_lines={"exit": {"at": {"x": 3}, "every": 10}},
    )
    shutil.copy(
        "out/picture-density-final.png", Path(os.environ["SPILLWAY_FLOW_RESULTS"], "step.png")
    )
    x = centres([480], 0, 3)[0]
    stem, foot = (crossing(x, result.pressure[row], 5.67) for row in (-1, 0))
    exits = [table(path) for path in sorted(Path("out").glob("line-exit-*.csv"))]
    left = np.array([(each["density"] * each["u"]).mean() for each in exits])
    gone = (np.diff([each["time"][0] for each in exits]) * (left[1:] + left[:-1]) / 2).sum()
    held = 2.52 * result.history["mass"]
    lost = (held[0] + 4.2 * 4 - gone - held[-1]) / held[-1]
    print(f"Step: stem at {stem:.4f}, bow shock at {foot:.4f}, {lost:.1e} of the mass lost")
    assert [stem, foot] == pytest.approx([0.60, 0.31], abs=0.02)
    assert abs(lost) < 0.005


def test_the_started_cylinder_has_the_drag_of_koumoutsakos_and_leonard(programs):
    run_shipped(programs, "cylinder-550")
    time, drag = drag_in("cylinder")
    found = np.interp(published.SINCE_START, time, 2 * drag)
    print(f"Cylinder: drag off by {np.round(100 * (found / published.DRAG - 1), 1)}%")
    np.testing.assert_allclose(found, published.DRAG, rtol=0.05)


def test_a_sphere_has_the_same_drag_from_a_surface_and_from_an_expression(programs):
    Path("sphere.stl").write_bytes(binary_stl(sphere(0.5, 5)))
    run_shipped(programs, "sphere")
    drags = [drag_in("sphere")[1][-1]]
    words = [*arguments("sphere", {}), "--set", "bodies[0].shape={file: sphere.stl}"]
    programs.run("weno", *words, "-o", "out", "--force", timeout=3000)
    drags.append(drag_in("sphere")[1][-1])
    print(f"Sphere: drag coefficients {np.multiply(drags, 8 / np.pi)}")
    assert drags[1] == pytest.approx(drags[0], rel=0.01)
