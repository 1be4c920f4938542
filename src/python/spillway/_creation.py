"""Arrays from nothing, and from Python's own."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _expressions as expressions
from . import _host, _stores
from ._array import Array
from ._cells import MOST_AXES, Shape, checked_shape, checked_type
from ._dispatch import implements, on_host
from ._errors import unsupported
from ._nodes import Node
from ._runtime import Runtime, runtime

ShapeLike = int | Sequence[int]


def _shape(given: Any) -> Shape:
    return checked_shape(list(map(operator.index, given if np.iterable(given) else [given])))


def asarray(a: Any, dtype: DTypeLike | None = None) -> Array:
    """NumPy's arrays, lists and arrays on the GPU are copied at once. Anything else with a shape, a
    dtype and slicing is read chunk by chunk when it is needed, and must not change meanwhile.
    """
    return array_in(None, a, dtype)


def array_in(home: Runtime | None, a: Any, dtype: DTypeLike | None = None) -> Array:
    if not isinstance(a, Array):
        home = home or runtime()
        if hasattr(a, "__dlpack__") and not isinstance(a, np.ndarray):
            a = _from_dlpack(home, a)
        elif isinstance(a, np.memmap) or (
            hasattr(a, "shape") and not isinstance(a, np.ndarray | np.generic)
        ):
            a = Array(Node.of(_stores.read_lazily(home, a, (), dtype)))
        else:
            a = Array(Node.of(_host.from_host(home, on_host(a, dtype))))
    result: Array = a if dtype is None else a.astype(dtype, copy=False)
    return result


def from_dlpack(x: Any) -> Array:
    """A copy of an array on the host or on the rank's GPU. Every rank gives all of it."""
    return _from_dlpack(runtime(), x)


def _from_dlpack(home: Runtime, x: Any) -> Array:
    if x.__dlpack_device__()[0] != 2:
        return Array(Node.of(_host.from_host(home, np.from_dlpack(x))))
    import cupy

    with cupy.cuda.Device(x.__dlpack_device__()[1]):
        cells = cupy.from_dlpack(x)
        if home.ranks > 1 or home._facts.gpu != cells.device.id:  # The ranks' are compared there.
            return Array(Node.of(_host.from_host(home, cells.get())))
        dtype, shape = checked_type(cells.dtype), checked_shape(cells.shape)
        return Array(Node.of(_host.from_memory(home, cupy.ascontiguousarray(cells), dtype, shape)))


def _full(home: Runtime, shape: Any, value: Any, dtype: DTypeLike | None) -> Array:
    if np.ndim(value) > 0:
        return Array(expressions.broadcast(array_in(home, value, dtype)._node, _shape(shape)))
    number = np.full((), value, dtype)
    number = number.astype(checked_type(number.dtype))
    return Array(expressions.filled(expressions.scalar(number[()], home), _shape(shape)))  # type: ignore[arg-type]


@implements(np.full)
def full(shape: ShapeLike, fill_value: Any, dtype: DTypeLike | None = None) -> Array:
    return _full(runtime(), shape, fill_value, dtype)


@implements(np.zeros, np.empty)
def zeros(shape: ShapeLike, dtype: DTypeLike | None = None) -> Array:
    return full(shape, 0, np.dtype(dtype))


@implements(np.ones)
def ones(shape: ShapeLike, dtype: DTypeLike | None = None) -> Array:
    return full(shape, 1, np.dtype(dtype))


@implements(np.full_like)
def full_like(
    a: Any, fill_value: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None
) -> Array:
    home = a.runtime if isinstance(a, Array) else runtime()
    return _full(
        home, a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype
    )


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None) -> Array:
    return full_like(a, 0, dtype, shape=shape)


@implements(np.ones_like)
def ones_like(a: Any, dtype: DTypeLike | None = None, *, shape: ShapeLike | None = None) -> Array:
    return full_like(a, 1, dtype, shape=shape)


empty, empty_like = zeros, zeros_like


def positions(axis: int, shape: Shape, home: Runtime) -> Any:
    return Array(expressions.position(axis, shape, home))


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None) -> Array:
    if stop is None:
        start, stop = 0, start
    given = np.result_type(np.intp, *map(np.asarray, (start, stop, step)))
    kind = checked_type(given if dtype is None else dtype)
    if given.kind == "c" or kind.kind in "bc":
        raise unsupported("arange of complex numbers or bools", "Use astype on real numbers.")
    count = -((start - stop) // step) if given.kind == "i" else math.ceil((stop - start) / step)
    first, second = kind.type(start), kind.type(start + step * (count > 1))
    index = positions(0, (max(int(count), 0),), runtime())
    # As in NumPy, the step is that between the first two cells.
    result: Array = first + index.astype(kind) * np.subtract(second, first)
    result[:1], result[1:2] = first, second
    return result


@implements(np.linspace)
def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    if np.ndim(start) or np.ndim(stop):
        raise unsupported("linspace between arrays", "Broadcast a linspace from 0 to 1.")
    kind = np.result_type(start, stop, 1.0)
    start, stop = kind.type(start), kind.type(stop)
    index, parts = positions(0, _shape(num), runtime()).astype(kind), max(num - endpoint, 1)
    step = (stop - start) / parts
    result = (index * step if step != 0 else index / parts * (stop - start)) + start
    if endpoint and num > 1:
        result[-1:] = stop
    if dtype is not None and np.issubdtype(dtype, np.integer):
        result = np.floor(result)
    return array_in(None, result, dtype)


def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    lines = [arange(extent).astype(dtype) for extent in _shape(dimensions)]
    if len(lines) == MOST_AXES and not sparse:
        raise unsupported("indices with 4 axes", "Pass sparse=True, or use sw.fromfunction.")
    grids: Any = meshgrid(*lines, sparse=sparse, indexing="ij")
    return grids if sparse else np.stack(grids)


@implements(np.fromfunction)
def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    extents = _shape(shape)
    grids = (positions(axis, extents, runtime()).astype(dtype) for axis in range(len(extents)))
    return function(*grids, **kwargs)


@implements(np.eye)
def eye(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    rows, columns = indices((N, N if M is None else M), sparse=True)
    result: Array = (rows + k == columns).astype(dtype)
    return result


@implements(np.meshgrid)
def meshgrid(*xi: Any, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        line[tuple(slice(None) if k == axis else None for k in range(len(xi)))]
        for line, axis in zip(arrays_of(xi), axes, strict=True)
    ]
    shape = np.broadcast_shapes(*(line.shape for line in lines))
    return tuple(Array(a._node if sparse else expressions.broadcast(a._node, shape)) for a in lines)


def arrays_of(given: Sequence[Any]) -> list[Array]:
    """All in the runtime of the first that has one."""
    home = next((each.runtime for each in given if isinstance(each, Array)), None)
    return [array_in(home, each) for each in given]
