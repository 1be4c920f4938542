"""Compiles a kernel's source for a device, through a cache on disk that processes share."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from . import _native
from ._errors import DeviceError, FileError

PACKAGE = Path(__file__).parent
INCLUDE = PACKAGE / "include"
SAME_BITS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]

_pool = ThreadPoolExecutor(max(len(os.sched_getaffinity(0)), 2))


def cache_folder() -> Path:
    if folder := os.environ.get("SPILLWAY_CACHE"):
        return Path(folder).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "spillway")


@functools.cache
def _headers_digest() -> bytes:
    digest = hashlib.sha256(platform.machine().encode())
    for folder in ("spillway", "python/kernels"):
        for path in sorted((INCLUDE / folder).rglob("*.hpp")):
            digest.update(path.read_bytes())
    return digest.digest()


def _place(name: str, ending: str, *decisive: object) -> Path:
    digest = hashlib.sha256(_headers_digest() + repr(decisive).encode()).hexdigest()
    return cache_folder() / f"{name.replace(' ', '-')}-{digest[:24]}{ending}"


def _build(target: Path, source: str, command: Callable[[str], list[str]]) -> str:
    """The first process to come compiles, and the others wait for it."""
    if target.exists():
        return str(target)
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept = target.with_suffix(".cpp").open("a")
    except OSError as error:
        raise FileError(
            f"kernels cannot be kept in {target.parent}: {error.strerror}. "
            "Set SPILLWAY_CACHE to a folder that you can write to."
        ) from None
    with kept, tempfile.TemporaryDirectory(dir=target.parent) as folder:
        with contextlib.suppress(OSError):  # Without locks, work is only done twice.
            fcntl.flock(kept, fcntl.LOCK_EX)
        if not target.exists():
            kept.truncate(0)
            print(source, file=kept, flush=True)
            draft = Path(folder, target.name)
            _run(command(str(draft)), source, kept.name)
            with draft.open("rb") as file:
                os.fsync(file)
            draft.replace(target)
    return str(target)


def _run(command: list[str], source: str, label: str) -> None:
    try:
        done = subprocess.run(
            command, input=source, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise DeviceError(
            f"a new kernel needs a C++20 compiler, but {command[0]} cannot be run: "
            f"{error.strerror}. Set CXX to one, or SPILLWAY_CACHE to a cache that has the kernel."
        ) from None
    if done.returncode != 0:
        raise DeviceError(f"the kernel in {label} did not compile:\n{done.stderr[-4000:]}")


def host_library(name: str, source: str, for_gpu: bool) -> str:
    """The CPU's loops, or else what starts the GPU's kernels."""
    flags = ["-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", "-pipe", "-w", "-s"]
    flags += ["-O0", "-DSPILLWAY_LAUNCHER"] if for_gpu else ["-O3", *SAME_BITS]
    flags += shlex.split(os.environ.get("SPILLWAY_CXXFLAGS", ""))
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    inputs = [f"-I{INCLUDE}", "-xc++", "-", "-xnone", _native.__file__]
    target = _place(name, ".so", source, flags)
    return _build(target, source, lambda output: [*compiler, *flags, *inputs, "-o", output])


def gpu_code(name: str, source: str, entry: str, capability: int) -> str:
    source += f"namespace spillway {{ constexpr auto chosen = {entry}::function; }}\n"
    flags = ["--std=c++20", f"-arch=sm_{capability}", "--fmad=false", "-default-device", "-w"]

    def command(output: str) -> list[str]:
        root = Path(os.environ.get("CUDA_HOME") or _native.cuda_root)
        library = next(root.glob("lib*/libnvrtc.so.13"), None)
        limits = next(root.glob("**/include/cccl"), None) if library else None
        if limits is None:
            raise DeviceError(f"a new kernel needs CUDA 13, which is not in {root}. Set CUDA_HOME.")
        folders = [f"-I{folder}" for folder in (INCLUDE, limits, limits.parent)]
        script = [sys.executable, "-IS", str(PACKAGE / "_nvrtc.py")]
        return [*script, str(library), output, *flags, *folders]

    return _build(_place(name, ".cubin", source, flags), source, command)


class Kernel:
    """A compiled kernel. A GPU's code is compiled in the background, while more is recorded."""

    def __init__(self, kind: str, source: str, capability: int) -> None:
        self.name = f"{kind} {hashlib.sha256(source.encode()).hexdigest()[:6]}"
        self._source = source
        self._capability = capability
        self._jobs: dict[str, Future[str]] = {}
        self.library = _native.Library(
            host_library(self.name, source, capability > 0),
            lambda entry: self._job(entry).result(),
        )
        self._uses = 0
        for entry in self.library.entries:
            if "FusedEntry" not in entry:
                self._job(entry)

    def used(self) -> _native.Library:
        """Only a kernel that repeats can be fused, so only then is that compiled."""
        self._uses += 1
        if self._uses == 2:
            for entry in self.library.entries:
                self._job(entry)
        return self.library

    def _job(self, entry: str) -> Future[str]:
        if entry not in self._jobs:
            self._jobs[entry] = _pool.submit(
                gpu_code, self.name, self._source, entry, self._capability
            )
        return self._jobs[entry]


@functools.cache
def kernel(kind: str, source: str, capability: int) -> Kernel:
    """`capability` is a GPU's, such as 90, or 0 for the CPU."""
    return Kernel(kind, source, capability)
