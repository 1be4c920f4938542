"""Zarr and TIFF, through the libraries zarr and tifffile."""

from __future__ import annotations

import math
import os
import re
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ._cells import DType, Shape
from ._errors import FileError
from ._stores import Key, Slices

TIFF_ENDINGS = (".tif", ".tiff")


def is_zarr_array(path: Path) -> bool:
    import zarr

    try:
        return isinstance(zarr.open(path, mode="r"), zarr.Array)
    except (OSError, ValueError):
        return False


def open_zarr(path: Path, dataset: str) -> Slices:
    import zarr

    array: Any = zarr.open(path, mode="r")
    if not isinstance(array, zarr.Array):
        arrays = {k: v for k, v in array.members(max_depth=None) if isinstance(v, zarr.Array)}
        name = dataset.strip("/") or (next(iter(arrays)) if len(arrays) == 1 else "")
        if name not in arrays:
            names = ", ".join(sorted(arrays)) or "none"
            raise FileError(f'"{path}" is a group. Name one of its arrays with dataset=: {names}')
        array, path = arrays[name], path / name
    elif dataset:
        raise FileError(f'"{path}" is one array, and has no dataset "{dataset}"')
    folder = _Folder(path.absolute())
    array = zarr.open_array(folder.path, mode="r")

    def read(key: Any) -> Any:
        cells = array[key]
        folder.require_same()  # Zarr would take the chunks of a store that is gone for zeros.
        return cells

    return Slices(array.shape, array.dtype, array.chunks, read, place=os.path.realpath(path))


class _Folder:
    """While it is open, no other folder can get its number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor = -1
        self._descriptor = os.open(path, os.O_RDONLY)

    def require_same(self) -> None:
        if not (
            self.path.exists() and os.path.samestat(os.fstat(self._descriptor), self.path.stat())
        ):
            raise FileError(f'"{self.path}" has been replaced or removed since it was loaded')

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        if self._descriptor >= 0:
            close(self._descriptor)


def create_zarr(path: Path, shape: Shape, dtype: DType, **options: Any) -> None:
    import zarr

    if options.get("chunks") is None:
        options["chunks"] = options.get("shards") or _even_chunk(shape, dtype)
    zarr.create_array(path, shape=shape, dtype=dtype, **options)


def _even_chunk(shape: Shape, dtype: DType) -> Shape:
    chunk = [max(extent, 1) for extent in shape]
    while math.prod(chunk) * dtype.itemsize > 4 << 20:
        longest = chunk.index(max(chunk))
        chunk[longest] = 1 << (chunk[longest] - 1).bit_length() - 1
    return tuple(chunk)


def zarr_target(path: Path) -> Any:
    import zarr

    return zarr.open_array(path, mode="r+")


def open_tiff(path: Path) -> Any:
    import tifffile

    file = tifffile.TiffFile(path)
    if not file.series:
        raise FileError(f'"{path}" holds no image')
    series = file.series[0]
    shape, dtype, page = series.shape, series.dtype, series.keyframe.shape
    pages: list[Any] = list(series)
    if len(file.series) > 1:  # A program that appends pages makes a series of each.
        if any((each.shape, each.dtype) != (page, dtype) for each in file.series):
            raise FileError(
                f'"{path}" holds {len(file.series)} images that form no stack. '
                "Pass zarr.open(series.aszarr()) of one of tifffile's series to sw.load."
            )
        shape, pages = (len(file.series), *page), [each[0] for each in file.series]
    opened, lock = os.fstat(file.filehandle.fileno()), threading.RLock()

    def require_same() -> None:
        now = os.fstat(file.filehandle.fileno())
        if (now.st_size, now.st_mtime_ns) != (opened.st_size, opened.st_mtime_ns):
            raise FileError(f'"{path}" has changed since it was loaded')

    def read_page(k: int) -> Any:
        require_same()
        return pages[k].asarray(lock=lock, maxworkers=1)

    def read_block(key: Any) -> Any:
        require_same()
        return block[key]

    if len(file.series) == 1 and (offset := series.dataoffset) is not None:
        # It is one block, as ImageJ writes large stacks.
        if offset + math.prod(shape) * dtype.itemsize > opened.st_size:
            raise FileError(f'"{path}" is truncated')
        block = np.memmap(path, dtype.newbyteorder(file.byteorder), "r", offset, shape)
        source = Slices(shape, dtype, None, read_block)
    else:
        source = _paged(shape, dtype, len(pages), read_page)
    weakref.finalize(source, file.close)
    return source


def open_tiff_folder(path: Path) -> Slices:
    """A stack of the folder's images, in the order of the numbers in their names."""
    import tifffile

    def by_number(file: Path) -> list[Any]:
        parts = re.split(r"(\d+(?:\.\d+)?)", file.name)
        return [float(part) if k % 2 else part for k, part in enumerate(parts)]

    files = [each for each in path.absolute().iterdir() if each.suffix.lower() in TIFF_ENDINGS]
    files = sorted((each for each in sorted(files) if not each.name.startswith(".")), key=by_number)
    if not files:
        raise FileError(f'the folder "{path}" is no Zarr store, and has no TIFF files')
    with tifffile.TiffFile(files[0], is_ome=False, is_mmstack=False) as first:
        page, dtype = first.series[0].shape, first.series[0].dtype

    def read(k: int) -> Any:
        with tifffile.TiffFile(files[k], is_ome=False, is_mmstack=False) as file:
            image = file.asarray(maxworkers=1)
        if (image.shape, image.dtype) != (page, dtype):
            raise FileError(
                f'"{files[k]}" is {image.shape} {image.dtype}, but "{files[0]}" is {page} {dtype}'
            )
        return image

    return _paged((len(files), *page), dtype, len(files), read)


def _paged(shape: Shape, dtype: DType, pages: int, read_page: Callable[[int], Any]) -> Slices:
    axes = next(k for k in range(len(shape) + 1) if math.prod(shape[:k]) == pages)
    leading, page = shape[:axes], shape[axes:]

    def read(key: tuple[Any, ...]) -> Any:
        numbers = np.arange(math.prod(leading)).reshape(leading)[key[: len(leading)]]
        parts = [
            read_page(k).reshape(page)[key[len(leading) :]] for k in np.ravel(numbers).tolist()
        ]
        return np.stack(parts).reshape(np.shape(numbers) + parts[0].shape)

    return Slices(shape, dtype, (1,) * len(leading) + page, read)


def create_tiff(path: Path, shape: Shape, dtype: DType) -> int:
    """Returns where its cells start. They are not compressed, so that all ranks can write."""
    import tifffile

    if len(shape) == 1 or 0 in shape or dtype.kind == "b":
        raise FileError(f"a TIFF file cannot hold {shape} {dtype}: it needs images of numbers")
    place = tifffile.imwrite(
        path, shape=shape, dtype=dtype, photometric="minisblack", returnoffset=True
    )
    assert place is not None
    return place[0]


def tiff_target(path: Path, shape: Shape, dtype: DType, offset: int) -> Slices:
    def write(key: Key, cells: Any) -> None:
        """A chunk is one run of the file."""
        with path.open("r+b") as file:
            first = np.ravel_multi_index([each.start for each in key], shape)
            file.seek(offset + int(first) * dtype.itemsize)
            file.write(cells.data)

    return Slices(shape, dtype, None, write=write)
