import json
import os
import shutil
import signal
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from lasting import FOR_EVER, assert_undisturbed, heat, results, status, steps_kept, weno

KEEP = ["--checkpoint", "kept"]
RESUME = [*KEEP, "--resume"]
both = pytest.mark.parametrize("run", [heat, weno])


def checkpoint(step):
    return Path(f"kept/step-{step:09}.checkpoint")


def flip_a_bit(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


@both
@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGUSR1, 3), (signal.SIGTERM, 1)])
def test_a_signal_to_one_rank_stops_all_with_a_checkpoint(programs, run, number, ranks):
    with programs.job(*run(FOR_EVER), *RESUME, ranks=ranks) as job:
        job.until_it_says("starting from the beginning")
        os.kill(job.ranks()[ranks - 1], number)
        code, said = job.end()
    [step] = steps_kept()
    assert code == 75, said
    assert said.count(f"stopped by a signal at step {step};") == 1
    assert status() == "stopped"

    assert f"resuming at step {step}" in programs.run(*run(step + 7), *RESUME, ranks=2).stderr
    assert status() == "finished"
    assert_undisturbed(programs, run, step + 7)


@both
def test_a_damaged_checkpoint_is_named_and_the_one_before_used(programs, run):
    programs.run(*run(16), *KEEP, "--checkpoint-every", 5, ranks=2)
    assert steps_kept() == [10, 15]
    flip_a_bit(checkpoint(15), -1000)
    said = programs.run(*run(20), *RESUME, "--tile-planes", 4, ranks=3).stderr
    assert f'"{checkpoint(15)}" is damaged: the array' in said
    assert "resuming at step 10" in said
    assert_undisturbed(programs, run, 20)

    os.truncate(checkpoint(10), 3000)
    assert (
        "it has 3000 bytes"
        in programs.fails("No checkpoint there is whole", *run(20), *RESUME).stderr
    )


def test_a_run_may_end_at_its_checkpoint_but_not_before(programs):
    for run in (heat, weno):
        programs.run(*run(9), *KEEP, "--checkpoint-every", 7, "--force")
        programs.fails("past", *run(6), *RESUME, status=2)
        programs.run(*run(7), *RESUME)
        assert_undisturbed(programs, run, 7)


def test_a_different_case_is_refused_by_its_first_difference(programs):
    programs.run(*heat(6), *KEEP, "--checkpoint-every", 5)
    programs.fails(
        'where this run has "alpha: 0.125"', *heat(9), "--alpha", 0.125, *RESUME, ranks=2
    )
    programs.fails('it has "program: spillway-heat"', *weno(9), *RESUME)
    programs.run(*weno(6), *KEEP, "--checkpoint-every", 5, "--force")
    programs.fails('this run has "scheme.order: 7"', *weno(9), "--set=scheme.order=7", *RESUME)


def test_a_changed_input_is_a_different_case(programs):
    start = np.random.default_rng(1).random((26, 31)) + 1
    np.save("in.npy", start)
    initial = "--set=initial={density: {file: in.npy}, pressure: 1}"
    runs = {"a": ["heat", "in.npy", "out.npy", "--steps", 6], "b": [*weno(6), initial]}
    for folder, run in runs.items():
        programs.run(*run, "--checkpoint", folder, "--checkpoint-every", 5)
        programs.run(*run, "--checkpoint", folder, "--resume", ranks=2)
    start[3, 4] += 1e-9
    np.save("in.npy", start)
    for folder, run in runs.items():
        programs.fails("different case", *run, "--checkpoint", folder, "--resume")
    in_place = ["in.npy", "./in.npy", "--steps", 6, "--force"]
    programs.fails("cannot replace the input", "heat", *in_place, *KEEP, status=2)


@both
def test_nothing_of_another_run_is_lost_without_force(programs, run):
    programs.run(*run(6), *KEEP, "--checkpoint-every", 5)
    programs.run(*run(2, "other"))
    programs.fails("Pass --resume", *run(6, "new"), *KEEP)
    programs.fails("--force", *run(9, "other"), *RESUME)
    programs.run(*run(3), *KEEP, "--force")
    assert steps_kept() == []


@both
def test_a_finished_run_is_not_done_again_over_its_results(programs, run):
    programs.run(*run(6), *RESUME)
    programs.fails("--force", *run(2), *RESUME)


def test_a_resumed_flow_may_add_snapshots_but_not_renumber_them(programs):
    programs.run(*weno(16), *KEEP, "--checkpoint-every", 15, "--set=scheme.cfl=0.5")
    programs.fails("would replace", *weno(20), *RESUME, "--set=output.interval=5", status=2)
    programs.run(*weno(20), *RESUME, "--set=output.interval=0.1", "--set=scheme.cfl=5.0e-1")


