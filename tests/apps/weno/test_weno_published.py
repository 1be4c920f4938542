"""Two long runs against published results: minutes on a GPU, and days on a small CPU."""

import os
from pathlib import Path

import numpy as np
import pytest
from flows import centres, reference_file, solve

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
