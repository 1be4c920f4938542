"""Programs written against the first release, built against the installed package."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

BUILT = Path(os.environ["SPILLWAY_BUILD"]) / "released"
FILES = Path(__file__).parents[1] / "released" / "files"

pytestmark = pytest.mark.skipif(not BUILT.exists(), reason="their project needs a Fortran compiler")


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_cpp_program_goes_on_from_its_old_checkpoint(programs, ranks):
    shutil.copytree(FILES / "library", ".", dirs_exist_ok=True)
    assert programs.run(BUILT / "released-cpp", 5, ranks=ranks).stdout.splitlines() == [
        "resumed 3 3",
        "reduce 595.000000 3.490692 5.732880 2274.825806 59",
        "pick 49.310699 5.182373",
        "tiles 10.421021 1190.000000",
        "files 8 12 0.250000 595.000000 595.000000 944 120 35.000000",
        "refused",
        "batches 9 1",
    ]
    old = np.load(FILES / "library" / "pairs.npy")
    assert np.load("pairs.npy").shape == (*old.shape, 2)


def test_the_c_program_finds_the_same_layouts_and_results(programs):
    lines = programs.run(BUILT / "released-c", ranks=2).stdout.splitlines()
    assert lines == [
        "box 48 24",
        "access 88 8 12 16 40",
        "tile 536 48 96 120 376 504 512 520 528",
        "kernel 48 8 16 24 32 40 44",
        "statuses 0 1 2 3 4 5",
        "types 0 1 2 3 4",
        "modes 0 1 2",
        "edges 0 1 2 3 4",
        "results 1143 2 81 58183 18",
        "refusal 3 gpu -1",
    ]


def test_the_fortran_program_finds_the_same_results(programs):
    assert programs.run(BUILT / "released-fortran", ranks=2).stdout.split() == ["870", "2", "34"]
