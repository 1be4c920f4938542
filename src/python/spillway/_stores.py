"""Reads and writes anything that has a shape, a dtype and slicing, chunk by chunk."""

from __future__ import annotations

import math
import os
import weakref
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._cells import Cells, DType, Shape, checked_shape, checked_type
from ._errors import FileError, UsageError, unsupported
from ._host import at_address
from ._native import Saving
from ._runtime import Runtime

CHUNK_BYTES = 8 << 20
Key = tuple[slice, ...]


def dtype_of(source: Any) -> DType:
    dtype: DType = np.dtype(getattr(source.dtype, "numpy_dtype", source.dtype))  # tensorstore
    return dtype.newbyteorder("=")


def place_of(source: Any) -> object:
    """Alike for two objects that stand for the same stored cells. It is a number for memory."""
    if isinstance(source, Slices):
        return source.place
    if path := getattr(source, "filename", None):  # A memory map
        return os.path.realpath(path)
    if path := getattr(getattr(source, "file", None), "filename", None):  # h5py
        return os.path.realpath(path), source.name
    url = str(  # Zarr, and then tensorstore
        getattr(source, "store_path", "") or getattr(getattr(source, "kvstore", None), "path", "")
    )
    if not url or url.startswith("memory:"):
        return hash(url or id(source))
    return os.path.realpath(url.removeprefix("file://"))


def require_one_place(runtime: Runtime, place: object) -> None:
    advice = "Give all the same one, or give each a Runtime of its own, on MPI.COMM_SELF."
    runtime._require_alike(place, "a file or its index", advice)


def _shared(runtime: Runtime, source: Any, index: Shape) -> Any:
    """`source` as all ranks index it. A slice of a tensorstore keeps the numbers of its cells."""
    place = None if isinstance(source, Slices) else place_of(source)
    require_one_place(runtime, (None if isinstance(place, int) else place, index))
    return source.translate_to[0] if hasattr(source, "translate_to") else source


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
        self.place = place_of(source)
        self.checksums: dict[tuple[int, ...], int] = {}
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
        if not np.can_cast(cells.dtype, self.dtype):
            raise FileError(
                f"the source has the type {self.dtype}, but gives {cells.dtype}. "
                "If it unpacks its cells, turn that off, or use xarray."
            )
        target[...] = cells
        checksum = zlib.crc32(target.data)
        if self.checksums.setdefault(tuple(lo), checksum) != checksum:
            raise FileError("the source of an array has changed since it was first read")


_readers: weakref.WeakSet[_Reader] = weakref.WeakSet()


def type_to_read(stored: DType, wanted: Any) -> DType:
    if stored != np.float16:
        return checked_type(stored)
    if wanted is None:
        raise unsupported("arrays of float16", "Load it with dtype=np.float32.")
    return np.dtype(np.float32)


def read_lazily(runtime: Runtime, source: Any, index: Shape, wanted: Any) -> Cells:
    """The part of `source` that has `index` on its leading axes. It is for the type `wanted`."""
    if not all(hasattr(source, name) for name in ("shape", "dtype", "__getitem__")):
        raise UsageError(f"{type(source).__name__} has no shape, dtype and slicing to be read by")
    dtype, shape = (
        type_to_read(dtype_of(source), wanted),
        checked_shape(tuple(source.shape)[len(index) :]),
    )
    source = _shared(runtime, source, index)
    claim = runtime._bridge.load_in_chunks(
        shape, dtype.itemsize, chunk_for(runtime, source, shape), _Reader(source, index, dtype)
    )
    return Cells(runtime, dtype, shape, claim, in_file=True)


def record_writing(cells: Cells, target: Any, index: Shape = ()) -> Saving:
    shape, dtype, runtime = cells.shape, cells.dtype, cells.runtime
    target, room = _shared(runtime, target, index), tuple(target.shape)[len(index) :]
    if (room, dtype_of(target)) != (shape, dtype):
        raise UsageError(f"the target is {room} {dtype_of(target)}, but the array {shape} {dtype}")

    def write(lo: list[int], hi: list[int], address: int) -> None:
        part = at_address(address, tuple(np.subtract(hi, lo).tolist()), dtype)
        target[(*index, *map(slice, lo, hi))] = part

    chunk = chunk_for(runtime, target, shape, writing=True)
    return runtime._bridge.save_in_chunks(cells.claim, chunk, write)


def record_dry_writing(cells: Cells) -> Saving:
    return record_writing(cells, Slices(cells.shape, cells.dtype, None))


def is_being_read(source: Any) -> bool:
    place = place_of(source)
    return any(reader.place == place for reader in _readers)


class Slices:
    """A source or a target that is made of functions."""

    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        chunks: Shape | None,
        read: Callable[[Any], Any] | None = None,
        write: Callable[[Key, Any], None] | None = None,
        place: object = None,
    ) -> None:
        self.shape, self.dtype, self.chunks = shape, dtype, chunks
        self._read, self._write, self.place = read, write, place

    def __getitem__(self, key: Any) -> Any:
        assert self._read is not None
        return self._read(key)

    def __setitem__(self, key: Key, cells: Any) -> None:
        assert self._write is not None
        self._write(key, cells)
