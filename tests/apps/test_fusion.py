import json
import re
from pathlib import Path

import numpy as np
import pytest

PADS: dict = {"periodic": "wrap", "clamp": "edge", "mirror": "reflect", "zero": "constant"}


def heat_step(u, edge):
    """In the order of the program's own sums, so that the bits agree."""
    padded = np.pad(u, 1, PADS[edge])
    inner = (slice(1, -1),) * u.ndim
    around = sum(np.roll(padded, shift, axis)[inner] for axis in range(u.ndim) for shift in (1, -1))
    return u + u.dtype.type(0.1) * (around - 2 * u.ndim * u)


@pytest.mark.parametrize(
    ("shape", "dtype", "edge"),
    [
        ((110, 75, 190), "float64", "mirror"),
        ((40, 70, 380), "float32", "zero"),
        ((500, 601), "float64", "clamp"),
        ((100003,), "float32", "periodic"),
    ],
)
def test_fused_steps_give_the_bits_of_numpy(programs, shape, dtype, edge):
    u = np.random.default_rng(3).standard_normal(shape).astype(dtype)
    np.save("in.npy", u)
    for _ in range(11):
        u = heat_step(u, edge)
    run = ["heat", "in.npy", "out.npy", "--steps", 11, "--edge", edge, "--force", "--log", "debug"]
    for flags, ranks in ([], 1), (["--tile-planes", shape[0] // 3], 2):
        said = programs.run(*run, "--fuse", "on", *flags, ranks=ranks).stderr
        assert re.search(r"\d+ steps fused in \d+ group", said)
        assert np.load("out.npy").tobytes() == u.tobytes()


def test_the_log_the_trace_and_the_dry_run_show_the_same_groups(programs):
    run = ["heat", "out.npy", "--shape", "200,240,224", "--steps", 9, "--edge", "clamp"]
    run += ["--force"]
    said = programs.run(*run, "--log", "debug", "--trace", "run.json").stderr
    assert "8 steps fused in 2 groups" in said
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    for name, sweeps in ("heat (4 steps)", 2), ("heat", 1):
        moved = sum(event["args"].get("bytes", 0) for event in events if event["name"] == name)
        assert moved == sweeps * 16 * 200 * 240 * 224
    assert re.search(r"Fused +8 launches in 2 groups", programs.run(*run, "--dry-run").stdout)

    assert "fused" not in programs.run(*run, "--log", "debug", "--fuse", "off").stderr
    assert re.search(r"Fused +none", programs.run(*run, "--dry-run", "--fuse", "off").stdout)
    programs.fails("is not one of auto, on, off", *run, "--fuse", "4", status=2)
