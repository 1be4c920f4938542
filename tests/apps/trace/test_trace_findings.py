"""What the summary makes of traces whose right answers are known."""

import random

import numpy as np
import pytest
from traces import Trace, found, summary_of

S = 1e6
MIB = 2**20


@pytest.fixture
def summary(programs):
    return lambda trace: summary_of(programs, trace.save())


def test_each_moment_has_one_state_by_priority(summary):
    trace = Trace()
    trace.kernel("work", 0, 2 * S)
    trace.span("upload", "hidden", 1 * S, 2 * S)
    trace.span("download", "out", 4 * S, 3 * S)
    trace.span("wait", "exchange", 6 * S, 4 * S)
    trace.span("file", "write", 9 * S, 6 * S)
    trace.span("copy", "fill", 20 * S, 1 * S)
    wanted = {"computing": 3, "upload": 1, "download": 2, "neighbour": 4, "disk": 5, "host": 6}
    assert summary(trace)["ranks"][0]["seconds"] == pytest.approx(wanted)


def test_of_two_transfers_the_busier_one_in_the_pass_is_blamed(summary):
    trace = Trace()
    for start, long, short in ((0, "file", "upload"), (10 * S, "upload", "file")):
        trace.span("pass", "pass", start, 10 * S)
        trace.span(long, "long", start, 10 * S)
        trace.span(short, "short", start + S, 4 * S)
    seconds = summary(trace)["ranks"][0]["seconds"]
    assert [seconds["disk"], seconds["upload"]] == pytest.approx([10, 10])


def test_random_spans_add_up_to_the_run_as_a_grid_of_moments_counts_them(summary):
    trace = Trace()
    chance = random.Random(7)
    active = {kind: np.zeros(100_000, bool) for kind in ("kernel", "wait", "upload")}
    trace.span("host", "all", 0, 100_000)
    for number in range(900):
        kind, start = chance.choice(list(active)), chance.randrange(99_000)
        duration = chance.randrange(400)
        trace.span(kind, "any", start, duration, lane=f"lane {number % 7}")
        active[kind][start : start + duration] = True
    state = np.select(list(active.values()), ["computing", "neighbour", "upload"], "host")
    seconds = summary(trace)["ranks"][0]["seconds"]
    assert seconds == pytest.approx({name: 1e-6 * np.sum(state == name) for name in seconds})
    assert sum(seconds.values()) == pytest.approx(0.1)


def test_a_busy_gpu_with_hidden_transfers_gets_no_alarm(summary):
    trace = Trace(ranks=2)
    for rank in range(2):
        trace.span("call", "cuModuleLoad", 0, 0.5 * S, rank)
        trace.span("pass", "streamed pass", 0.5 * S, 10 * S, rank, gain=0.03, useful=0.97)
        trace.span("upload", "copy", 0.5 * S, 9 * S, rank)
        trace.kernel("work", 0.7 * S, (9.8 - 0.2 * rank) * S, rank=rank)
    assert found(summary(trace)) == []


def test_a_starved_window_promises_no_more_than_a_better_plan_can_give(summary):
    trace = Trace()
    plan = {"launches": 2, "tile_planes": 1, "budget": 64 * MIB, "useful": 1, "gain": 0.9}
    for start in range(4):
        trace.span("pass", "streamed pass", start * S, S, better_budget=2048 * MIB, **plan)
        trace.span("upload", "copy", start * S, 0.9 * S)
        trace.kernel("work", (start + 0.9) * S, 0.1 * S)
    (finding,) = summary(trace)["findings"]
    assert finding["id"] == "starved-window"
    assert finding["flags"] == ["--device-memory 2GiB"]
    # One of the four trips stays.
    assert [finding["seconds"], finding["saves"]] == pytest.approx([3.6, 2.7])


def test_the_budget_is_that_of_the_pass_that_needs_most_and_not_of_the_longest(summary):
    trace = Trace()
    for start, seconds, wanted in ((0, 2, 8), (2, 1, 16), (3, 1, 16)):
        plan = {"budget": MIB, "useful": 1, "gain": 0.9, "better_budget": wanted * MIB}
        trace.span("pass", "streamed pass", start * S, seconds * S, **plan)
        trace.span("upload", "copy", start * S, seconds * S)
    assert summary(trace)["findings"][0]["flags"] == ["--device-memory 16MiB"]


def test_a_single_trip_is_the_bus_s_fault_and_not_the_window_s(summary):
    trace = Trace()
    trace.span("pass", "streamed pass", 0, S, gain=0.9, useful=1, budget=1, better_budget=MIB)
    trace.span("upload", "copy", 0, 0.9 * S)
    trace.kernel("work", 0.9 * S, 0.1 * S)
    assert found(summary(trace)) == ["copies"]


