"""spillway-trace record, on programs that know nothing of the library."""

import signal
import sys
from pathlib import Path

import pytest
from traces import found, spans_in, summary_of

RECORD = ("trace", "record", "-o", "run.json", "--")

# What the driver does when it starts, so that all but the GPU's part is tested without one.
AS_THE_DRIVER = """
import ctypes, os, sys, time
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", 0))
"""


def pretender(script=""):
    return (sys.executable, "-c", AS_THE_DRIVER + script)


@pytest.fixture(autouse=True)
def _has_the_library(programs):
    if not list(programs.build.glob("lib*/**/libspillway-record.so")):
        pytest.skip("this build has no CUPTI")


@pytest.fixture
def plain(programs, on_gpu):
    if not on_gpu:
        pytest.skip("it needs a GPU")
    return programs.build / "tests" / "plain-cuda"


def names_here():
    return [path.name for path in Path().iterdir()]


def test_arguments_output_and_status_pass_through(programs):
    child = pretender("print(sys.argv[1:]); sys.exit(3)")
    result = programs.start(*RECORD, *child, "--help", "--", "a b")
    assert (result.returncode, result.stdout) == (3, "['--help', '--', 'a b']\n")
    assert summary_of(programs)["failure"].endswith("ended with status 3")
    assert names_here() == ["run.json"]


def test_ranks_share_one_trace_whichever_side_mpirun_is_on(programs):
    child = pretender("time.sleep(0.3 * rank)")
    for result in (
        lambda: programs.run(*RECORD, *child, ranks=3),
        lambda: programs.run(*RECORD, *programs.command("trace", ranks=3)[:3], *child),
    ):
        result()
        summary = summary_of(programs)
        assert [rank["rank"] for rank in summary["ranks"]] == [0, 1, 2]
        assert summary["seconds"] >= 0.6
        assert (summary["failure"], names_here()) == (None, ["run.json"])


def test_one_rank_that_fails_leaves_the_trace_of_all(programs):
    child = pretender("""
parts = os.environ["SPILLWAY_RECORD_PARTS"]
while sum(name.endswith(".open") for name in os.listdir(parts)) < 3 and rank == 1: time.sleep(0.01)
os.abort() if rank == 1 else time.sleep(60)
""")
    assert programs.start(*RECORD, *child, ranks=3).returncode != 0
    summary = summary_of(programs)
    assert (len(summary["ranks"]), "Aborted" in summary["failure"]) == (3, True)


def test_every_process_of_a_script_gets_its_own_part_and_a_fork_none(programs):
    child = pretender("os.wait() if os.fork() else sys.exit(0)")
    programs.run(*RECORD, "sh", "-c", '"$@" && "$@"', "sh", *child, timeout=60)
    assert len(summary_of(programs)["ranks"]) == 2


def test_a_signal_reaches_the_program_and_the_trace_is_still_written(programs):
    with programs.job(*RECORD, *pretender("print('ready', flush=True); time.sleep(60)")) as job:
        job.until_it_says("ready")
        job.process.terminate()
        assert job.end()[0] == 128 + signal.SIGTERM
    assert "Terminated" in summary_of(programs)["failure"]


def test_nothing_is_run_or_left_in_vain(programs):
    programs.fails("has not used a GPU", *RECORD, "true")
    programs.fails('cannot run "./missing": No such file', *RECORD, "./missing")
    Path("run.json").write_text("my data")
    programs.fails("exists. Pass --force", *RECORD, "touch", "ran")


@pytest.mark.parametrize(
    ("fault", "first"),
    [("pageable", ["pageable-copies"]), ("small-grid", ["small-grid"]), ("", [])],
)
def test_a_plain_program_s_fault_comes_first(programs, plain, fault, first):
    programs.run(*RECORD, plain, fault)
    assert found(summary_of(programs))[:1] == first


def test_kernel_time_agrees_with_cuda_s_events(programs, plain):
    by_events = float(programs.run(*RECORD, plain, "timed").stdout)
    (scale,) = (kernel for kernel in summary_of(programs)["kernels"] if kernel["name"] == "scale")
    assert (scale["calls"], scale["grid"]) == (200, [65536, 1, 1])
    assert scale["seconds"] == pytest.approx(by_events, rel=0.05)


def test_the_gpu_s_clock_is_the_host_s_and_no_kernel_is_lost(programs, plain):
    assert programs.start(*RECORD, plain, "fails", ranks=2).returncode == 3
    for rank in range(2):
        spans = [span for span in spans_in() if span["pid"] == rank]
        calls = [span["ts"] for span in spans if span["name"].startswith("cuLaunch")]
        kernels = sorted(span["ts"] for span in spans if span["cat"] == "kernel")
        assert len(calls) == len(kernels) == 4000
        assert all(call <= kernel + 20 for call, kernel in zip(calls, kernels, strict=True))
