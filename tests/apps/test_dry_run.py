import re
import resource
from pathlib import Path

import numpy as np
import pytest
from lasting import SOURCE

CASES = SOURCE / "apps" / "weno" / "cases"
UNITS = {"B": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}


def dry_run(programs, *arguments, **how):
    before = programs.files()
    lines = programs.run(*arguments, "--dry-run", **how).stdout.splitlines()
    assert programs.files() == before
    return dict([*re.split(r"  +", line, maxsplit=1), ""][:2] for line in lines)


def sizes(text):
    return [
        float(number) * 2 ** UNITS[unit] for number, unit in re.findall(r"([\d.]+) (\w*B)", text)
    ]


@pytest.mark.parametrize("budget", ["1GiB", "16MiB"])
def test_it_tells_what_the_real_run_then_reports(programs, budget):
    np.save("in.npy", np.ones((600, 100, 100)))
    run = [
        "heat",
        "in.npy",
        "out.npy",
        "--steps",
        30,
        "--device-memory",
        budget,
        "--pass-launches",
        8,
    ]
    run += ["--weights", "even", "--transport", "mpi"]
    told = dry_run(programs, *run, "--report", "report.json", ranks=3)
    _, seen = programs.report(*run, ranks=3)
    assert (
        told["Partition"] == "600 x 100 x 100 cells on 3 x 1 x 1 ranks, in boxes of 200 x 100 x 100"
    )
    assert f"in {seen['passes']} passes" in told["Steps"]
    assert ("in core" in told["Steps"]) == (budget == "1GiB")
    moved = [seen["bytes_to_device"] / 3, seen["bytes_from_device"] / 3]
    assert sizes(told["PCIe"]) == pytest.approx(moved, rel=0.1)
    assert sizes(told["Network"])[0] == pytest.approx(seen["bytes_between_ranks"] / 3, rel=0.02)
    assert sizes(told["Device memory"])[0] == pytest.approx(seen["peak_device_bytes"], rel=0.1)


def test_it_plans_for_a_cluster_that_is_not_there_in_little_memory(programs):
    flow = ["weno", CASES / "taylor-green.yaml", "--set", "grid.cells=[16384, 16384, 16384]"]
    told = dry_run(programs, *flow, "--ranks", 16384, "--gpu", "H100")
    assert told["Ranks"] == "16384, each on H100 SXM 80GB; ghosts by nccl"
    boxes = [int(n) for n in told["Partition"].split("boxes of ")[1].split(" x ")]
    assert np.prod(boxes) == 16384**2
    assert "in core" in told["Steps"]
    fewer = dry_run(programs, *flow, "--ranks", 1024, "--gpu", "h100")
    assert sizes(fewer["Host memory"])[0] == pytest.approx(100 * 2**30, rel=0.01)
    tiers = [sizes(fewer[tier])[0] for tier in ("Device memory", "Host memory", "Scratch")]
    assert tiers[2] > 0
    assert sum(tiers) >= 40 * 16384**3 / 1024
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 2**20


def test_it_estimates_the_steps_of_a_flow(programs):
    flow = [
        "weno",
        CASES / "isentropic-vortex.yaml",
        "--set",
        "grid.cells=[400, 400]",
        "--set",
        "time.end=0.05",
    ]
    told = dry_run(programs, *flow)
    programs.run(*flow, "--output", "out")
    steps = len(Path("out/history.csv").read_text().splitlines()) - 2
    assert abs(int(told["Steps"].split()[0]) - steps) <= 1


def test_it_sees_that_a_gas_at_rest_will_move(programs):
    told = dry_run(programs, "weno", CASES / "sod.yaml")
    programs.run("weno", CASES / "sod.yaml", "--output", "out")
    steps = len(Path("out/history.csv").read_text().splitlines()) - 2
    assert int(told["Steps"].split()[0]) == pytest.approx(steps, rel=0.05)


def test_it_refuses_what_the_real_run_would(programs):
    run = ["heat", "--shape", "9000,9000,9000", "out.npy", "--steps", 5, "--dry-run"]
    programs.fails("Raise --device-memory", *run, "--device-memory", "1GiB", ranks=2)
    programs.fails("No such file", "heat", "in.npy", "out.npy", "--steps", 5, "--dry-run")


@pytest.mark.parametrize("shape", ["100,2000,64", "8,20000,128"])
def test_it_tells_the_host_memory_of_streaming_along_axis_1(programs, shape):
    run = ["heat", "--shape", shape, "out.npy", "--steps=4", "--pass-launches=2"]
    run += ["--device-memory=12MiB", "--host-memory=1GiB", "--stream-axis=1"]
    told = sizes(dry_run(programs, *run)["Host memory"])[0]
    assert told == pytest.approx(programs.report(*run)[1]["peak_host_bytes"], rel=0.2)
