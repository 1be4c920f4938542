import json
from pathlib import Path

import numpy as np
import pytest
from flows import solve

INFLOW = {
    "type": "state",
    "density": "1 + 0.1 * sin(9 * t + y)",
    "velocity": [0.5, 0, "x"],
    "pressure": 2,
}
LID = {"type": "no-slip", "velocity": ["sin(5 * t) + z", 0, 0.1], "temperature": "1 + x"}
OUTLET = {"type": "outlet", "pressure": "1 + z * (2 - z)"}
BLAST = "(x - 0.4)^2 + (y - 0.3)^2 + (z - 0.2)^2 < 0.2 ? 1000 : 0.1"


def flow(cells, boundary, **more):
    axes = len(cells)
    return {
        "grid": {"cells": cells, "upper": [1, 1, 2][:axes]},
        "gas": {"viscosity": 0.01, "sutherland": {"reference": 1, "constant": 0.4}},
        "initial": {
            "density": "1 + 0.5 * sin(3 * x + 2 * y + z)",
            "velocity": ["sin(4 * y)", "x - z", "cos(6 * x)"][:axes],
            "pressure": BLAST,
        },
        "force": ["y", -1, "t"][:axes],
        "boundary": boundary,
        "time": {"steps": 5},
        **more,
    }


# With a device budget, if any, that is well below the need of each of four ranks.
FLOWS = {
    "walls": (
        flow(
            [13, 10, 120],
            {
                "x": [INFLOW, "outflow"],
                "y": [{"if": "x < z", "then": "slip", "else": "no-slip"}, LID],
                "z": ["no-slip", "outflow"],
            },
            output={"picture": {"field": "vorticity", "slice": {"x": 0.5}}},
        ),
        "400KiB",
    ),
    "periodic": (
        flow(
            [27, 26, 28],
            "periodic",
            scheme={"order": 7, "precision": "float32"},
            time={"steps": 5, "refresh": 3},
        ),
        None,
    ),
    "plane": (
        flow(
            [70, 61],
            {"x": "no-slip", "y": "periodic"},
            scheme={"order": 9, "weights": "js"},
            time={"steps": 5, "dt": 2e-5},
            output={"times": [5e-5], "picture": "schlieren"},
        ),
        None,
    ),
    "bodies": (
        flow(
            [14, 12, 40],
            {"x": ["no-slip", OUTLET], "y": "slip", "z": "periodic"},
            grid={"cells": [14, 12, 40], "upper": [1, 1, 2], "stretch": {"y": "exp(s)"}},
            scheme={"flux": "hybrid"},
            bodies=[
                {"shape": "hypot(hypot(x - 0.8, y - 0.2), min(z, 2 - z)) - 0.33", "type": "slip"},
                {"shape": "max(abs(z - 1 - x / 3) - 0.06, y - 0.6)", **LID},
                {"shape": "hypot(x - 0.4, z - 1.3) - 0.2", "type": "no-slip"},
            ],
            output={
                "picture": {"field": "vorticity", "slice": {"x": 0.5}},
                "statistics": {"every": 2, "over": ["x"]},
                "lines": {"long": {"at": {"x": 0.4, "y": 0.2}}},
            },
        ),
        None,
    ),
    "open": (
        flow(
            [17, 14, 21],
            {
                "x": [{"type": "inlet", "total-pressure": 2000, "total-temperature": 900}, OUTLET],
                "y": [{"type": "slip", "blowing": "noise(1) * x"}, INFLOW | {"type": "far-field"}],
                "z": "periodic",
            },
            grid={
                "cells": [17, 14, 21],
                "upper": [1, 1, 2],
                "stretch": {"x": "exp(s)", "z": "s^3 + 4 * s"},
            },
            scheme={"flux": "hybrid", "order": 4},
            sources={"heat": "-T * z"},
            sponges=[{"rate": "x^2", "density": 1, "pressure": 1}],
        ),
        None,
    ),
    "line": (flow([301], {"x": ["slip", "outflow"]}, scheme={"order": 3}), None),
}


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("name", FLOWS)
def test_every_file_is_the_same_on_1_to_4_ranks_in_and_out_of_core(programs, name):
    case, budget = FLOWS[name]
    if budget and programs.report("info")[1]["device"] == "cuda":  # Its rings come in 2 MiB.
        case, budget = case | {"grid": {"cells": [130, 60, 360], "upper": [1, 1, 2]}}, "64MiB"
    solve(programs, case, output="alone")
    expected = files_in("alone")
    for ranks in (1, 2, 3, 4):
        tiles = ["--device-memory", budget] if budget else ["--tile-planes", str(2 + ranks)]
        for streamed in (False, True) if ranks > 1 else (True,):
            flags = ["--report", "report.json", "--shuffle", ranks, *(tiles if streamed else [])]
            solve(programs, case, ranks=ranks, flags=flags, output=f"{ranks}-{streamed}")
            assert files_in(f"{ranks}-{streamed}") == expected, (ranks, streamed)
            if streamed and budget:
                report = json.loads(Path("report.json").read_text())
                assert report["bytes_to_device"] > 5 * 40 * np.prod(case["grid"]["cells"])


@pytest.mark.parametrize("name", FLOWS)
def test_streaming_along_the_second_axis_gives_the_same_files(programs, name):
    case = FLOWS[name][0]
    solve(programs, case, output="alone")
    flags = ["--stream-axis", 1, "--tile-planes", 3, "--shuffle", 1]
    solve(programs, case, ranks=2, flags=flags, output="across")
    assert files_in("across") == files_in("alone")


def test_a_state_in_scratch_files_gives_the_same(programs):
    case = FLOWS["walls"][0]
    solve(programs, case, output="alone")
    flags = ["--tile-planes", 9, "--host-memory", "256KiB", "--report", "report.json"]
    solve(programs, case, flags=flags, output="spilled")
    assert json.loads(Path("report.json").read_text())["bytes_to_scratch"] > 0
    assert files_in("spilled") == files_in("alone")
