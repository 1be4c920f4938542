"""sw.load and sw.save."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _formats as formats
from . import _stores as stores
from ._array import Array
from ._cells import MOST_AXES, Cells, DType, Shape, checked_shape, checked_type, type_code
from ._creation import array_in, asarray
from ._errors import Error, FileError, UsageError, unsupported
from ._launches import store
from ._native import Saving
from ._nodes import Node
from ._runtime import Runtime, runtime
from ._views import cell_index

NATIVE_ENDINGS = (".npy", ".h5", ".hdf5", ".hdf")
ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class Stack:
    """A file with more than three axes. Numbers on its leading ones give a read-only Array."""

    def __init__(self, shape: Shape, dtype: DType, part: Callable[[Shape], Array]) -> None:
        self.shape, self.dtype, self.ndim, self._part = shape, dtype, len(shape), part

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if first is None or first is Ellipsis or isinstance(first, slice):
            raise unsupported(f"arrays with {self.ndim} axes", "Index the leading ones by numbers.")
        index = cell_index(first, 0, self.shape[0])
        part = _whole_or_stack(self.shape[1:], self.dtype, lambda more: self._part((index, *more)))
        if isinstance(part, Array):  # The stack would not see an assignment.
            part._writable = False
        return part[tuple(rest)] if rest else part

    def __array__(self, *args: object, **kwargs: object) -> Any:
        return self[...]

    def __repr__(self) -> str:
        return f"<spillway.Stack {self.shape} {self.dtype}>"


def _whole_or_stack(shape: Shape, dtype: DType, part: Callable[[Shape], Array]) -> Array | Stack:
    return Stack(shape, dtype, part) if len(shape) > MOST_AXES else part(())


def load(
    source: Any, dataset: str = "", *, dtype: DTypeLike | None = None, unpack: bool | None = None
) -> Any:
    """An Array, or a Stack if it has more than three axes. Its cells are read when they are needed.

    `source` is the path of a .npy, HDF5 or TIFF file, of a Zarr store or of a folder of TIFF files,
    a list of TIFF files, or anything with a shape, a dtype and slicing. `dataset` names an array in
    an HDF5 file or a Zarr group. `unpack` applies NetCDF's scale_factor, add_offset and missing
    values.
    """
    home = runtime()
    listed = source if isinstance(source, list | tuple) else [source]
    if listed and all(isinstance(each, str | os.PathLike) for each in listed):
        paths = [Path(each) for each in listed]
        stores.require_one_place(home, ([each.absolute() for each in paths], dataset))
        if listed is source:
            source = home._together(lambda: _open_list(paths))
        elif (source := home._together(lambda: _open(paths[0], dataset, unpack))) is None:
            return _load_natively(home, paths[0].absolute(), dataset, dtype, unpack)
    elif isinstance(source, Mapping):
        names = ", ".join(map(str, source))
        raise UsageError(f"{type(source).__name__} holds several arrays. Load one of: {names}")
    if unpack:
        raise UsageError(
            "unpack= is for HDF5 and NetCDF files. For others, load xarray's variable."
        )
    if not hasattr(source, "shape") or len(source.shape) <= MOST_AXES:
        return array_in(home, source, dtype)
    if type(source) is np.ndarray:
        source = source.copy()
    return Stack(
        tuple(source.shape),
        stores.type_to_read(stores.dtype_of(source), None)
        if dtype is None
        else checked_type(dtype),
        lambda index: array_in(
            home, Array(Node.of(stores.read_lazily(home, source, index, dtype))), dtype
        ),
    )


def _open(path: Path, dataset: str, unpack: bool | None) -> Any:
    """None if it is for the runtime to read. The format is told from the content."""
    try:
        if any((path / mark).exists() for mark in ZARR_MARKS):
            return formats.open_zarr(path, dataset, warn=unpack is None)
        if path.is_dir():
            return formats.open_tiff_files(formats.tiff_files_in(path))
        start = _start_of(path) if path.is_file() else b""
        if start[:3] == b"CDF":
            raise FileError(f'"{path}" is in the format of NetCDF-3. Load xarray\'s variable.')
        return formats.open_tiff(path) if start in TIFF_MARKS else None
    except (Error, ImportError):
        raise
    except Exception as error:
        raise FileError(f'"{path}" cannot be read: {error}') from error


def _open_list(paths: list[Path]) -> Any:
    if _start_of(paths[0]) not in TIFF_MARKS:
        raise unsupported("a list of other files than TIFF", "Load each, and use np.stack.")
    return formats.open_tiff_files([path.absolute() for path in paths])


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _load_natively(
    home: Runtime, path: Path, dataset: str, dtype: DTypeLike | None, unpack: bool | None
) -> Array | Stack:
    name, extents = home._bridge.inspect(path, dataset)
    if name.startswith("void"):
        raise FileError(f'"{path}" holds records or text, and not numbers')
    read = stores.type_to_read(
        np.result_type(name, np.float32) if unpack else np.dtype(name), dtype
    )
    if unpack and dtype is not None:
        read = checked_type(dtype)

    def part(index: Shape) -> Array:
        shape = checked_shape(extents[len(index) :])
        claim = home._bridge.load(path, dataset, type_code(read), len(shape), index, unpack)
        return array_in(home, Array(Node.of(Cells(home, read, shape, claim, in_file=True))), dtype)

    return _whole_or_stack(tuple(extents), read if dtype is None else checked_type(dtype), part)


def save(
    a: Any,
    target: Any,
    dataset: str = "",
    *,
    overwrite: bool = False,
    index: int | Sequence[int] = (),
    chunks: Sequence[int] | None = None,
    **zarr_options: Any,
) -> None:
    """Runs what `a` needs and writes it. A file or a store appears only when it is complete.

    The ending of `target` chooses the format: .npy, .h5, .zarr or .tif. `chunks` and other
    keywords go to zarr.create_array. `target` may also be an object that takes `target[key] = x`.
    If that has more axes, `index` gives the numbers on its leading ones.
    """
    if isinstance(a, str | os.PathLike):
        raise UsageError("sw.save takes the array first, and then the path")
    a = asarray(a)
    home, is_path = a.runtime, isinstance(target, str | os.PathLike)
    ending = Path(target).suffix.lower() if is_path else ""
    if (chunks is not None or zarr_options) and ending != ".zarr":
        raise UsageError(f"only a Zarr store takes {next(iter(zarr_options), 'chunks')}=")
    if dataset and ending not in NATIVE_ENDINGS[1:]:
        raise UsageError(
            "only an HDF5 file takes a dataset's name. For an array in a Zarr group, create it "
            "with zarr and save to that object."
        )
    overwrite = overwrite or home._facts.force
    if not is_path:
        _save_to_object(a, target, np.ravel(index).tolist())
        # A slice of a Zarr array or of an HDF5 dataset is a copy, which is gone by now.
        memory, target = _memory_of(target), None
        if memory and memory() is None:
            raise UsageError(
                "the target was a NumPy array that nothing else refers to, so the cells are lost. "
                "In place of sw.save(a, store[k]), write sw.save(a, store, index=k)."
            )
    elif np.size(index):
        raise UsageError("index= is for an object, such as a Zarr array that you have created")
    elif ending in NATIVE_ENDINGS:
        if dataset and overwrite and home._from_first(Path(target).exists):
            try:
                home._bridge.inspect(target, dataset)
            except FileError as error:
                raise FileError(f"{error}\nTo replace the file would lose what it has.") from None
        code, dataset = type_code(a.dtype), dataset or "data"
        _finish(home, home._bridge.save(store(a._node).claim, code, target, dataset, overwrite))
    elif ending in (".zarr", *formats.TIFF_ENDINGS):
        _save_by_library(a, Path(target), overwrite, chunks=chunks, **zarr_options)
    else:
        raise UsageError(
            f'the name "{target}" does not say what format to write. '
            "End it in .npy, .h5, .zarr or .tif."
        )


def _finish(home: Runtime, saving: Saving, *, keep: bool = False) -> None:
    home._before_running(keep=keep)
    home._bridge.finish(saving)


def _memory_of(target: Any) -> weakref.ref[Any] | None:
    while type(target) is np.ndarray and target.base is not None:
        target = target.base
    return weakref.ref(target) if type(target) is np.ndarray else None


def _save_to_object(a: Array, target: Any, index: list[Any]) -> None:
    home = a.runtime
    if not all(hasattr(target, name) for name in ("shape", "dtype", "__setitem__")):
        raise UsageError(f"{type(target).__name__} is no path, and has no shape, dtype and slicing")

    def is_being_read() -> bool:
        return "True" in home._bridge.gather(str(stores.is_being_read(target)))

    if is_being_read():
        home.wait()  # That drops the arrays that the program has let go of.
        if is_being_read():
            raise UsageError("an array is still read from the target. Save to another one.")
    library = type(target).__module__.partition(".")[0]
    if home.ranks > 1 and library in ("numpy", "h5py", "netCDF4", "xarray"):
        raise UsageError(
            f"several ranks cannot write to one object of {library}'s. "
            "Give a path, or use np.asarray."
        )
    if len(index) > len(target.shape):
        raise IndexError(f"too many indices for a target of shape {target.shape}")
    leading = tuple(cell_index(each, k, target.shape[k]) for k, each in enumerate(index))
    _finish(home, stores.record_writing(store(a._node), target, leading))


def _save_by_library(a: Array, named: Path, overwrite: bool, **options: Any) -> None:
    home, shape, dtype = a.runtime, a.shape, a.dtype
    path, is_zarr = named.resolve(), named.suffix.lower() == ".zarr"
    if home._dry:
        _finish(home, stores.record_dry_writing(store(a._node)))
        return
    stores.require_one_place(home, named.absolute())

    def check() -> bool:
        if not path.parent.is_dir():
            raise FileError(f'the folder "{path.parent}" does not exist')
        if path.exists() and not overwrite:
            raise FileError(f'"{named}" exists. To replace it, pass overwrite=True.')
        if path.exists() and not (formats.is_zarr_array(path) if is_zarr else path.is_file()):
            raise FileError(f'"{named}" is not replaced, since it is something else than one array')
        return path.exists()

    def publish() -> None:
        for file in [*draft.rglob("*"), draft] if is_zarr else [draft]:
            _sync(file)
        if replaces := check():
            shutil.copymode(path, draft)
        if is_zarr and replaces:  # One folder cannot be renamed over another.
            path.rename(old := draft.with_suffix(".old"))
            draft.rename(path)
            shutil.rmtree(old)
        else:
            draft.replace(path)
        _sync(path.parent)

    replaces, token = home._from_first(lambda: (check(), secrets.token_hex(4)))
    draft = path.with_name(f".{path.name}.{token}.partial")
    try:
        if is_zarr:
            home._from_first(lambda: formats.create_zarr(draft, shape, dtype, **options))
            sink = home._together(lambda: formats.zarr_target(draft))
        else:
            offset = home._from_first(lambda: formats.create_tiff(draft, shape, dtype))
            sink = formats.tiff_target(draft, shape, dtype, offset)
        # What is computed from the store that is replaced could not be computed again.
        _finish(home, stores.record_writing(store(a._node), sink), keep=replaces)
        if not is_zarr:
            home._together(lambda: _sync(draft))
        home._from_first(publish)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        with contextlib.suppress(OSError):
            draft.unlink()
        raise


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
