"""Arrays past 2^32 elements. They need 35 GB in the temporary folder."""

import os

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    "SPILLWAY_LARGE_TESTS" not in os.environ, reason="set SPILLWAY_LARGE_TESTS=1 for the large runs"
)
ALL_THREADS = {"SPILLWAY_THREADS": ""}


@pytest.fixture(autouse=True)
def _remove_large_files(programs):
    yield
    for path in programs.folder.iterdir():
        path.unlink()


@pytest.mark.parametrize(
    ("shape", "ranks", "flags"),
    [((2**32 + 1000,), 1, []), ((1030, 2050, 2040), 2, ["--device-memory=2GiB"])],
)
def test_heat_spreads_spikes_on_both_sides_of_2_to_the_32(programs, shape, ranks, flags):
    start = np.lib.format.open_memmap(
        "in.npy", "w+", "u1", shape
    )  # Sparse, and widened on the way.
    spikes = [0, 2**31 + 5, 2**32 - 1, start.size - 500]
    start.flat[spikes] = 64
    start.flush()
    arguments = ["in.npy", "out.npy", "--steps", 1, "--alpha", 0.125, "--dtype", "float32", *flags]
    result = programs.run("heat", *arguments, ranks=ranks, env=ALL_THREADS, timeout=3000)
    centre = 64 - 16 * len(shape)
    assert result.stdout == f"min 0 max {centre} sum 256\n"
    end = np.load("out.npy", mmap_mode="r")
    for spike in spikes:
        cell = np.array(np.unravel_index(spike, shape))
        assert end[tuple(cell)] == centre
        for step in np.eye(len(shape), dtype=int):
            assert end[tuple((cell + step) % shape)] == end[tuple((cell - step) % shape)] == 8
