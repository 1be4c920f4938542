"""Hands the tiles of an array to a Python function, as arrays of CuPy's or NumPy's."""

from __future__ import annotations

import contextlib
import importlib
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from ._array import Array
from ._cells import Cells, DType, Shape, checked_type
from ._closures import as_it_is_now
from ._creation import asarray
from ._errors import UsageError
from ._host import at_address
from ._launches import store
from ._native import Claim
from ._nodes import Edge, Node, Rule
from ._operands import READ, WRITE
from ._runtime import Runtime, describe_bytes

# SciPy's names, and those of np.pad and Dask that do not clash with them.
MODES = {
    **dict.fromkeys(["reflect", "grid-mirror", "symmetric"], Rule.SYMMETRIC),
    **dict.fromkeys(["wrap", "grid-wrap", "periodic"], Rule.PERIODIC),
    **dict.fromkeys(["nearest", "edge"], Rule.CLAMP),
    **dict.fromkeys(["constant", "grid-constant"], Rule.CONSTANT),
    "mirror": Rule.MIRROR,
}
LENT_PART = 4
MOST_LENT_BYTES = 4 << 30
MOST_DEPTH = 1024


def edge_for(mode: str, cval: Any, dtype: DType) -> Edge:
    if mode not in MODES:
        raise UsageError(f"there is no mode {mode!r}. The modes are: {', '.join(MODES)}.")
    constant = MODES[mode] is Rule.CONSTANT
    return Edge(MODES[mode], np.array([cval, cval], dtype).tobytes() if constant else b"")


def for_each_axis(value: Any, count: int, name: str) -> list[Any]:
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    if len(values := list(value)) != count:
        raise UsageError(f"{name} must be one value, or one for each of {count} axes")
    return values


