"""Without --force, a run never replaces or removes what is not its own."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from lasting import FOR_EVER, assert_undisturbed, heat, status, steps_kept, weno

RESUME = ["--checkpoint", "kept", "--resume"]
both = pytest.mark.parametrize("run", [heat, weno])


def stop(programs, *command):
    with programs.job(*command, *RESUME) as job:
        job.until_it_says("from")
        os.kill(job.process.pid, signal.SIGTERM)
        assert job.end()[0] == 75
    return steps_kept()[-1]


@both
def test_two_live_runs_do_not_share_checkpoints(programs, run):
    with programs.job(*run(FOR_EVER), *RESUME, "--checkpoint-every", 50, ranks=2) as job:
        job.until(steps_kept)
        second = programs.start(*heat(3, "other"), "--checkpoint", "kept/", "--force")
        assert second.returncode == 1
        assert '"kept/" is in use by another run' in second.stderr
        assert steps_kept()
        job.kill()
        job.end()
    programs.run(*run(steps_kept()[-1] + 1), *RESUME)
    assert not list(Path().rglob(".spillway-lock"))


def test_two_live_flows_do_not_share_an_output_folder(programs):
    with programs.job(*weno(FOR_EVER)) as job:
        job.until(Path("out/history.csv").exists)
        second = programs.start(*weno(3), "--force", ranks=2)
        assert second.returncode == 1
        assert '"out" is in use by another run' in second.stderr
        job.kill()
        job.end()
    programs.run(*weno(3), "--force")


def test_one_folder_may_take_both_results_and_checkpoints(programs):
    for steps in (6, 9):
        programs.run(*weno(steps), "--checkpoint", "out", "--checkpoint-every", 5, "--resume")
    assert status("out") == "finished"


@pytest.mark.parametrize("text", ["my notes\n", "", "running\nlate, as ever\n"])
def test_a_file_named_status_is_not_taken_for_the_runs_own(programs, text):
    Path("status").write_text(text)
    for flags in ([], ["--resume"]):
        programs.fails("is not a run's status", *heat(2), "--checkpoint", ".", *flags)
    programs.run(*heat(2), "--checkpoint", ".", "--force")
    assert status(".") == "finished"


@both
def test_a_resumed_run_leaves_the_result_of_another_job(programs, run):
    step = stop(programs, *run(FOR_EVER))
    programs.run(*run(step + 3), "--force")
    programs.fails("--force", *run(step + 1), *RESUME)
    programs.run(*run(step + 1), *RESUME, "--force")


@both
def test_a_finished_run_knows_its_result_from_one_of_the_same_size(programs, run):
    programs.run(*run(6), *RESUME, "--checkpoint-every", 5)
    programs.run(*run(7), "--force")
    programs.fails("--force", *run(9), *RESUME)


@pytest.mark.parametrize("setting", ["scheme.order=7", "output.interval=9", "initial.pressure=2"])
def test_a_resumed_flow_leaves_the_history_of_an_unfinished_job(programs, setting):
    step = stop(programs, *weno(FOR_EVER))
    with programs.job(*weno(FOR_EVER), "--set", setting, "--force") as job:
        job.until_it_says("snapshot-0000")
        job.kill()
        job.end()
    Path("out/.spillway-lock").unlink()
    programs.fails("--force", *weno(step + 1), *RESUME)


@both
def test_a_copy_of_a_run_still_knows_its_own_result(programs, run):
    os.mkdir("here")
    programs.run(*run(6, "here/out"), "--checkpoint", "here/kept", "--checkpoint-every", 5)
    shutil.copytree("here", ".", dirs_exist_ok=True, copy_function=shutil.copy)
    # This is also how a kill between the result's last byte and the status leaves it.
    Path("kept/status").write_text(Path("kept/status").read_text().replace("finished", "running"))
    programs.run(*run(9), *RESUME, ranks=2)
    assert_undisturbed(programs, run, 9)


def test_force_at_the_start_still_holds_for_that_file_after_a_stop(programs):
    Path("out.npy").write_text("to be replaced")
    step = stop(programs, *heat(FOR_EVER), "--force")
    programs.run(*heat(step + 1), *RESUME)
    assert_undisturbed(programs, heat, step + 1)


def limited(kibibytes):
    return ["bash", "-c", f'ulimit -f {kibibytes}; exec "$@"', "bash"]


def test_a_limit_on_the_size_of_files_is_named(programs):
    np.save("noise.npy", np.random.default_rng(0).integers(0, 255, (1500, 1500), "u1"))
    every_corner = ["--max-corners", 0, "--min-distance", 0, "--gradient", "sobel"]
    programs.fails(
        "ulimit -f", "corners", "noise.npy", "-o", "c.csv", *every_corner, wrapper=limited(4200)
    )


def test_a_trace_that_fails_leaves_the_result(programs):
    run = ["heat", "--shape", "32,32", "--steps", 100_000, "--fuse", "off"]
    traced = programs.run(*run, "out.npy", "--trace", "trace.json", wrapper=limited(4200))
    assert "ulimit -f" in traced.stderr
    assert traced.stdout == programs.run(*run, "plain.npy").stdout
    assert Path("out.npy").read_bytes() == Path("plain.npy").read_bytes()
    kept = next(Path().glob("trace.json*"))
    assert json.loads(programs.run("trace", "summary", kept, "--json").stdout)
