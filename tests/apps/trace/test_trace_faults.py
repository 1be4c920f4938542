"""Faults that are planted in real runs come first among the findings."""

import json
from pathlib import Path

import numpy as np
import pytest
from traces import found, spans_in, summary_of


@pytest.fixture
def gpu(on_gpu):
    if not on_gpu:
        pytest.skip("it needs a GPU")


@pytest.fixture
def traced(programs):
    def run(*command, **how):
        programs.run(*command, "--trace", "run.json", **how)
        return summary_of(programs)

    return run


def test_a_starved_window_is_found_and_its_advice_ends_it(traced, on_gpu):
    side = 512 if on_gpu else 128
    heat = ("heat", "--shape", f"{side},{side},{side}", "out.npy", "--steps", 100, "--force")
    summary = traced(*heat, "--device-memory", 14 * 8 * side**2)
    assert found(summary)[0] == "starved-window"
    (flag,) = summary["findings"][0]["flags"]
    assert "starved-window" not in found(traced(*heat, *flag.split()))


def test_a_get_in_every_step_is_found_with_its_launch(traced, on_gpu):
    loop = ("planted", "get-every-step")
    summary = traced(*loop, "--device-memory", "128MiB" if on_gpu else "8MiB")
    assert found(summary)[0] == "get-every-step"
    assert '"largest"' in summary["findings"][0]["title"]
    (flag,) = summary["findings"][0]["flags"]
    assert "get-every-step" not in found(traced(*loop, *flag.split()))


def test_a_slow_rank_is_found_and_its_weights_end_that(traced):
    slow = ("planted", "slow-rank", "--device", "cpu")
    summary = traced(*slow, "--weights", "even", ranks=3)
    assert found(summary)[0] == "slow-rank"
    assert summary["findings"][0]["title"].startswith("Rank 1 ")
    (flag,) = summary["findings"][0]["flags"]
    assert "slow-rank" not in found(traced(*slow, *flag.split(), ranks=3))


def test_a_slow_disk_is_found(programs, traced):
    np.save("in.npy", np.ones((64, 256, 256)))
    slow = {"LD_PRELOAD": str(programs.build / "tests" / "libslow-disk.so")}
    assert found(traced("heat", "in.npy", "out.npy", "--steps", 2, env=slow))[0] == "slow-disk"


def test_even_ranks_get_no_alarm(traced):
    assert found(traced("planted", "even-ranks", "--device=cpu", "--weights=even", ranks=2)) == []


@pytest.mark.usefixtures("gpu")
def test_a_small_grid_is_found_and_a_full_one_gets_no_alarm(traced):
    assert found(traced("planted", "small-grid"))[0] == "small-grid"
    summary = traced("planted", "full-grid")
    assert found(summary) == []
    (spin,) = (kernel for kernel in summary["kernels"] if kernel["launch"] == "spin")
    assert (spin["name"], spin["calls"], spin["block"]) == ("spin", 50, [256, 1, 1])
    assert (spin["occupancy"], spin["limit"], spin["waves"]) == (1, "warps", 1)


@pytest.mark.usefixtures("gpu")
def test_kernel_time_agrees_with_cuda_s_events(programs):
    by_events = float(programs.run("planted", "timed", "--trace", "run.json").stdout)
    spins = [span for span in spans_in() if span["args"].get("function") == "spin"]
    assert 1e-6 * sum(span["dur"] for span in spins) == pytest.approx(by_events, rel=0.05)


def tables_of_blocks():
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    tables = [event["args"] for event in events if event["name"] == "blocks"]
    rows = [np.array([row.split(",") for row in t["table"].split()], int) for t in tables]
    return list(zip(tables, rows, strict=True))


@pytest.mark.usefixtures("gpu")
def test_blocks_are_logged_with_their_places_times_and_busy_threads(traced):
    traced("planted", "small-grid", "--trace-blocks", "spin")
    tables = tables_of_blocks()
    assert len(tables) == 4
    for table, rows in tables:
        assert (table["text"], table["total"], len(set(rows[:, 0]))) == ("spin", 4, 4)
        assert all(rows[:, 2] - rows[:, 1] >= 10_000_000)
        assert all(rows[:, 3] == 192)
    assert "No launch called" in traced("planted", "small-grid", "--trace-blocks", "x")["notes"][0]


@pytest.mark.usefixtures("gpu")
def test_the_library_s_own_kernels_log_their_blocks_and_give_the_same_bits(programs, traced):
    heat = ("heat", "--shape", "70,100,130", "out.npy", "--steps", 3, "--force")
    programs.run(*heat)
    plain = Path("out.npy").read_bytes()
    traced(*heat, "--trace-blocks", "all")
    assert Path("out.npy").read_bytes() == plain
    assert {"sine", "heat", "min"} <= {table["text"] for table, _ in tables_of_blocks()}
    for table, rows in tables_of_blocks():
        assert len(rows) == table["total"]
        assert 0 < rows[:, 3].max() <= table["threads"]


@pytest.mark.usefixtures("gpu")
def test_the_flow_solver_s_logged_sweeps_give_the_same_bits(programs, traced):
    case = Path(__file__).parents[3] / "apps" / "weno" / "cases" / "taylor-green.yaml"
    weno = ("weno", case, "--set=grid.cells=[35, 19, 24]", "--set=time.steps=2", "--output")
    programs.run(*weno, "plain")
    traced(*weno, "logged", "--trace-blocks", "stage")
    plain, logged = (
        {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        for folder in ("plain", "logged")
    )
    assert plain
    assert plain == logged
    tables = tables_of_blocks()
    assert len(tables) == 4
    for table, rows in tables:
        assert (len(rows), table["threads"]) == (table["total"], 64)
        assert any(rows[:, 2] > rows[:, 1])