def test_one_changed_cell_of_a_large_start_is_noticed(programs):
    small = ["--set=grid.cells=[300, 300]", "--set=time.dt=1e-3"]
    programs.run(*weno(1, "first"), *small)
    flow = [*weno(2), *small, "--set=initial.snapshot=first/final.vtkhdf", *RESUME]
    programs.run(*flow, "--checkpoint-every", 1)
    assert "resuming" in programs.run(*flow, "--device", "cpu", ranks=3).stderr
    with h5py.File("first/final.vtkhdf", "r+") as file:
        file["VTKHDF/CellData/velocity"][0, 151, 77, 1] += 1e-12
    programs.fails("different case", *flow)


def test_a_draft_that_a_kill_has_left_goes_before_anything_is_written(programs):
    draft = Path("kept/step-000000004.checkpoint.partial-17")
    draft.parent.mkdir()
    draft.write_text("half")
    programs.run(*heat(2), *RESUME)
    assert not draft.exists()


def test_a_flag_is_not_taken_for_the_folder(programs):
    programs.fails("--resume is a flag", *heat(2), "--checkpoint", "--resume", status=2)


def test_a_run_can_be_moved_and_resumed_on_the_cpu(programs):
    programs.run(*weno(6, "here/out"), "--checkpoint", "here/kept", "--checkpoint-every", 5)
    before = results("here/out")["history.csv"]
    shutil.move("here", "there")
    programs.run(
        *weno(9, "there/out/"), "--checkpoint", "there/kept", "--resume", "--device", "cpu"
    )
    history = np.genfromtxt("there/out/history.csv", delimiter=",", names=True)
    assert history["step"].tolist() == [0, 2, 4, 6, 8, 9]
    assert results("there/out")["history.csv"].splitlines()[:4] == before.splitlines()[:4]


def test_the_file_is_as_the_manual_says(programs):
    programs.run(
        *heat(6), *KEEP, "--checkpoint-every", 5, "--tile-planes", 3, "--stream-axis", 1, ranks=4
    )
    programs.run(*heat(5, "five"))
    content = checkpoint(5).read_bytes()
    magic, checksum, version, length, json_length = struct.unpack_from("<12s4I", content)
    assert (magic, checksum, version) == (b"SPILLWAYCKPT", zlib.crc32(content[16:length]), 1)
    facts = json.loads(content[28 : 28 + json_length])
    assert facts["step"] == 5
    assert facts["arrays"] == [
        {"name": "u", "type": "float64", "shape": [40, 30, 33], "bytes": 316800}
    ]
    assert content[length:] == np.load("five.npy").tobytes()
    assert content[length - 4 : length] == struct.pack("<I", zlib.crc32(content[length:]))

    rest = struct.pack("<I", 2) + content[20:length]
    checkpoint(5).write_bytes(magic + struct.pack("<I", zlib.crc32(rest)) + rest + content[length:])
    programs.fails("needs a later Spillway", *heat(6), *RESUME)


def test_checkpoints_of_version_1_still_resume(programs):
    """The stored files are of step 3 of these runs, on a CPU."""
    stored = Path(__file__).with_name("checkpoints")
    shutil.copytree(stored, ".", dirs_exist_ok=True)
    small_heat = ["heat", "--shape", "6,5", "--steps", 5]
    said = programs.run(*small_heat, "a.npy", "--checkpoint", "heat", "--resume").stderr
    assert "resuming at step 3" in said
    programs.run(*small_heat, "b.npy")
    assert np.allclose(np.load("a.npy"), np.load("b.npy"), rtol=0, atol=1e-14)

    said = programs.run("weno", "tube.yaml", "-o", "a", "--checkpoint", "weno", "--resume").stderr
    assert "resuming at step 3" in said
    programs.run("weno", "tube.yaml", "-o", "b")
    ours, theirs = (np.loadtxt(f"{name}/history.csv", delimiter=",", skiprows=1) for name in "ab")
    assert np.allclose(ours, theirs[3:], rtol=1e-12, atol=0)


def test_a_resumed_run_removes_its_own_drafts_and_no_others(programs):
    keep = ["--checkpoint", "kept", "--checkpoint-every", 2, "--resume"]
    programs.run(*heat(3), *keep)
    own = [Path("out.npy.partial-1a2b"), Path("kept/status.partial-1a2b")]
    others = [Path("other.npy.partial-1a2b"), Path("out.npy.partial-notes")]
    for path in own + others:
        path.touch()
    programs.run(*heat(5), *keep)
    assert [path for path in own + others if path.exists()] == others
