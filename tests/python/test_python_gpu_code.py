"""Each kind of kernel compiles for a GPU, which takes CUDA but no GPU."""

from pathlib import Path

import numpy as np
import pytest
from harness import numbers

import spillway as sw
from spillway import _compiler, _native

PROGRAMS = {
    "stencil": lambda a: (np.pad(a, 1)[2:, 1:-1] + np.roll(a, 1, 1)).compute(),
    "complex": lambda a: (
        np.arccos(np.tan(1j * a)) / a[0] + np.signbit(a) // np.arctan2(a, 2)
    ).compute(),
    "reduction": lambda a: (a * a).sum(0).compute(),
    "integers": lambda a: (np.maximum(a.astype(int).compute(), 1) + sw.arange(30)).compute(),
    "scan": lambda a: a.cumsum(1).compute(),
    "histogram": lambda a: np.histogram(a, 4, (0, 1)),
}


@pytest.mark.skipif(not _native.cuda_root, reason="the build has no CUDA")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_kernel_compiles_for_an_h100(name, monkeypatch):
    compiled = []

    def also_for_a_gpu(kind, source, capability):
        compiled.append(_compiler.Kernel(kind, source, 90))
        return _compiler.Kernel(kind, source, capability)

    monkeypatch.setattr(_compiler, "kernel", also_for_a_gpu)
    with sw.Runtime(device_memory="64MiB"):
        PROGRAMS[name](sw.asarray(numbers((20, 30))))
    jobs = [kernel._job(entry) for kernel in compiled for entry in kernel.library.entries]
    assert jobs
    assert all(Path(job.result()).read_bytes().startswith(b"\x7fELF") for job in jobs)
