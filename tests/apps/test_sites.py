"""What other clusters have and this machine may not: `site/other_site.cpp` stands in for it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from lasting import SOURCE, assert_undisturbed, heat, weno

MIB = 2**20


def at_site(programs, *arguments, asks=(), **how):
    """The run's report, and the numbers that the stand-in saw by their kind."""
    log = programs.folder.with_name(programs.folder.name + ".site")
    log.write_text("")
    settings = [f"LD_PRELOAD={programs.build}/tests/libother-site.so", f"SITE_LOG={log}"]
    ranks = programs.command(*arguments, ranks=how.pop("ranks", 1))[: -len(arguments)]
    wrapper = [*ranks, "env", *settings, *(f"SITE_{name}=1" for name in asks)]
    result, report = programs.report(*arguments, "--force", wrapper=wrapper, **how)
    seen: dict[str, list[int]] = {}
    for kind, number in map(str.split, log.read_text().splitlines()):
        seen.setdefault(kind, []).append(int(number))
    return result, report, seen


@pytest.mark.parametrize("flags", [[], ["--tile-planes=4"], ["--shuffle=1"]])
@pytest.mark.parametrize("run", [heat, weno])
def test_a_pass_makes_two_collectives(programs, run, flags):
    counts = []
    for steps in (3, 9):
        arguments = [*run(steps, f"out{steps}"), "--pass-launches=2", "--weights=even", *flags]
        if run is weno:
            arguments.append("--set=output={history: 99}")  # Files take agreements of their own.
        _, report, seen = at_site(programs, *arguments, ranks=2)
        counts.append([report["passes"], len(seen["collective"]) / 2])
    passes, collectives = np.diff(counts, axis=0)[0]
    assert passes >= 3
    assert collectives == 2 * passes


def test_an_mpi_that_compares_words_as_signed_changes_no_extreme(programs):
    np.save("in.npy", np.linspace(-3, 5, 4000).reshape(40, 100))
    arguments = ["heat", "in.npy", "out.npy", "--steps=2", "--edge=clamp"]
    expected = programs.run(*arguments).stdout
    assert at_site(programs, *arguments, asks=["SIGNED"], ranks=2)[0].stdout == expected


def test_scratch_goes_in_whole_pages_of_64_kib(programs):
    np.save("in.npy", np.random.default_rng(1).random((150, 151, 153)))
    programs.run("heat", "in.npy", "plain.npy", "--steps=2")
    arguments = ["heat", "in.npy", "out.npy", "--steps=2", "--pass-launches=1", "--tile-planes=7"]
    _, report, seen = at_site(programs, *arguments, "--host-memory=16MiB", asks=["PAGES"])
    assert report["bytes_to_scratch"] > 0
    assert Path("out.npy").read_bytes() == Path("plain.npy").read_bytes()
    if "direct-read" not in seen:
        pytest.skip("this scratch folder takes no direct transfers")


@pytest.mark.parametrize("flags", [[], ["--tile-planes=5"]])
@pytest.mark.parametrize("shape", [(8, 4096 * 32), (6, 500, 1000), (2, 1500, 1500)])
def test_ranks_that_cut_the_rows_read_and_write_a_mebibyte_or_more(programs, shape, flags):
    cells = np.random.default_rng(2).random(shape)
    np.save("in.npy", cells)
    _, _, seen = at_site(programs, "heat", "in.npy", "out.npy", "--steps=0", *flags, ranks=4)
    assert np.array_equal(np.load("out.npy"), cells)
    for kind in ("read", "write"):
        assert sum(size for size in seen[kind] if size >= MIB) == cells.nbytes
        assert len(seen[kind]) < 60


def periodic_heat(steps, output="out"):
    return [*heat(steps, output)[:-1], "periodic"]


@pytest.mark.parametrize("run", [periodic_heat, weno])
def test_a_stand_in_gives_the_bytes_of_a_lone_rank(programs, run):
    for flags in ([], ["--tile-planes=3"]):
        flags += ["--stand-in=ghosts", "--pass-launches=3", "--force"]
        assert programs.report(*run(7), *flags)[1]["bytes_between_ranks"] > 0
        assert_undisturbed(programs, run, 7)
    result = programs.start(*run(7), "--stand-in=rim", ranks=2)
    assert "--stand-in is for a single rank" in result.stderr


