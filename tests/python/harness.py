"""What the tests of the Python package share."""

import fcntl
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import spillway as sw
from spillway import _compiler


def compile_quickly():
    """Most of a kernel's time goes to optimising it and to its headers, and GCC can keep those."""
    if "SPILLWAY_CXXFLAGS" in os.environ:
        return
    folder = _compiler.cache_folder() / _compiler._headers_digest().hex()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        flags = ["-std=c++20", "-fPIC", "-fvisibility=hidden", "-w", f"-I{_compiler.INCLUDE}"]
        for name in ("prelude", "complex"):
            header = f"python/kernels/{name}.hpp"
            (kept := folder / f"{header}.gch").mkdir(parents=True, exist_ok=True)
            for device, more in {
                "cpu": _compiler.SAME_BITS,
                "gpu": ["-DSPILLWAY_LAUNCHER"],
            }.items():
                if not (kept / device).exists():
                    source = f"{_compiler.INCLUDE}/{header}"
                    subprocess.run(["c++", *flags, *more, source, "-o", kept / device], check=True)
    os.environ["SPILLWAY_CXXFLAGS"] = f"-O0 -I{folder}"


def numbers(shape, dtype=np.float64, seed=0):
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    parts = random.normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def assert_same(ours, theirs):
    """Shape, type and bits, but for the sign and payload of a NaN."""
    if isinstance(theirs, tuple):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
        return
    assert (np.shape(ours), ours.dtype) == (np.shape(theirs), theirs.dtype)
    cells = np.asarray(ours)
    np.testing.assert_array_equal(cells, theirs)
    if cells.dtype.kind == "f":
        np.testing.assert_array_equal(*(np.signbit(a) & (a == a) for a in (cells, theirs)))


def like_numpy(function, *arrays):
    with np.errstate(all="ignore"):
        theirs = function(*(a.copy() for a in arrays))
        assert_same(function(*map(sw.asarray, arrays)), theirs)


def script_command(text, ranks=1):
    """For a program in the current folder, which has np and sw."""
    Path("job.py").write_text("import numpy as np\nimport spillway as sw\n" + textwrap.dedent(text))
    launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, sys.executable, "job.py"]


# As they were before this process started MPI, which adds its own.
VARIABLES = dict(os.environ)


def variables(**more):
    flags = {"SPILLWAY_CXXFLAGS": os.environ["SPILLWAY_CXXFLAGS"]}
    return VARIABLES | flags | {"SPILLWAY_DEVICE_MEMORY": "64MiB", "SPILLWAY_THREADS": "2"} | more


def run_script(text, ranks=1, **more):
    return subprocess.run(
        script_command(text, ranks),
        env=variables(**more),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


compile_quickly()
