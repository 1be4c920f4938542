import json
import os
import re
from pathlib import Path

import pytest
from lasting import assert_undisturbed, heat, results, weno

# NCCL lets ranks share a GPU only if it takes them for different hosts.
AS_HOSTS = 'NCCL_HOSTID=host-$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo exec "$@"'


def over_nccl(ranks):
    return {"wrapper": [os.environ["MPIEXEC"], "-n", str(ranks), "sh", "-c", AS_HOSTS, "sh"]}


@pytest.fixture(autouse=True)
def nccl(programs, on_gpu):
    if not on_gpu:
        pytest.skip("NCCL needs a GPU")
    if "built without NCCL" in programs.start("info", "--transport=nccl", **over_nccl(2)).stderr:
        pytest.skip("this build has no NCCL")


def test_nccl_gives_the_bytes_of_mpi(programs):
    for run in (heat, weno):
        for ranks, flags in [(2, []), (3, ["--weights", "3,1,2"]), (4, [])]:
            flags.append("--pass-launches=5")  # In one pass, heat would need no ghosts.
            names = [f"{run.__name__}-{ranks}-{transport}" for transport in ("mpi", "nccl")]
            programs.run(*run(12, names[0]), "--transport=mpi", *flags, ranks=ranks)
            _, report = programs.report(
                *run(12, names[1]), "--transport=nccl", *flags, **over_nccl(ranks)
            )
            assert (report["transport"], report["ranks"]) == ("nccl", ranks)
            assert report["bytes_between_devices"] > 0
            assert results(names[0]) == results(names[1])


def test_a_trace_has_nccls_messages_and_takes_its_kernels_for_no_computing(programs):
    flags = ["--transport=nccl", "--pass-launches=5", "--trace=run.json"]
    _, report = programs.report(*heat(12, "out"), *flags, **over_nccl(2))
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    sent, received = (
        sum(span["args"]["bytes"] for span in spans if span["name"] == name)
        for name in ("send", "receive")
    )
    assert sent == received == report["bytes_between_ranks"]
    assert report["bytes_between_devices"] > 0
    assert {span["cat"] for span in spans if span["name"].startswith("nccl")} == {"message"}
    summary = json.loads(programs.run("trace", "summary", "run.json", "--json").stdout)
    assert "heat" in {kernel["launch"] for kernel in summary["kernels"]}


def as_old_nccl(programs, **asks):
    folder = programs.build / "tests" / "old-nccl"
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}", **asks}


def test_an_old_nccl_gets_no_empty_group_and_its_memory_is_not_counted_on(programs):
    flags = ["--transport=nccl", "--pass-launches=5"]
    said = programs.run(*heat(12), *flags, env=as_old_nccl(programs), **over_nccl(2)).stderr
    assert "NCCL 2.21 opens a context on the first GPU" in said
    assert_undisturbed(programs, heat, 12)
    new, old = (
        json.loads(programs.run("info", "--json", "--stand-in=ghosts", env=env).stdout)[0]
        for env in (None, as_old_nccl(programs))
    )
    assert old["device_budget"] < new["device_budget"] - 2 * 2**30


def test_mpi_takes_over_if_nccl_cannot_connect(programs):
    env = as_old_nccl(programs, SITE_CANNOT_CONNECT="1")
    result, report = programs.report(*weno(4), "--stand-in=ghosts", env=env)
    assert "ghosts travel by MPI" in result.stderr
    assert report["transport"] == "mpi"
    assert_undisturbed(programs, weno, 4)


def test_the_check_tries_both_transports(programs):
    said = programs.run("check", "--quick", "--transport=nccl", **over_nccl(2)).stdout
    assert re.search(r"NCCL +good.*\nMPI +good.*\nsame bits +good", said)


def test_random_programs_match_the_interpreter_over_nccl(programs):
    settings = {"SPILLWAY_TRANSPORT": "nccl", "SPILLWAY_TEST_SEEDS": "6"}
    chosen = ["--gtest_filter=Random*.*Axes:Waves.Change*", "--gtest_color=no"]
    said = programs.run("runtime-tests", *chosen, env=settings, **over_nccl(2)).stdout
    assert "PASSED  ] 5 tests" in said
