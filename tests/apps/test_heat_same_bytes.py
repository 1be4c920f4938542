import math
from pathlib import Path

import numpy as np
import pytest

TIERS = {
    "in core": [],
    "out of core": ["--device-memory", "6MiB"],
    "along axis 1": ["--device-memory", "6MiB", "--host-memory", "96MiB", "--stream-axis", 1],
    "through scratch": ["--device-memory", "6MiB", "--host-memory", "1MiB", "--pass-launches", 5],
}


@pytest.mark.parametrize(
    ("shape", "edge", "with_nan"),
    [((900, 67, 71), "periodic", False), ((2000, 2103), "mirror", True)],
)
def test_ranks_and_tiers_change_no_byte(programs, shape, edge, with_nan):
    random = np.random.default_rng(2)
    start = random.standard_normal(shape) * 10.0 ** random.integers(-30, 30, shape)
    if with_nan:
        start.flat[random.integers(0, start.size, 3000)] = [np.inf, -np.inf, np.nan] * 1000
    np.save("in.npy", start)
    arguments = ["in.npy", "out.npy", "--steps", 11, "--edge", edge, "--force"]
    line = programs.run("heat", *arguments).stdout
    expected = Path("out.npy").read_bytes()
    if not with_nan:
        assert float(line.split()[-1]) == math.fsum(np.load("out.npy").flat)

    for ranks in (1, 2, 3, 4, 7):
        for tier, flags in TIERS.items():
            Path("out.npy").unlink()
            result, report = programs.report("heat", *arguments, *flags, ranks=ranks)
            assert Path("out.npy").read_bytes() == expected, (ranks, tier)
            assert result.stdout == line
            assert report["ranks"] == ranks
            assert (report["bytes_to_scratch"] > 0) == (tier == "through scratch")
            if flags:
                assert report["peak_device_bytes"] <= 6 << 20 < 2 * start.nbytes / ranks
            if tier == "through scratch":
                assert report["peak_host_bytes"] <= 1 << 20
