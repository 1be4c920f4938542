import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from lasting import FOR_EVER, SOURCE, assert_undisturbed, heat, weno

both = pytest.mark.parametrize("run", [heat, weno])


@both
def test_unequal_boxes_and_budgets_change_no_byte(programs, on_gpu, run):
    programs.run(*run(9), "--weights", "3,1", ranks=2)
    assert_undisturbed(programs, run, 9)
    small = ["--device-memory", "16MiB" if on_gpu else "300KiB", "--host-memory", "64KiB"]
    for weights in ([], ["--weights", "1,9,0.001"]):
        common = [*run(9), "--force", *weights]
        others = programs.command(*common, *small)
        programs.run(*common, ":", "-n", 2, *others, wrapper=[os.environ["MPIEXEC"], "-n", "1"])
        assert_undisturbed(programs, run, 9)


def test_a_rank_that_stops_answering_is_named_and_ends_the_job(programs):
    with programs.job(*heat(FOR_EVER), "--timeout", 2, ranks=4) as job:
        job.until_it_says("4 ranks on")
        time.sleep(3)  # Ranks that only work are left alone.
        assert job.process.poll() is None
        os.kill(job.ranks()[2], signal.SIGSTOP)
        code, said = job.end(20)
    assert code == 1
    assert said.count("error: ") == 1
    assert "error: rank 2 on " in said
    assert "has not answered for 2 s" in said
    assert programs.files() == {}


def is_suspended(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def test_a_job_that_was_suspended_past_its_timeout_goes_on(programs):
    run = ["faulty", "all-are-suspended", "out", "--device", "cpu", "--timeout", 2]
    with programs.job(*run, ranks=2) as job:
        job.until(lambda: sum(map(is_suspended, job.ranks().values())) == 2)
        time.sleep(2.5)
        for pid in job.ranks().values():
            os.kill(pid, signal.SIGCONT)
        code, said = job.end(20)
    assert code == 0, said
    assert (programs.folder / "out").stat().st_size == 4_000_000


def test_a_rank_whose_device_hangs_is_named_and_ends_the_job(programs):
    hang = ["faulty", "device-hangs", "out", "--device", "cpu", "--timeout", 1]
    assert "rank 2 on " in programs.fails("its device or its disk", *hang, ranks=3).stderr


def test_a_pass_that_outlasts_the_timeout_is_not_taken_for_a_hang(programs):
    run = ["faulty", "many-slow-launches", "out", "--device", "cpu", "--timeout", 2]
    programs.run(*run, ranks=2)
    assert (programs.folder / "out").stat().st_size == 1000


def test_a_killed_rank_is_named_and_ends_the_job(programs):
    with programs.job(*heat(FOR_EVER), ranks=3) as job:
        job.until_it_says("3 ranks on")
        os.kill(job.ranks()[1], signal.SIGKILL)
        code, said = job.end(20)
    assert code != 0
    assert "rank 1 with PID" in said
    assert programs.files() == {}


def test_ranks_that_share_a_gpu_split_it_and_say_what_to_pass(programs, on_gpu):
    if not on_gpu:
        pytest.skip("there is no GPU")
    one_gpu = {"CUDA_VISIBLE_DEVICES": "0"}
    result = programs.run("info", "--json", ranks=3, env=one_gpu)
    assert "3 ranks share one GPU and split its memory. Pass --map-by ppr:1:node" in result.stderr
    ranks = json.loads(result.stdout)
    assert {rank["transport"] for rank in ranks} == {"mpi"}
    assert len({rank["device_budget"] for rank in ranks}) == 1
    programs.fails("some share one", "info", "--transport", "nccl", ranks=2, env=one_gpu, status=2)


@pytest.fixture
def two_hosts():
    trial = ["unshare", "--mount", "--net", "--uts", "ip", "link", "add", "type", "veth"]
    if not shutil.which("ip") or subprocess.run(trial, capture_output=True, check=False).returncode:
        pytest.skip("making hosts out of network namespaces takes root and iproute2")
    return {"wrapper": [SOURCE / "scripts" / "two-hosts"]}


@both
def test_two_hosts_give_the_bytes_of_one(programs, two_hosts, run, monkeypatch):
    monkeypatch.setenv("SPILLWAY_DEVICE", "cpu")
    hosts = [
        rank["host"] for rank in json.loads(programs.run("info", "--json", **two_hosts).stdout)
    ]
    assert hosts[0] == hosts[1] != hosts[2] == hosts[3]
    keep = ["--checkpoint", "kept", "--checkpoint-every", 5, "--resume"]
    programs.run(*run(7), *keep, **two_hosts)
    assert (
        "resuming at step 5"
        in programs.run(*run(12), *keep, "--tile-planes", 4, **two_hosts).stderr
    )
    assert_undisturbed(programs, run, 12)
