"""Zarr and TIFF, through the libraries zarr and tifffile."""

from __future__ import annotations

import itertools
import math
import operator
import os
import re
import threading
import warnings
import weakref
from collections.abc import Callable
from decimal import Decimal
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


def open_zarr(path: Path, dataset: str, *, warn: bool) -> Slices:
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
    if warn and (
        packing := sorted({"scale_factor", "add_offset", "missing_value"} & {*array.attrs})
    ):
        text = f'"{path}" is read as it is stored, without regard to its {", ".join(packing)}.'
        warnings.warn(f"{text} To apply them, load xarray's variable.", stacklevel=6)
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


def tiff_files_in(folder: Path) -> list[Path]:
    """In the order of the numbers in their names, which must be all that they differ in."""
    files = [each for each in folder.absolute().iterdir() if each.suffix.lower() in TIFF_ENDINGS]
    if not (files := sorted(each for each in files if not each.name.startswith("."))):
        raise FileError(f'the folder "{folder}" is no Zarr store, and has no TIFF files')

    def numbered(number: str) -> dict[tuple[Decimal, ...], Path]:
        parts = [re.split(f"({number})", file.stem) for file in files]
        keys = {tuple(map(Decimal, p[1::2])): file for p, file in zip(parts, files, strict=True)}
        suits = len({tuple(each[::2]) for each in parts}) == 1 and len(keys) == len(files)
        return dict(sorted(keys.items())) if suits else {}

    # A dash is a sign only if some names lack it. A dot may part two numbers or lie inside one.
    for sign in ("", "-?"):
        whole, decimal = numbered(rf"{sign}\d+"), numbered(rf"{sign}\d+(?:\.\d+)?")
        steps = {tuple(map(operator.sub, *pair)) for pair in itertools.pairwise(decimal)}
        even = len(files) > 2 and len(steps) == 1  # As in z0.25, z0.5 and z0.75.
        if whole and decimal and [*whole.values()] != [*decimal.values()] and not even:
            break
        if whole or decimal:
            return list((decimal or whole).values())
    raise FileError(
        f'the names in "{folder}", from "{files[0].name}" to "{files[-1].name}", have no clear '
        "order by numbers. Pass a list of the files, in their order."
    )


def open_tiff_files(files: list[Path]) -> Slices:
    import tifffile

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