def test_a_slow_rank_gets_weights_by_its_speed(summary):
    trace = Trace(ranks=3)
    for rank, seconds in enumerate((2, 6, 3)):
        trace.kernel("work", 0, seconds * S, rank=rank, bytes=6e9)
        trace.span("wait", "exchange", seconds * S, (6 - seconds) * S, rank)
    (finding,) = summary(trace)["findings"]
    assert finding["title"].startswith("Rank 1 is slow")
    assert finding["flags"] == ["--weights 3,1,2"]
    assert [finding["seconds"], finding["saves"]] == pytest.approx([3.5, 3])


def test_ranks_that_wait_for_another_s_disk_blame_that_disk(summary):
    trace = Trace(ranks=2)
    trace.span("file", "write scratch", 0, 5 * S, 1, bytes=5e8)
    trace.span("wait", "exchange", 0, 5 * S, 0)
    for rank in range(2):
        trace.kernel("work", 5 * S, S, rank=rank)
    (finding,) = summary(trace)["findings"]
    assert finding["title"] == "Rank 1's GPU waits for the disk"
    assert "100 MB/s" in finding["detail"]
    assert "--host-memory" in finding["advice"]


def test_ranks_that_all_wait_blame_the_network(summary):
    trace = Trace(ranks=2)
    for rank in range(2):
        trace.kernel("work", 0, S, rank=rank)
        trace.span("message", "send", S, S, rank, bytes=MIB)
    assert found(summary(trace)) == ["network"]


@pytest.mark.parametrize(
    ("blocks", "more", "finding", "lost"),
    [
        (10, {}, "small-grid", 0.975),
        (100, {}, "small-grid", 0.75),
        (101, {"resident": 1}, "last-wave", 0.495),
        (100, {"resident": 1, "occupancy": 0.125}, None, 0),
        (400, {}, None, 0),
        (100, {"bytes": 1.8e12}, None, 0),
    ],
)
def test_a_grid_is_judged_by_how_much_of_the_gpu_it_can_use(summary, blocks, more, finding, lost):
    trace = Trace()
    trace.kernel("work", 0, S, blocks, **more)
    findings = summary(trace)["findings"]
    assert [(each["id"], each["seconds"]) for each in findings] == (
        [(finding, pytest.approx(lost))] if finding else []
    )


def test_small_grids_that_run_side_by_side_fill_the_gpu(summary):
    trace = Trace()
    for stream in range(10):
        trace.kernel("work", 0, S, 10, lane=f"stream {stream}", resident=1)
    assert found(summary(trace)) == []


def test_findings_come_largest_first_and_share_no_time(summary):
    trace = Trace()
    trace.kernel("tiny", 0, 2 * S, 1)
    trace.span("call", "cuMemcpyHtoD", 2 * S, 4 * S)
    trace.span("upload", "upload", 3 * S, 3 * S, bytes=25e9, memory="pageable")
    trace.kernel("good", 9 * S, S)
    result = summary(trace)
    assert found(result) == ["pageable-copies", "host", "small-grid"]
    assert [each["seconds"] for each in result["findings"]] == pytest.approx([4, 3, 2], abs=0.01)
    assert result["findings"][0]["saves"] == pytest.approx(3, abs=0.01)


def test_a_long_start_is_told_apart_from_gaps_between_kernels(summary):
    trace = Trace()
    trace.kernel("work", 8 * S, 2 * S)
    assert found(summary(trace)) == ["setup"]


def test_a_launch_s_bytes_count_against_all_its_kernels(summary):
    trace = Trace()
    trace.kernel("stage", 0, S, function="first", bytes=3e12)
    trace.kernel("stage", S, 2 * S, 200, function="second")
    second, first = summary(trace)["kernels"]
    assert first["bandwidth"] == second["bandwidth"] == pytest.approx(1e12)
    assert (first["occupancy"], first["limit"], first["waves"]) == (0.5, "registers", 10)
    assert (second["occupancy"], second["limit"], second["grid"]) == (0.125, "grid", [200, 1, 1])


def test_the_words_say_what_the_json_says_and_cannot_steer_a_terminal(programs):
    trace = Trace(program="a\x1b[2Jb")
    trace.kernel("tiny\x1b]0;x\x07\x9b", 0, 2 * S, 1)
    (finding,) = summary_of(programs, trace.save())["findings"]
    words = programs.run("trace", "summary", "run.json").stdout
    assert all(letter.isprintable() for letter in words.replace("\n", ""))
    assert finding["advice"] in " ".join(words.split())
    assert "2 s, 100% of the run" in words
