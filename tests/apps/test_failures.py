import contextlib
import io
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def header(text):
    return b"\x93NUMPY\2\0" + len(text).to_bytes(4, "little") + text.encode()


def claim(shape):
    return header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


def heat_fails(programs, cause, *flags, source="in", ranks=1, **how):
    Path("out.npy").write_text("precious")
    arguments = [source, "out.npy", "--steps", 3, "--force", *flags]
    return programs.fails(cause, "heat", *arguments, ranks=ranks, **how)


BAD_FILES = {
    "is empty": b"",
    "neither a .npy nor an HDF5": b"1,2,3\n",
    "zip archive": b"PK\3\4 and so on",
    "is truncated: it has no byte": npy(np.zeros(9))[:40],
    "'<U3'": npy(np.array(["abc"])),
    "named fields": npy(np.zeros(3, [("x", "f8")])),
    "4 axes": npy(np.zeros((2, 2, 2, 2))),
    "format version 9": b"\x93NUMPY\x09\0\0\0\0\0",
    "damaged .npy header": header("{'descr': '<f8', 'shape': (" * 50),
    "past the limit of 65535": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    "past the limit of 1 PiB": claim((2**40, 2**40, 2**40)),
    "past the limit of 2^63": claim((2**70,)),
    "but only 0 bytes follow": claim((10**4, 10**4, 10**4)),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named(programs, cause):
    Path("in").write_bytes(BAD_FILES[cause])
    heat_fails(programs, cause)


def test_missing_truncated_and_wrong_typed_files_end_every_rank(programs):
    heat_fails(programs, 'cannot open "in": No such file', ranks=3)
    Path("in").write_bytes(npy(np.zeros((50, 50)))[:-1])
    heat_fails(programs, '"in" is truncated', ranks=3)
    Path("in").write_bytes(npy(np.zeros(4, complex)))
    heat_fails(programs, "complex128, which cannot be read as float64", ranks=3)


def test_a_folder_or_a_pipe_is_no_input(programs):
    heat_fails(programs, "is a folder", source=".")
    os.mkfifo("in")
    heat_fails(programs, "not a regular file")


def test_bad_hdf5_files_are_named(programs):
    with h5py.File("in", "w") as file:
        file["u"] = np.zeros(9999)
        file["words"] = np.array([b"abc"])
        file.create_dataset("lzf", data=np.zeros(99), compression="lzf")
        file.create_dataset("vast", (10**4, 10**5, 10**5), "f8", chunks=(8, 8, 8), scaleoffset=1)
        file.create_dataset("lump", (2**26,), "u1", chunks=(2**26,))
    heat_fails(programs, "Name one of: lump, lzf, u, vast, words")
    heat_fails(programs, "h5repack", "--dataset", "lump")
    Path("both.h5").write_bytes(Path("in").read_bytes())
    in_place = ["both.h5", "both.h5", "--dataset", "u", "--steps", 10**12, "--force"]
    programs.fails("replacing it would lose them", "heat", *in_place)
    heat_fails(programs, 'no dataset "v"', "--dataset", "v")
    heat_fails(programs, "holds text", "--dataset", "words")
    heat_fails(programs, 'filter "lzf"', "--dataset", "lzf")
    heat_fails(programs, "no space left for this rank's 728 TiB", "--dataset", "vast")
    os.truncate("in", 5000)
    heat_fails(programs, "truncated", "--dataset", "u", ranks=2)


def test_a_budget_too_small_for_one_window(programs):
    Path("in").write_bytes(npy(np.zeros((12, 12, 30000))))
    heat_fails(programs, "Raise --device-memory", "--device-memory", "1MiB", ranks=3)
    heat_fails(programs, "Raise --host-memory", "--host-memory", "1K", ranks=2)


def test_outputs_that_cannot_be_written_are_refused_before_the_work(programs):
    forever = ["--shape", "64,64", "--steps", 10**12]
    Path("old.npy").write_text("precious")
    Path("folder.npy").mkdir()
    programs.fails("Pass --force", "heat", "old.npy", *forever, ranks=2)
    programs.fails("is no report", "heat", "new.npy", *forever, "--force", "--report", "old.npy")
    programs.fails("named both", "heat", "a.npy", *forever, "--report", "./a.npy", status=2)
    programs.fails("folder does not exist", "heat", "nowhere/out.npy", *forever)
    programs.fails("is a folder", "heat", "folder.npy", *forever, "--force")
    programs.fails("End it in .npy", "heat", "out.txt", *forever, status=2)
    programs.fails("scratch folder", "heat", "new.npy", *forever, "--scratch", "nowhere")


@pytest.fixture
def small_disk(programs):
    """Runs a command where `disk` is a file system of 6 MiB, and checks that it leaves nothing."""
    Path("disk").mkdir()
    script = """mount -t tmpfs -o size=6m none disk && echo precious >disk/old.npy || exit 77
                "$@"; status=$?; rm -f disk/filler
                [ "$(ls -A disk) $(cat disk/old.npy)" = "old.npy precious" ] || exit 99
                exit $status"""
    wrapper = ["unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", script, "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user may not mount a small file system in a private namespace")
    return wrapper


def test_a_full_disk(programs, small_disk):
    how = {"ranks": 3, "wrapper": small_disk}
    heat = ["heat", "--shape", "300,100,100", "--steps", 4, "--force"]
    programs.fails("No space left", *heat, "disk/old.npy", **how)
    programs.fails("No space left", *heat, "disk/new.h5", **how)
    programs.fails("No space left", "faulty", "disk-fills-up", "disk/old.npy", **how)
    programs.fails("No space left", *heat, "out.npy", "--checkpoint", "disk", **how)
    # Each rank's share fits the scratch disk, but not all three.
    tiers = ["--tile-planes", 8, "--host-memory", "4MiB", "--pass-launches", 2]
    programs.fails("--scratch", *heat, "out.npy", *tiers, "--scratch", "disk", **how)


@pytest.mark.parametrize("fault", ["between-calls", "in-a-long-pass", "while-others-are-busy"])
def test_an_exception_on_one_rank(programs, fault):
    Path("out").write_text("precious")
    result = programs.fails("planted fault", "faulty", fault, "out", "--tile-planes", 500, ranks=3)
    assert "error: rank 2 on " in result.stderr


@pytest.mark.parametrize(
    ("style", "fault", "said"),
    [
        ("plainly", "between-calls", "caught: "),
        ("plainly", "while-others-are-busy", "caught: planted fault"),
        ("own-mpi", "while-others-are-slow", "caught: planted fault"),
    ],
)
def test_an_exception_that_unwinds_one_runtime_ends_the_other_ranks(programs, style, fault, said):
    result = programs.start("faulty", style, fault, "out", ranks=3, timeout=20)
    assert result.returncode == 1
    assert said in result.stderr
    assert "MPI_ABORT" not in result.stderr
    assert programs.files() == {}


def nameless_files(pid, folder):
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            target = os.readlink(descriptor)
            count += target.startswith(str(folder)) and target.endswith("(deleted)")
    return count


@pytest.mark.parametrize("output", ["out.npy", "out.h5"])
def test_a_killed_run_leaves_neither_output_nor_scratch(programs, output):
    command = programs.command("heat", "--shape", "400,100,100", output, "--steps", 1000)
    tiers = ["--device-memory=6MiB", "--host-memory=1MiB", "--pass-launches=1", "--scratch=."]
    with subprocess.Popen([*command, *tiers], stderr=subprocess.DEVNULL) as process:
        # The output and the scratch file are each open twice.
        while nameless_files(process.pid, programs.folder) < 4:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    assert programs.files() == {}
