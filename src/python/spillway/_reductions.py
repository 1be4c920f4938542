"""Reductions, scans and histograms. One of all axes runs at once, and gives a NumPy scalar."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _launches as launches
from ._array import Array
from ._cells import C_TYPES, DType, checked_type
from ._creation import array_in, positions
from ._dispatch import implements
from ._errors import UsageError, unsupported
from ._expressions import block_length
from ._nodes import Node
from ._shapes import along, concatenate, one_axis

MOST_BINS = 2**20
FLOAT = np.dtype(np.float64)


def _axes(a: Array, axis: Any) -> tuple[int, ...]:
    return tuple(sorted(normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)))


def _kept(a: Array, axis: Any, result: Any, keepdims: bool) -> Any:
    if not keepdims:
        return result
    shape = [1 if k in _axes(a, axis) else extent for k, extent in enumerate(a.shape)]
    if isinstance(result, Array):
        return result.reshape(shape)
    return np.full_like(a, result, result.dtype, shape=shape)


def _record(a: Array, axis: Any, reducer: str, result: DType) -> Callable[[], Any]:
    """Several can be recorded before any is waited for, and then share a pass."""
    axes = _axes(a, axis)
    if len(axes) == a.ndim:
        return launches.reduce(a._node, reducer, result)
    if not axes:
        return lambda: a.astype(result)
    cells = launches.reduce_over(a._node, reducer, result, axes)
    return lambda: Array(Node.of(cells))


def _total(a: Array, axis: Any) -> Callable[[], Any]:
    """In 64 bits, or twice that for complex numbers."""
    if a.dtype.kind == "c":
        real, imag = _total(a.real, axis), _total(a.imag, axis)
        return lambda: _complex(real(), imag())
    if a.dtype.kind == "f":
        return _record(a, axis, "ExactSum", FLOAT)
    wide = np.dtype(np.int64 if a.dtype.kind == "i" else np.uint64)
    return _record(a, axis, f"IntegerSum<{C_TYPES[a.dtype]}>", wide)


def _complex(real: Any, imag: Any) -> Any:
    if not isinstance(real, Array):
        return np.complex128(complex(real, imag))
    result = real.astype(np.complex128)
    result.imag = imag
    return result


def _sum_type(a: Array, dtype: DTypeLike | None) -> DType:
    return checked_type(np.zeros(1, a.dtype).sum(dtype=dtype).dtype)


def _count(a: Array, axis: Any) -> int:
    return math.prod(a.shape[k] for k in _axes(a, axis))


@implements(np.sum)
def sum_(
    a: Array, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Any:
    kind = _sum_type(a, dtype)
    return _kept(a, axis, _total(array_in(None, a, dtype), axis)().astype(kind), keepdims)


def _extreme(a: Array, axis: Any, largest: bool) -> Callable[[], Any]:
    if a.dtype.kind == "c":
        raise unsupported("the order of complex numbers", "Take np.abs or the real part.")
    if _count(a, axis) == 0:
        raise ValueError("a minimum or maximum of no cells has no value")
    return _record(a, axis, f"Extreme<{C_TYPES[a.dtype]}, {largest:d}>", a.dtype)


@implements(np.max, np.amax)
def max_(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _kept(a, axis, _extreme(a, axis, True)(), keepdims)


@implements(np.min, np.amin)
def min_(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _kept(a, axis, _extreme(a, axis, False)(), keepdims)


def _range(a: Array, axis: Any) -> tuple[Any, Any]:
    low, high = _extreme(a, axis, False), _extreme(a, axis, True)
    return low(), high()


@implements(np.ptp)
def ptp(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    low, high = _range(a, axis)
    return _kept(a, axis, np.subtract(high, low), keepdims)


@implements(np.count_nonzero)
def count_nonzero(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return sum_(a.astype(bool), axis, keepdims=keepdims)


@implements(np.any)
def any_(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return count_nonzero(a, axis, keepdims=keepdims) > 0


@implements(np.all)
def all_(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return count_nonzero(a, axis, keepdims=keepdims) == _count(a, axis)


def _average(a: Any, axis: Any, skip: Any, less: float = 0) -> Any:
    """In double precision, of the cells where `skip` is false, if that is not None."""
    a = a if a.dtype.kind in "fc" else a.astype(FLOAT)
    counted: Any = a if skip is None else np.where(skip, 0, a)
    total = _total(counted, axis)
    count = _count(a, axis) - (0 if skip is None else count_nonzero(skip, axis))
    return total() / np.maximum(count - less, 0.0)


def _inexact(a: Array, dtype: DTypeLike | None) -> DType:
    if dtype is not None and np.dtype(dtype).kind not in "fc":
        raise unsupported(f"a mean or a variance as {np.dtype(dtype)}", "Convert the result.")
    return checked_type(dtype if dtype is not None else a.dtype if a.dtype.kind in "fc" else FLOAT)


def _register_moments(skips_nans: bool, *functions: Any) -> None:
    def mean(
        a: Any, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Any:
        result = _average(a, axis, np.isnan(a) if skips_nans else None)
        return _kept(a, axis, result.astype(_inexact(a, dtype)), keepdims)

    def spread(
        root: bool,
        a: Any,
        axis: Any = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        correction: float = 0,
    ) -> Any:
        skip = np.isnan(a) if skips_nans else None
        centre = _average(a, axis, skip)
        apart = a - _kept(a, axis, centre, isinstance(centre, Array))
        squares = apart.real**2 + apart.imag**2 if a.dtype.kind == "c" else apart**2
        result = _average(squares, axis, skip, ddof or correction)
        result = np.sqrt(result) if root else result
        return _kept(a, axis, result.astype(np.finfo(_inexact(a, dtype)).dtype), keepdims)

    ours: Any = mean, functools.partial(spread, False), functools.partial(spread, True)
    for function, own in zip(functions, ours, strict=True):
        implements(function)(own)


_register_moments(False, np.mean, np.var, np.std)
_register_moments(True, np.nanmean, np.nanvar, np.nanstd)


@implements(np.nansum)
def nansum(
    a: Any, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Any:
    numbers: Any = np.where(np.isnan(a), a.dtype.type(0), a)
    return sum_(numbers, axis, dtype, keepdims=keepdims)


def _nan_extreme(largest: bool, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if a.dtype.kind != "f":
        return _kept(a, axis, _extreme(a, axis, largest)(), keepdims)
    numbers: Any = np.where(np.isnan(a), -np.inf if largest else np.inf, a)
    extreme = _extreme(numbers, axis, largest)
    result = np.where(all_(np.isnan(a), axis), a.dtype.type(np.nan), extreme())
    return _kept(a, axis, result[()], keepdims)


def _place_of(largest: bool, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    best = _extreme(a, axis, largest)()
    best = _kept(a, axis, best, isinstance(best, Array))
    index: Any = 0
    for k in _axes(a, axis):
        index = index * a.shape[k] + positions(k, a.shape, a.runtime)
    places: Any = np.where((a == best) | np.isnan(a), index, a.size)
    return min_(places, axis, keepdims=keepdims)


implements(np.nanmax)(functools.partial(_nan_extreme, True))
implements(np.nanmin)(functools.partial(_nan_extreme, False))
implements(np.argmax)(functools.partial(_place_of, True))
implements(np.argmin)(functools.partial(_place_of, False))


def _scan(
    function: str, a: Array, axis: int | None = None, dtype: DTypeLike | None = None
) -> Array:
    axis = one_axis(a, axis, "cumsum" if function == "add" else "cumprod")
    a = a.astype(_sum_type(a, dtype))
    if a.size == 0:
        return a
    length, blocks = block_length(a._node, axis), list[Array]()
    for first in range(0, a.shape[axis], length):
        block = a[along(axis, slice(first, first + length))].copy()
        if blocks:
            head = block[along(axis, slice(1))]
            getattr(np, function)(blocks[-1][along(axis, slice(-1, None))], head, out=head)
        blocks.append(Array(Node.of(launches.scan(block._node, axis, function))))
    return blocks[0] if len(blocks) == 1 else concatenate(blocks, axis)


implements(np.cumsum, np.cumulative_sum)(functools.partial(_scan, "add"))
implements(np.cumprod, np.cumulative_prod)(functools.partial(_scan, "multiply"))


@implements(np.prod)
def prod(
    a: Array, axis: Any = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Any:
    if _count(a, axis) == 0:
        return sum_(a, axis, dtype, keepdims=keepdims) + 1
    result = a.astype(_sum_type(a, dtype))
    for k in reversed(_axes(a, axis)):
        result = _scan("multiply", result, k, result.dtype)[along(k, -1)].copy()
    return _kept(a, axis, result, keepdims)


@implements(np.vdot)
def vdot(a: Any, b: Any) -> Any:
    if np.shape(a) != np.shape(b):
        raise unsupported("np.vdot of two shapes", "Give both arrays one shape.")
    products = (np.conjugate(a) if np.iscomplexobj(a) else a) * b
    return products.sum(dtype=products.dtype)


@implements(np.linalg.norm)
def norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is not None:
        raise unsupported("np.linalg.norm with ord=", "Reduce np.abs(x) yourself.")
    squares: Any = np.abs(x.astype(np.result_type(x.dtype, FLOAT))) ** 2
    return np.sqrt(sum_(squares, axis, keepdims=keepdims)).astype(np.finfo(_inexact(x, None)).dtype)


@implements(np.histogram)
def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None) -> tuple[Any, Any]:
    """The counts and the edges are NumPy's arrays."""
    if isinstance(bins, str) or a.dtype.kind == "c":
        raise unsupported("estimated bins, or a histogram of complex numbers", "Give a number.")
    bins = np.asarray(bins) if isinstance(bins, Array) else bins
    if (np.size(bins) - 1 if np.ndim(bins) else bins) > MOST_BINS:
        raise UsageError(f"a histogram has at most {MOST_BINS} bins")
    a = a.astype(np.uint8) if a.dtype.kind == "b" else a
    ends = _range(a, None) if np.ndim(bins) == 0 and range is None and a.size else ()
    edges = np.histogram_bin_edges(np.array(ends, a.dtype), bins, range)
    common = checked_type(np.result_type(a.dtype, edges.dtype))
    counts = np.zeros(max(len(edges) - 1, 0), np.int64)
    if a.size and len(counts):
        counts = launches.count(a.astype(common)._node, edges.astype(common))()
    return (counts / np.diff(edges).astype(FLOAT) / counts.sum() if density else counts), edges