def map_overlap(
    f: Callable[[Any], Any],
    a: Any,
    depth: int | Sequence[int] | dict[int, int],
    mode: str | Sequence[str] = "reflect",
    *,
    cval: Any = 0,
    dtype: DTypeLike | None = None,
    whole_axes: int | Sequence[int] = (),
    temporaries: float = 8,
    pure: bool = False,
) -> Array:
    """`f` gets a copy of each tile with `depth` more cells on every side, and returns an array of
    that shape or of the tile's own. Without `dtype`, `f` is tried on a small tile to find its type.
    Beyond the faces, `mode` and `cval` apply as in scipy.ndimage. Tiles span `whole_axes`.

    With `pure`, `f` promises the same result each time, so that a large one need not be kept.

    On a GPU the tile is a CuPy array, and the tile's stream is current in CuPy and in PyTorch.
    Tiles are so small that `temporaries` of them fit a quarter of the device budget.
    """
    a = asarray(a)
    if isinstance(depth, dict):
        named = dict(zip(normalize_axis_tuple(tuple(depth), a.ndim), depth.values(), strict=True))
        depth = [named.get(axis, 0) for axis in range(a.ndim)]
    depths = [operator.index(each) for each in for_each_axis(depth, a.ndim, "depth")]
    if not 0 <= min(depths) <= max(depths) <= MOST_DEPTH or not 1 <= temporaries < math.inf:
        raise UsageError(f"a depth is from 0 to {MOST_DEPTH}, and temporaries at least 1")
    edges = [edge_for(each, cval, a.dtype) for each in for_each_axis(mode, a.ndim, "mode")]
    whole = normalize_axis_tuple(whole_axes, a.ndim)
    copy = as_it_is_now(f, sys._getframe(1).f_globals)
    f = f if copy is None else copy
    result = checked_type(_try_on_a_tile(f, a, depths, whole) if dtype is None else dtype)
    if a.size == 0:
        return a.astype(result)
    cells, runtime, shape, given = store(a._node), a.runtime, a.shape, a.dtype
    cell_bytes = temporaries * max(given.itemsize, result.itemsize)

    def room_for(tile: Sequence[int]) -> int:
        return int(cell_bytes * math.prod(n + 2 * d for n, d in zip(tile, depths, strict=True)))

    least = room_for([extent if axis in whole else 1 for axis, extent in enumerate(shape)])
    lent = max(least, min(runtime.device_memory // LENT_PART, MOST_LENT_BYTES, room_for(shape)))
    sides = [(d, d, int(edge.rule)) for d, edge in zip(depths, edges, strict=True)]
    constants = b"".join(edge.constants or bytes(2 * given.itemsize) for edge in edges)
    stencil = (sides, True, constants.ljust(6 * given.itemsize, b"\0")) if any(depths) else None

    def make(claims: list[Claim]) -> Claim:
        claim = runtime._bridge.blank(shape, result.itemsize, claims[0])
        tiles = _Tiles(runtime, f, depths, (given, result), whole, room_for, lent)
        runtime._bridge.for_each_tile(
            getattr(f, "__name__", "map_overlap"),
            shape,
            [(claims[0], READ, stencil, None), (claim, WRITE, None, None)],
            sum(1 << axis for axis in whole),
            lent,
            tiles.run,
        )
        return claim

    if pure and copy is not None:
        return Array(Node.of(Cells.derive(runtime, result, shape, [cells], make)))
    mapped = Array(Node.of(Cells(runtime, result, shape, make([cells.claim]))))
    return mapped.compute() if copy is None else mapped


def _try_on_a_tile(f: Callable[[Any], Any], a: Array, depths: list[int], whole: Shape) -> Any:
    """A mistake shows here, where it does not end the runtime."""
    own = tuple(extent if k in whole else min(extent, 4) for k, extent in enumerate(a.shape))
    with contextlib.ExitStack() as stack:
        xp = importlib.import_module("cupy" if a.runtime.device == "cuda" else "numpy")
        if xp is not np:
            stack.enter_context(xp.cuda.Device(a.runtime._facts.gpu))
        tile = xp.ones([n + 2 * d for n, d in zip(own, depths, strict=True)], a.dtype)
        try:
            return _trimmed(xp, f(tile), own, depths).dtype
        except Exception as error:
            error.add_note("map_overlap tried the function on a tile of ones. dtype= spares that.")
            raise


def _trimmed(xp: Any, tile: Any, own: Shape, depths: list[int]) -> Any:
    """What the function has returned, without the overlap."""
    if not hasattr(tile, "__dlpack__"):
        raise UsageError(f"the function returned {type(tile).__name__}, and not an array")
    tile = xp.asarray(tile) if isinstance(tile, (xp.ndarray, np.ndarray)) else xp.from_dlpack(tile)
    grown = tuple(n + 2 * d for n, d in zip(own, depths, strict=True))
    if tile.shape == grown:
        return tile[tuple(slice(d, d + n) for n, d in zip(own, depths, strict=True))]
    if tile.shape != own:
        raise UsageError(
            f"the function returned the shape {tile.shape}, and not that of its tile with the "
            f"overlap, {grown}, or without, {own}"
        )
    return tile


class _Tiles:
    """The callback of one launch. It ends with the launch's pass."""

    def __init__(
        self,
        runtime: Runtime,
        function: Callable[[Any], Any],
        depths: list[int],
        types: tuple[DType, DType],
        whole: tuple[int, ...],
        room_for: Callable[[Shape], int],
        lent: int,
    ) -> None:
        self.pool: Any = None
        self.function, self.depths, self.types = function, depths, types
        self.whole, self.room_for, self.lent = whole, room_for, lent
        self.xp: Any = np
        if runtime.device == "cuda":
            import cupy

            self.xp, self.pool = cupy, cupy.cuda.MemoryPool()
            self.pool.set_limit(size=lent + (16 << 20))  # Small allocations are rounded up.

    def __del__(self) -> None:
        """Gives back the memory that was lent."""
        if self.pool is not None and self.pool.total_bytes() > 0:
            self.xp.fft.config.get_plan_cache().clear()
            self.pool.free_all_blocks()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()

    def run(self, shape: list[int], strides: list[int], addresses: list[int], stream: int) -> None:
        given, result = self.types
        before = given.itemsize * sum(map(operator.mul, self.depths, strides))
        grown = [n + 2 * d for n, d in zip(shape, self.depths, strict=True)]
        with self._on(stream):
            self._cover(
                self._view(addresses[0] - before, grown, strides, given),
                self._view(addresses[1], shape, strides, result),
            )

    @contextlib.contextmanager
    def _on(self, stream: int) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self.pool is not None:
                cuda = self.xp.cuda
                stack.enter_context(cuda.Stream.from_external(_Stream(stream)))
                stack.enter_context(cuda.using_allocator(self._allocate))
                if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
                    stack.enter_context(torch.cuda.stream(torch.cuda.ExternalStream(stream)))
            yield

    def _allocate(self, size: int) -> Any:
        try:
            return self.pool.malloc(size)
        except MemoryError as error:
            error.add_note(
                f"The function has {describe_bytes(self.lent)} for its temporaries. "
                "Raise temporaries= to make the tiles smaller."
            )
            raise

    def _view(self, address: int, shape: list[int], strides: list[int], dtype: DType) -> Any:
        steps = tuple(stride * dtype.itemsize for stride in strides)
        if self.pool is None:
            return at_address(address, tuple(shape), dtype, steps)
        size = dtype.itemsize + sum((n - 1) * step for n, step in zip(shape, steps, strict=True))
        memory = self.xp.cuda.UnownedMemory(address, size, None, self.xp.cuda.Device().id)
        return self.xp.ndarray(shape, dtype, self.xp.cuda.MemoryPointer(memory, 0), steps)

    def _cover(self, source: Any, target: Any) -> None:
        if self.room_for(target.shape) > self.lent:
            free = (axis for axis in range(target.ndim) if axis not in self.whole)
            axis = max(free, key=target.shape.__getitem__)
            half, rim = target.shape[axis] // 2, 2 * self.depths[axis]
            lead = (slice(None),) * axis
            self._cover(source[(*lead, slice(half + rim))], target[(*lead, slice(half))])
            self._cover(source[(*lead, slice(half, None))], target[(*lead, slice(half, None))])
            return
        tile = _trimmed(self.xp, self.function(source.copy()), target.shape, self.depths)
        if tile.dtype != target.dtype:
            raise UsageError(
                f"the function returned {tile.dtype}, and not {target.dtype}. "
                f"Pass dtype=np.{tile.dtype} to map_overlap."
            )
        target[...] = tile


class _Stream:
    """A CUDA stream, by the protocol that CUDA's Python libraries share."""

    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle
