"""Submits the scripts of slurm/ as they are. It runs inside scripts/with-slurm."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "apps"))

from lasting import FOR_EVER, SOURCE, assert_undisturbed, heat, status, steps_kept, weno

SLURM = SOURCE / "slurm"


@pytest.fixture(autouse=True)
def site(programs, monkeypatch):
    monkeypatch.setenv("SPILLWAY_BIN", str(programs.build / "bin"))
    monkeypatch.setenv("SPILLWAY_DEVICE", "cpu")
    monkeypatch.setenv("SPILLWAY_THREADS", "1")


def output_of(*command):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()


def submit(*arguments):
    script = 'source "$0" && sbatch --parsable "$@"'
    return output_of("bash", "-c", script, SLURM / "site.sh", *arguments)


def log_of(job):
    return "".join(path.read_text() for path in Path().glob(f"*-{job}.*"))


def await_state(job, *wanted):
    """Returns the job's facts."""
    for _ in range(1200):
        facts = dict(re.findall(r"(\w+)=(\S*)", output_of("scontrol", "show", "job", job)))
        state = facts["JobState"]
        if (state in wanted and state != "PENDING") or (state, facts["Restarts"]) in wanted:
            return facts
        assert state not in ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"), log_of(job)
        time.sleep(0.1)
    pytest.fail(f"job {job} is still {state}: {log_of(job)}")


def await_start(job):
    while "from the beginning" not in log_of(job):
        await_state(job, "RUNNING")
        time.sleep(0.1)


def complete(*arguments):
    job = submit(*arguments)
    await_state(job, "COMPLETED")
    return log_of(job)


@pytest.mark.parametrize(("size", "ranks"), [("one-node", 4), ("many-nodes", 8)])
def test_each_application(programs, size, ranks):
    for run in (heat, weno):
        name, *arguments = run(5)
        assert f"{ranks} ranks on cpu" in complete(SLURM / size / f"{name}.sbatch", *arguments)
        assert_undisturbed(programs, run, 5)
    Path("plain").write_bytes(bytes(range(251)) * 4000)
    Path("key").write_text("5a" * 32)
    flags = ["--format", "ctr", "--key-file", "key", "--iv", "01" * 16]
    complete(SLURM / size / "aes.sbatch", "encrypt", "plain", "sealed", *flags)
    cipher = ["openssl", "enc", "-d", "-aes-256-ctr", "-K", "5a" * 32, "-iv", "01" * 16]
    output_of(*cipher, "-in", "sealed", "-out", "opened")
    assert Path("opened").read_bytes() == Path("plain").read_bytes()


def test_mpirun_as_the_launcher(programs, monkeypatch):
    monkeypatch.setenv("SPILLWAY_LAUNCHER", "mpirun")
    said = complete("--gpus-per-node=2", SLURM / "many-nodes" / "heat.sbatch", *heat(5)[1:])
    assert "4 ranks on cpu" in said
    assert_undisturbed(programs, heat, 5)


@pytest.mark.parametrize(
    ("request_", "gpus"),
    [("--gpus-per-node=1 --exclusive", 4), ("--gres=gpu:2", 2), ("--gpus-per-node=2", 2)],
)
def test_each_rank_sees_as_many_gpus_as_its_node_has_ranks(monkeypatch, request_, gpus):
    """On an exclusive node the job gets all the GPUs, whatever it has asked for."""
    Path("spillway-heat").write_text('#!/bin/sh\necho "sees $CUDA_VISIBLE_DEVICES"\n')
    Path("spillway-heat").chmod(0o755)
    monkeypatch.setenv("SPILLWAY_BIN", str(Path.cwd()))
    said = complete(*request_.split(), SLURM / "many-nodes" / "heat.sbatch")
    assert [line.count(",") + 1 for line in re.findall("sees .*", said)] == [gpus] * (2 * gpus)


def test_the_check_of_an_allocation():
    assert "Verdict: " in complete("--gpus-per-node=2", SLURM / "check.sbatch", "--quick")
    [found] = (json.loads(path.read_text()) for path in Path().glob("check-*.json"))
    assert (len(found["ranks"]), len(found["trials"])) == (4, 6)


def test_the_scaling_study():
    complete("--gpus-per-node=2", SLURM / "scaling.sbatch", "--quick")
    [figures] = (json.loads(path.read_text())["figures"] for path in Path().glob("scaling-*.json"))
    assert [figure["name"].split()[-2] for figure in figures] == ["1", "2", "4"] * 2


def test_the_tutorials_job_script(programs):
    script = (SOURCE / "docs" / "tutorial.md").read_text().split("```sh\n#!")[1].split("```")[0]
    Path("wave.sbatch").write_text("#!" + script)
    Path("wave").symlink_to(programs.build / "bin" / "spillway-heat")
    await_state(output_of("sbatch", "--parsable", "wave.sbatch", *heat(5)[1:]), "COMPLETED")
    assert json.loads(Path("wave.json").read_text())["ranks"] == 4


def test_a_job_that_fails_is_not_requeued():
    Path("kept").mkdir()
    Path("kept/status").write_text("stopped\n")
    job = submit(SLURM / "requeue.sbatch", "kept", "weno", "missing.yaml", "-o", "out")
    assert await_state(job, "FAILED")["Restarts"] == "0"
    assert "missing.yaml" in log_of(job)


def test_mpirun_on_one_node_gets_the_signal_too(monkeypatch):
    monkeypatch.setenv("SPILLWAY_LAUNCHER", "mpirun")
    job = submit("--gpus-per-node=2", SLURM / "requeue.sbatch", "kept", *heat(FOR_EVER))
    await_start(job)
    output_of("scancel", "--batch", "--signal=USR1", job)
    await_state(job, ("PENDING", "1"))
    output_of("scancel", job)
    assert (status(), len(steps_kept())) == ("stopped", 1)


def test_a_job_requeues_itself_before_its_time_limit_and_resumes(programs):
    """Slurm looks at time limits every 30 seconds. With 10 minutes left, the signal is due."""

    def flow(steps, output="out"):
        case = (SOURCE / "apps" / "weno" / "cases" / "sod.yaml").read_text()
        Path("case.yaml").write_text(re.sub(r"(?m)^time:.*", f"time: {{steps: {steps}}}", case))
        return ["weno", "case.yaml", "--output", output, "--set", "grid.cells=[40]"]

    shape = ["--nodes=2", "--gpus-per-node=1", "--time=60"]
    job = submit(*shape, SLURM / "requeue.sbatch", "kept", *flow(FOR_EVER), "--slow-link=100KB")
    await_start(job)
    output_of("scontrol", "update", f"JobId={job}", "TimeLimit=10")
    await_state(job, ("PENDING", "1"))
    [step] = steps_kept()
    assert status() == "stopped"

    flow(step + 5)
    output_of("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    await_state(job, "COMPLETED")
    assert f"resuming at step {step}" in log_of(job)
    assert status() == "finished"
    assert_undisturbed(programs, flow, step + 5)
