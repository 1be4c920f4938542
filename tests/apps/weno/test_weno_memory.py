import re
from pathlib import Path

import pytest
from flows import arguments


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_the_memory_that_check_names_is_enough(programs, precision):
    words = arguments(
        "taylor-green",
        {"grid_cells": [40, 40, 240], "time_steps": 2, "scheme_precision": precision},
    )
    sizes = re.findall(r"core: +([\d.]+ \w+)", programs.run("weno", *words, "--check").stdout)
    state = 40 * 40 * 240 * (40 if precision == "float64" else 20)
    moved = [
        programs.report("weno", *words, "-o", "out", "--force", "--device-memory", size)[1][
            "bytes_to_device"
        ]
        for size in sizes
    ]
    assert moved[0] < state / 10
    assert moved[1] >= 2 * state


def test_a_snapshot_out_of_core_goes_straight_to_its_file(programs):
    settings = {"grid_cells": [32, 32, 512], "time": {"steps": 3}, "output_times": [1e-4]}
    flags = ["--tile-planes", 16, "--host-memory", "28MiB"]  # The state is 20 MiB.
    report = programs.report("weno", *arguments("taylor-green", settings), "-o", "out", *flags)[1]
    assert Path("out/snapshot-0000.png").exists()
    assert report["bytes_to_scratch"] == 0
    assert report["passes"] == 4  # The start, and each step with all that follows from it.
