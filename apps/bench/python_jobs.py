"""The Python side of `spillway-bench python`: python_jobs.py JOB SHRINK FOLDER

Each job leaves its figures in FOLDER/figures.json. A wrong result is an error.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import spillway as sw

Step = Callable[[Any, Any, Any, Any], tuple[Any, Any]]
WEIGHTS = [-205 / 240, 0.16, -0.02, 8 / 3150, -1 / 5600]


@functools.cache  # As if they were written out.
def inner(reach: int, axis: int = 0, by: int = 0) -> tuple[slice, ...]:
    return tuple(
        slice(reach + by * (k == axis), by * (k == axis) - reach or None) for k in range(3)
    )


def around(u: Any, reach: int, by: int) -> Any:
    first, *rest = (u[inner(reach, axis, side)] for axis in range(3) for side in (-by, by))
    return sum(rest, first)


def rolls(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
    return 0.4 * u + 0.1 * sum(xp.roll(u, s, axis) for axis in range(3) for s in (-1, 1)), old


def slices(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
    new = u.copy() if xp is np else u.clone()
    new[inner(1)] = 0.4 * u[inner(1)] + 0.1 * around(u, 1, 1)
    return new, old


def padded(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
    return 0.4 * u + 0.1 * around(np.pad(u, 1, "wrap"), 1, 1), old


def wave(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
    cells = inner(4)
    change = sum((WEIGHTS[by] * around(u, 4, by) for by in range(1, 5)), WEIGHTS[0] * u[cells])
    old[cells] = 2 * u[cells] - old[cells] + speed[cells] * change
    return old, u


def noise(xp: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    cells = xp.fromfunction(lambda i, j, k: (i * 7919 + j * 613 + k) ** 2 % 65521, shape, dtype=int)
    return cells.astype(dtype) if dtype == np.uint16 else (cells / 65521).astype(dtype)


class Loop:
    def __init__(self, step: Step, make: Callable[[Any], Any], xp: Any = np) -> None:
        self.step, self.xp = step, xp
        self.u = make(np.float32 if step is wave else np.float64)
        self.old: Any = self.u * 0.5 if step is wave else None
        self.speed: Any = self.u * 0.25 if step is wave else None

    def advance(self, steps: int) -> Any:
        for _ in range(steps):
            self.u, self.old = self.step(self.xp, self.u, self.old, self.speed)
        return self.u


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    work()
    return statistics.median(seconds(work) for _ in range(runs))


def our_loop(step: Step, side: int) -> Loop:
    loop = Loop(step, lambda dtype: noise(sw, (side,) * 3, dtype).compute())
    for each in (loop.old, loop.speed):
        if each is not None:
            each.compute()
    return loop


def our_rate(step: Step, side: int, steps: int, runs: int = 5, **options: Any) -> float:
    with sw.Runtime(**options):
        theirs = Loop(step, lambda dtype: noise(np, (96,) * 3, dtype)).advance(9)
        if not np.array_equal(np.asarray(our_loop(step, 96).advance(9)), theirs):
            sys.exit(f"{step.__name__} differs from NumPy")
        loop = our_loop(step, side)
        return side**3 * steps / median_seconds(lambda: loop.advance(steps).compute(), runs) / 1e9


def in_core(shrink: int, folder: Path) -> dict[str, float]:
    steps = (rolls, slices, padded, wave)
    return {step.__name__: our_rate(step, 1024 // shrink, 256 // shrink) for step in steps}


def out_of_core(shrink: int, folder: Path) -> dict[str, float]:
    budget = max(2**30 // shrink**3, 32 << 20)
    return {"rolls": our_rate(rolls, 1024 // shrink, 256 // shrink, 3, device_memory=budget)}


def peer(shrink: int, folder: Path) -> dict[str, float]:
    import torch

    side, steps = 1024 // shrink, 16

    def rate(step: Step) -> float:
        kinds = {np.float32: torch.float32, np.float64: torch.float64}
        loop = Loop(step, lambda t: torch.rand((side,) * 3, dtype=kinds[t], device="cuda"), torch)
        loop.old = loop.u.clone()
        loop.step = torch.compile(step, dynamic=False)
        return side**3 * steps / median_seconds(lambda: loop.advance(steps)[0, 0, 0].item()) / 1e9

    def two_buffers(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
        old[inner(1)] = 0.4 * u[inner(1)] + 0.1 * around(u, 1, 1)
        return old, u

    def inner_cells_alone(xp: Any, u: Any, old: Any, speed: Any) -> tuple[Any, Any]:
        return u, 0.4 * u[inner(1)] + 0.1 * around(u, 1, 1)  # It is not even fed back.

    # The peer gets the way to write slices that suits it best.
    best = max(map(rate, (slices, two_buffers, inner_cells_alone)))
    return {"rolls": rate(rolls), "slices": best, "wave": rate(wave)}


def files(shrink: int, folder: Path) -> dict[str, float]:
    """It leaves its input for the baseline."""
    source, target = folder / "in.npy", folder / "out.npy"

    def job() -> float:
        def work() -> None:
            sw.save(sw.ndimage.gaussian_filter(sw.load(source), 2)[::2, ::2, ::2], target)

        target.unlink(missing_ok=True)
        return source.stat().st_size / seconds(work) / 1e9

    budget = max(2**32 // shrink**3, 64 << 20)
    with sw.Runtime(device_memory=budget):
        sw.save(noise(sw, (4096 // shrink, 2048 // shrink, 2048 // shrink), np.uint16), source)
        job()
    with sw.Runtime(device_memory=budget):
        rates = [job() for _ in range(3)]
    from scipy.ndimage import gaussian_filter

    corner = gaussian_filter(np.load(source, "r")[-64:, :64, -64:], 2)[8::2, :56:2, 8::2]
    if not np.array_equal(np.load(target, "r")[-28:, :28, -28:], corner):
        sys.exit("the filtered file differs from SciPy's")
    target.unlink()
    return {"rate": statistics.median(rates), "first": rates[0]}


def first_call(shrink: int, folder: Path) -> dict[str, float]:
    """Eight steps need the fused kernel too. The cache decides if they are compiled."""
    with sw.Runtime():
        loop = Loop(
            rolls, lambda dtype: sw.asarray(noise(np, (max(256 // shrink, 16),) * 3, dtype))
        )
        figures = {"seconds": seconds(lambda: loop.advance(8).compute())}
        for step in (rolls, slices):
            loop.step, times = step, []
            for _ in range(9):
                times.append(seconds(lambda: loop.advance(100)) / 100)
                loop.u.compute()
            figures[step.__name__] = 1e3 * statistics.median(times)
    return figures


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (in_core, out_of_core, peer, files, first_call)}
    result = jobs[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3]))
    Path(sys.argv[3], "figures.json").write_text(json.dumps(result))
