"""How spillway-weno fails. The messages about a case's text are in case_test.cpp."""

import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from flows import CASES, arguments, read, solve

SOD = str(CASES / "sod.yaml")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_misspelt_key_is_said_once_with_its_line_and_makes_no_folder(programs, ranks):
    Path("case.yaml").write_text(Path(SOD).read_text().replace("pressure", "presure"))
    cause = 'case.yaml:7: initial.presure: unknown key "presure"; the nearest is "pressure"'
    programs.fails(cause, "weno", "case.yaml", "-o", "out", status=2, ranks=ranks)


def test_missing_things_are_named(programs):
    programs.fails('"sad.yaml": No such file', "weno", "sad.yaml", "-o", "out")
    programs.fails("Is a directory", "weno", ".", "-o", "out")
    programs.fails("give --output DIR", "weno", SOD, status=2)
    programs.fails("rho.npy", "weno", SOD, "--check", "--set", "initial.density={file: rho.npy}")
    Path("taken").write_text("notes")
    programs.fails('cannot use "taken" as the output folder', "weno", SOD, "-o", "taken")


def test_an_array_with_x_first_is_refused(programs):
    np.save("rho.npy", np.ones((960, 240)))
    words = arguments("double-mach", {"initial_density": {"file": "rho.npy"}})
    programs.fails(
        "has the shape (960, 240), but the grid needs (240, 960)", "weno", *words, "-o", "out"
    )


def test_a_snapshot_that_does_not_suit_the_case_is_refused(programs):
    solve(programs, "sod", 1, time_end=0.01)
    words = [SOD, "--check", "--set", "initial.snapshot=out/final.vtkhdf"]
    programs.fails("but the grid needs (200)", "weno", *words, "--set", "grid.cells=[200]")
    programs.fails("the grid has them 0.005 wide", "weno", *words, "--set", "grid.upper=[2]")
    programs.fails("is past the end", "weno", *words, "--set", "time.end=0.001", status=2)
    with h5py.File("out/final.vtkhdf", "r+") as file:
        file["spillway"].attrs["version"] = 2
    programs.fails("needs a later Spillway", "weno", *words)


def test_earlier_results_need_force_and_outlive_a_bad_start(programs):
    solve(programs, "sod", 1, time_end=0.01, output_times=[0.005])
    programs.fails("already exists", "weno", SOD, "-o", "out")
    bad = ["--force", "--set", "initial.pressure=0.3 - x"]
    programs.fails(
        "cell (120), at x = 0.30125, has a density or a pressure", "weno", SOD, "-o", "out", *bad
    )
    again = programs.run("weno", SOD, "-o", "out", "--force", "--set", "time.end=0.01")
    assert "still in the output folder, such as snapshot-0000.vtkhdf" in again.stderr


@pytest.mark.parametrize("timing", [{}, {"dt": 1e-4}], ids=["cfl", "fixed"])
def test_a_blow_up_names_its_step_and_cell_and_keeps_what_came_before(programs, timing):
    settings = {
        "force": ["t > 0.0123 && abs(x - 0.70125) < 0.001 ? log(-x) : 0"],
        "time": {"end": 0.1, **timing},
        "output_times": [0.01, 0.0125, 0.05],
    }
    messages = set()
    for ranks in (1, 3):
        run = programs.start("weno", *arguments("sod", settings), "-o", ranks, ranks=ranks)
        assert run.returncode == 1
        found = re.search(
            r"error: the solution blew up in step (\d+), .*cell \((\d+)\).*\n.*Lower", run.stderr
        )
        assert found, run.stderr
        messages.add(found.group())
        assert abs(int(found[2]) - 280) <= 2
        assert sorted(os.listdir(str(ranks))) == [
            "history.csv",
            "run.vtkhdf.series",
            "snapshot-0000.vtkhdf",
        ]
        kept = read(str(ranks), 1, "snapshot-0000")
        assert kept.time == 0.01
        assert kept.history["step"][-1] == int(found[1]) - 1
    assert len(messages) == 1


@pytest.mark.parametrize(
    "face",
    [
        {"type": "state", "density": 1, "pressure": "x"},
        {"type": "state", "density": "sqrt(x)", "pressure": 1},
        {"type": "no-slip", "temperature": "x - 1"},
    ],
)
def test_a_face_whose_expression_gives_no_gas_is_named(programs, face):
    Path("out").mkdir()
    words = arguments("sod", {"boundary_x": [face, "outflow"]})
    programs.fails("sod.yaml:8: boundary: the face beside cell (0)", "weno", *words, "-o", "out")


def test_a_failed_run_warns_of_the_earlier_runs_final_state(programs):
    solve(programs, "sod", 1, time_end=0.01)
    run = programs.start("weno", SOD, "-o", "out", "--force", "--set", "time.dt=0.02")
    assert "still in the output folder, such as final.vtkhdf" in run.stderr


def test_too_long_a_step_is_told_by_its_cfl_number(programs):
    run = programs.start("weno", SOD, "-o", "out", "--set", "time.dt=0.02")
    assert run.returncode == 1
    assert "CFL number was 9.47. Lower time.dt." in run.stderr
