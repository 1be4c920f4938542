from typing import Any

import numpy as np
import pytest

PAD_MODES: dict[str, Any] = {
    "periodic": "wrap",
    "clamp": "edge",
    "mirror": "reflect",
    "zero": "constant",
}


def serial_heat(u, steps, alpha, edge):
    for _ in range(steps):
        padded = np.pad(u, 1, PAD_MODES[edge])
        inner = (slice(1, -1),) * u.ndim
        around = sum(np.roll(padded, by, axis)[inner] for axis in range(u.ndim) for by in (1, -1))
        u = u + alpha * (around - 2 * u.ndim * u)
    return u


@pytest.mark.parametrize("edge", PAD_MODES)
@pytest.mark.parametrize(
    ("shape", "dtype", "tolerance"),
    [
        ((1001,), "f4", 2e-6),
        ((37, 131), "f8", 1e-14),
        ((19, 7, 67), "f8", 1e-14),
        ((9, 1, 35), "f4", 2e-6),
    ],
)
def test_equals_a_serial_loop(programs, shape, dtype, tolerance, edge):
    start = np.random.default_rng(1).random(shape).astype(dtype)
    np.save("in.npy", start)
    programs.run("heat", "in.npy", "out.npy", "--steps", 12, "--alpha", 0.15, "--edge", edge)
    result = np.load("out.npy")
    assert result.dtype == start.dtype
    np.testing.assert_allclose(
        result, serial_heat(start.astype("f8"), 12, 0.15, edge), 0, tolerance
    )


def test_its_own_start_decays_as_a_sine_does(programs):
    shape = (24, 10, 36)
    programs.run(
        "heat", "--shape", "24,10,36", "out.npy", "--steps", 1500, "--alpha", 0.01, ranks=2
    )
    waves = [np.sin(2 * np.pi * np.arange(n) / n + 1) for n in shape]
    decay = (1 - 0.04 * sum(np.sin(np.pi / n) ** 2 for n in shape)) ** 1500
    np.testing.assert_allclose(np.load("out.npy"), decay * np.einsum("i,j,k", *waves), 0, 1e-14)


def test_reports_its_figures_and_progress(programs):
    np.save("in.npy", np.array([[1.0, -2.5], [4.0, 0.25]]))
    result = programs.run("heat", "in.npy", "a.npy", "--steps", 0, "--progress", "lines")
    assert result.stdout == "min -2.5 max 4 sum 2.75\n"
    result = programs.run("heat", "in.npy", "b.npy", "--steps", 3, "--progress", "lines")
    assert "heat 100%" in result.stderr
    assert programs.run("heat", "in.npy", "c.npy", "--steps", 3, "--log", "quiet").stderr == ""
    assert "unstable" in programs.run("heat", "in.npy", "d.npy", "--steps", 1, "--alpha", 1).stderr
