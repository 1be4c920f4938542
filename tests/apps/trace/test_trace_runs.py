"""What --trace records of real runs."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from traces import spans_in, summary_of

SMALL = ("--shape", "48,32,32", "out.npy", "--steps", 12, "--fuse", "off", "--force")
STREAMED = ("--shape", "96,128,128", "out.npy", "--steps", 40, "--device-memory", "6MiB")


def total(spans, kind, name=None):
    chosen = [s for s in spans if s["cat"] == kind and name in (None, s["name"])]
    return sum(span["args"].get("bytes", 0) for span in chosen)


def test_tracing_changes_no_result_and_leaves_only_the_trace(programs):
    programs.run("heat", *SMALL)
    plain = Path("out.npy").read_bytes()
    programs.run("heat", *SMALL, env={"SPILLWAY_TRACE": "run.json"})
    assert Path("out.npy").read_bytes() == plain
    assert sorted(path.name for path in Path().iterdir()) == ["out.npy", "run.json"]
    summary = summary_of(programs)
    assert (summary["program"], summary["failure"], summary["notes"]) == ("spillway-heat", None, [])
    steps = [span for span in spans_in() if span["name"] == "heat"]
    assert total(steps, "kernel") == 12 * 2 * 8 * 48 * 32 * 32
    assert sum(summary["ranks"][0]["seconds"].values()) == pytest.approx(summary["seconds"])


def test_the_bytes_in_a_trace_are_those_that_the_run_counts(programs):
    _, report = programs.report("heat", *STREAMED, "--trace", "run.json", ranks=2)
    spans = spans_in()
    assert total(spans, "upload") == pytest.approx(report["bytes_to_device"], rel=0.01)
    assert total(spans, "download") == pytest.approx(report["bytes_from_device"], rel=0.01)
    assert total(spans, "message", "send") == total(spans, "message", "receive") > 0
    assert total(spans, "file", "write") == np.load("out.npy").nbytes
    assert sum(span["cat"] == "pass" for span in spans) == 2 * report["passes"]


def test_the_spans_of_a_lane_nest_as_perfetto_needs(programs):
    programs.run("heat", *STREAMED, "--trace", "run.json", ranks=3)
    ordered = sorted(spans_in(), key=lambda s: (s["pid"], s["tid"], s["ts"], -s["dur"]))
    assert {span["pid"] for span in ordered} == {0, 1, 2}
    for _, lane in itertools.groupby(ordered, key=lambda span: (span["pid"], span["tid"])):
        ends: list[int] = []
        for span in lane:
            start, end = round(1e3 * span["ts"]), round(1e3 * (span["ts"] + span["dur"]))
            ends = [each for each in ends if each > start]
            assert start >= 0
            assert all(end <= each for each in ends), span
            ends.append(end)
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    assert {event.get("s") for event in events if event["ph"] == "i"} == {"p"}  # In no lane.


def test_ranks_whose_clocks_differ_by_days_share_one(programs):
    shift = ["unshare", "--time", "--monotonic", "300000", "--fork"]
    if not shutil.which("unshare") or subprocess.run([*shift, "true"], check=False).returncode:
        pytest.skip("this user cannot make a time namespace")
    heat = programs.command("heat", *STREAMED, "--device=cpu", "--threads=1", "--trace=run.json")
    mpiexec = programs.command("heat", ranks=2)[0]
    subprocess.run([mpiexec, "-n", "1", *heat, ":", "-n", "1", *shift, *heat], check=True)
    summary = summary_of(programs)
    assert summary["seconds"] < 100
    assert "clocks agree to" in summary["notes"][0]
    spans = spans_in()
    sent, received = (
        [span for span in spans if (span["pid"], span["name"]) == place]
        for place in ((0, "send"), (1, "receive"))
    )
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    error = 1e6 * max(event.get("args", {}).get("clock_error", 0) for event in events)
    assert len(sent) == len(received) > 0
    for there, here in zip(sent, received, strict=True):
        assert here["ts"] + here["dur"] >= there["ts"] - error


def test_a_name_that_ends_in_html_gets_the_page(programs):
    for _ in range(2):
        programs.run("heat", *SMALL[:-1], "--trace", "Run.HTML", ranks=2)
        Path("out.npy").unlink()
    assert '"program":"spillway-heat"' in Path("Run.HTML").read_text()
    assert [path.name for path in Path().iterdir()] == ["Run.HTML"]


def test_the_cipher_s_batches_are_traced(programs):
    Path("plain").write_bytes(bytes(3_000_000))
    programs.run("aes", "keygen", "key")
    programs.run("aes", "encrypt", "plain", "sealed", "--key-file", "key", "--trace", "run.json")
    spans = spans_in()
    assert min(total(spans, kind) for kind in ("upload", "kernel", "download", "file")) >= 3_000_000


def test_a_trace_takes_the_place_of_no_other_file(programs):
    np.save("in.npy", np.zeros(9))
    run = ("heat", "in.npy", "out.npy", "--steps", 1)
    Path("link.html").symlink_to("in.npy")
    for name in ["in.npy", "link.html"]:
        programs.fails("exists and is no trace", *run, "--force", "--trace", name, ranks=2)
    assert np.array_equal(np.load("in.npy"), np.zeros(9))
    programs.fails("folder does not exist", *run, "--trace", "no/run.json", ranks=2)
    programs.fails("--trace-blocks needs --trace", *run, "--trace-blocks", "all", status=2)
    programs.fails("and for --trace", *run, "--trace", "a", "--report", "a", status=2)
    result = programs.start(*run, "--trace", "out.npy")
    assert (result.returncode, "and for --trace" in result.stderr) == (2, True)


def test_a_trace_takes_the_place_of_an_empty_file(programs):
    Path("run.json").touch()  # As mktemp leaves it.
    programs.run("heat", *SMALL[:-1], "--trace", "run.json")
    assert spans_in()


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("fault", ["in-a-long-pass", "at-once", "while-others-are-busy"])
def test_a_failed_run_leaves_its_trace(programs, fault, ranks):
    result = programs.start("faulty", fault, "out.raw", "--trace", "run.json", ranks=ranks)
    assert result.returncode != 0
    summary = summary_of(programs)
    assert "planted fault" in summary["failure"]
    assert len(summary["ranks"]) == ranks


def test_a_killed_run_leaves_parts_that_read_as_a_trace(programs):
    long = ("--shape", "32,32,32", "out.npy", "--steps", 10**9, "--trace", "run.json")
    part = Path("run.json.parts/0.open")
    with programs.job("heat", *long, "--fuse", "off") as job:  # Its kernels are then named "heat".
        job.until(lambda: part.exists() and '"heat"' in part.read_text())
        second = programs.run("heat", *SMALL, "--trace", "run.json")
        assert "Another run is recording" in second.stderr
        job.kill()
        job.end()
    with part.open("a") as file:
        file.write('{"ph":"X","pid":0,"args":{}')
    summary = summary_of(programs, "run.json.parts")
    assert "was not closed" in summary["notes"][0]
    assert summary["kernels"]
    programs.run("trace", "view", "run.json.parts", "-o", "joined.json")
    assert summary_of(programs, "joined.json") == summary
    programs.run("heat", *SMALL, "--trace", "run.json")
    assert summary_of(programs)["notes"] == []
    assert not part.parent.exists()