@pytest.mark.parametrize("variable", ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_copies_that_each_take_themselves_for_the_world_are_refused(programs, variable):
    programs.fails(f"{variable} says that 8 processes", "info", env={variable: "8"}, status=2)
    programs.run("info", "--alone", env={variable: "8"})
    programs.run("info", env={variable: "1"})


def test_the_launcher_of_another_mpi_is_refused(programs):
    if not shutil.which("mpiexec.mpich"):
        pytest.skip("MPICH is missing; scripts/install-packages cluster installs it")
    result = programs.start(*heat(1), wrapper=["mpiexec.mpich", "-n", "2"])
    assert result.returncode == 2
    assert "MPI sees this one alone" in result.stderr
    assert programs.files() == {}


def test_a_context_that_mpi_opens_does_not_choose_the_gpu(programs, on_gpu):
    if not on_gpu:
        pytest.skip("there is no GPU")
    _, report, seen = at_site(programs, *heat(1), asks=["OPENS_GPU"])
    assert (seen["context"][0], report["device"]) == (0, "cuda")


def test_a_gpu_that_cannot_run_the_build_is_refused_at_the_start(programs, on_gpu):
    if not on_gpu:
        pytest.skip("there is no GPU")
    no_code = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    programs.fails("-DCMAKE_CUDA_ARCHITECTURES=", "info", env=no_code)


def test_a_cuda_that_refuses_the_compiler_is_named_when_the_build_is_configured(programs):
    for name, answer in {"nvcc": "Cuda compilation tools, release 12.2", "gcc": "13"}.items():
        Path(name).write_text(f"#!/bin/sh\necho {answer}\n")
        Path(name).chmod(0o755)
    script = SOURCE / "scripts" / "cmake" / "FindCudaCompiler.cmake"
    command = ["cmake", "-DSPILLWAY_CUDA=ON", "-DCMAKE_CUDA_COMPILER=nvcc", "-P", str(script)]
    env = {"PATH": f"{programs.folder}:{os.environ['PATH']}"}
    said = subprocess.run(command, env=env, capture_output=True, text=True, check=False).stderr
    assert "CUDA 12.2 does not work with g++ 13, which needs CUDA 12.4" in " ".join(said.split())


def findings(programs, *flags, **how):
    result = programs.start("check", "--quick", "--force", *flags, **how)
    return result, json.loads(Path("spillway-check.json").read_text())


def test_the_check_tries_everything_and_leaves_only_its_findings(programs):
    result, found = findings(programs, "--device=cpu", ranks=3, env={"SPILLWAY_SECRET": "hush"})
    assert result.returncode == 0, result.stderr
    trials = {trial["name"]: trial for trial in found["trials"]}
    assert list(trials) == [
        "placement",
        "MPI",
        "same bits",
        "shared files",
        "scratch",
        "weak scaling",
    ]
    assert all(name in result.stdout for name in trials)
    assert f"Verdict: {found['verdict']}." in result.stdout
    assert "failed" not in {trial["result"] for trial in trials.values()}
    assert trials["MPI"]["figures"]["bytes_a_second"] > 0
    assert trials["weak scaling"]["figures"]["predicted_on_3"] > 0
    assert len(found["ranks"]) == 3
    assert "hush" not in json.dumps(found)
    assert [path.name for path in programs.files()] == ["spillway-check.json"]


def test_the_check_goes_on_after_a_failure_and_says_what_to_change(programs):
    result, found = findings(programs, "--folder=missing", "--device-memory=900T", ranks=2)
    assert (result.returncode, found["verdict"]) == (1, "not ready")
    results = {trial["name"]: trial["result"] for trial in found["trials"]}
    assert (results["placement"], results["shared files"]) == ("amiss", "failed")
    assert results["scratch"] == "good"
    assert "missing" in result.stdout
    assert "--device-memory is 900 TiB" in result.stdout
    programs.fails("spillway-check.json", "check", "--quick")


def test_the_check_takes_a_missing_scratch_folder_for_a_finding(programs):
    result, found = findings(programs, "--trace=run.json", env={"SPILLWAY_SCRATCH": "missing"})
    assert (result.returncode, found["verdict"]) == (1, "not ready")
    assert 'scratch folder "missing"' in found["trials"][0]["changes"][0]
    assert "no report and no trace" in result.stderr
