"""Copies between arrays and memory of NumPy's or CuPy's."""

from __future__ import annotations

import math
import os
import zlib
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._cells import Cells, DType, Shape, checked_shape, checked_type
from ._errors import BudgetError
from ._runtime import Runtime, describe_bytes

HostArray = np.ndarray[Any, Any]
MOST_KEPT_OPERANDS = 16
MOST_KEPT_BYTES = 1 << 20


def at_address(address: int, shape: Shape, dtype: DType, strides: Shape | None = None) -> HostArray:
    """The runtime's memory, which is valid only during the callback that got it."""
    interface = {"data": (address, False), "shape": shape, "typestr": dtype.str, "strides": strides}
    return np.asarray(SimpleNamespace(__array_interface__=interface | {"version": 3}))


def from_memory(runtime: Runtime, cells: Any, dtype: DType, shape: Shape) -> Cells:
    """Copies at once. `cells` is in C order on the host or on the runtime's GPU."""
    claim = runtime._bridge.blank(checked_shape(shape), dtype.itemsize, None)
    if not runtime._dry and 0 not in shape:
        runtime._bridge.import_all(claim, cells)
    return Cells(runtime, dtype, shape, claim)


def from_host(runtime: Runtime, array: HostArray, *, operand: bool = False) -> Cells:
    """A small operand is copied only once, however many steps of a loop it takes part in."""
    checked_shape(array.shape)
    array = np.ascontiguousarray(array, checked_type(array.dtype))
    if array.dtype.kind == "b":  # A view of bytes may hold others than 0 and 1.
        array = array.view(np.uint8) != 0
    if runtime.ranks > 1:
        what = f"a NumPy array of shape {array.shape}"
        advice = "Seed random numbers alike, or broadcast it."
        runtime._require_alike((array.shape, zlib.crc32(array.data)), what, advice)
    if not operand or array.nbytes > MOST_KEPT_BYTES:
        return from_memory(runtime, array, array.dtype, array.shape)
    kept, key = runtime._operands, (array.shape, array.dtype, array.tobytes())
    known = kept.pop(key, None)
    kept[key] = known or from_memory(runtime, array, array.dtype, array.shape)
    if len(kept) > MOST_KEPT_OPERANDS:
        del kept[next(iter(kept))]
    return kept[key]


def to_memory(cells: Cells, memory: Any) -> None:
    claim = cells.claim
    cells.keep()
    cells.runtime._before_running()
    if cells.runtime._dry:
        cells.runtime._bridge.wait()
    elif 0 not in cells.shape:
        cells.runtime._bridge.export_all(claim, memory)


def require_room(shape: Shape, dtype: DType) -> None:
    size = math.prod(shape) * dtype.itemsize
    if size > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise BudgetError(
            f"np.asarray would bring {describe_bytes(size)} to a host that has "
            f"{describe_bytes(memory)}. Take a slice, or use sw.save."
        )


def one_cell(cells: Cells, index: Shape) -> np.generic:
    claim = cells.claim
    cells.keep()
    cells.runtime._before_running()
    value: np.generic = np.frombuffer(cells.runtime._bridge.fetch_cell(claim, index), cells.dtype)[
        0
    ]
    return value
