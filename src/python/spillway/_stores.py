"""Reads and writes anything that has a shape, a dtype and slicing, chunk by chunk."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ._cells import Cells, DType, Shape, checked_shape, checked_type
from ._errors import FileError, UsageError
from ._host import at_address
from ._native import Saving
from ._runtime import Runtime

CHUNK_BYTES = 8 << 20
Key = tuple[slice, ...]


def dtype_of(source: Any) -> DType:
    return checked_type(getattr(source.dtype, "numpy_dtype", source.dtype))  # As in tensorstore.


def _own_chunk(source: Any, writing: bool) -> Shape | None:
    if layout := getattr(source, "chunk_layout", None):  # tensorstore
        chunk = (layout.write_chunk if writing else layout.read_chunk).shape
    else:  # Zarr's shards, then xarray's file, and then h5py, Zarr and Dask
        encoding = getattr(source, "encoding", {})
        chunk = (
            (writing and getattr(source, "shards", None))
            or getattr(source, "chunks", None)
            or encoding.get("chunks")
            or encoding.get("chunksizes")
        )
    if not chunk or len(chunk) != len(source.shape) or None in chunk:
        return None
    return tuple(int(np.max(each)) for each in chunk)


def chunk_for(runtime: Runtime, source: Any, shape: Shape, *, writing: bool = False) -> Shape:
    """Whole chunks of the source's own, and enough of them to be worth a call of Python."""
    own = _own_chunk(source, writing) or (1,) * len(shape)
    chunk = [max(min(n, extent), 1) for n, extent in zip(own[-len(shape) :], shape, strict=True)]
    cells = min(CHUNK_BYTES, runtime._facts.host_bytes // 64) // dtype_of(source).itemsize
    for axis in reversed(range(len(shape))):
        chunk[axis] = min(chunk[axis] * max(cells // math.prod(chunk), 1), max(shape[axis], 1))
    return tuple(chunk)


class _Reader:
    def __init__(self, source: Any, index: Shape, dtype: DType) -> None:
        self.source, self.index, self.dtype = source, index, dtype
        _readers.add(self)

    def __call__(self, lo: list[int], hi: list[int], address: int) -> None:
        target = at_address(address, tuple(np.subtract(hi, lo).tolist()), self.dtype)
        part = self.source[(*self.index, *map(slice, lo, hi))]
        if np.ma.is_masked(part):
            raise FileError("the source has masked cells. Turn its masking off, or use xarray.")
        if (cells := np.asarray(part)).shape != target.shape:
            raise FileError(
                f"a slice of the source has the shape {cells.shape}, not {target.shape}"
            )
        np.copyto(target, cells, casting="safe")


_readers: weakref.WeakSet[_Reader] = weakref.WeakSet()


def read_lazily(runtime: Runtime, source: Any, index: Shape = ()) -> Cells:
    """The part of `source` that has `index` on its leading axes."""
    if not all(hasattr(source, name) for name in ("shape", "dtype", "__getitem__")):
        raise UsageError(f"{type(source).__name__} has no shape, dtype and slicing to be read by")
    dtype, shape = dtype_of(source), checked_shape(tuple(source.shape)[len(index) :])
    claim = runtime._session.load_in_chunks(
        shape, dtype.itemsize, chunk_for(runtime, source, shape), _Reader(source, index, dtype)
    )
    return Cells(runtime, dtype, shape, claim, in_file=True)


def record_writing(cells: Cells, target: Any) -> Saving:
    shape, dtype, runtime = cells.shape, cells.dtype, cells.runtime
    if (tuple(target.shape), dtype_of(target)) != (shape, dtype):
        raise UsageError(
            f"the target is {tuple(target.shape)} {dtype_of(target)}, but the array {shape} {dtype}"
        )

    def write(lo: list[int], hi: list[int], address: int) -> None:
        part = at_address(address, tuple(np.subtract(hi, lo).tolist()), dtype)
        target[tuple(map(slice, lo, hi))] = part

    chunk = chunk_for(runtime, target, shape, writing=True)
    return runtime._session.save_in_chunks(cells.claim, chunk, write)


def is_being_read(source: Any) -> bool:
    return any(reader.source is source for reader in _readers)


class Slices:
    """A source or a target that is made of functions."""

    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        chunks: Shape | None,
        read: Callable[[Any], Any] | None = None,
        write: Callable[[Key, Any], None] | None = None,
    ) -> None:
        self.shape, self.dtype, self.chunks = shape, dtype, chunks
        self._read, self._write = read, write

    def __getitem__(self, key: Any) -> Any:
        assert self._read is not None
        return self._read(key)

    def __setitem__(self, key: Key, cells: Any) -> None:
        assert self._write is not None
        self._write(key, cells)
