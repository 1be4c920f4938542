"""Filters with the signatures of scipy.ndimage.

They are expressions, so they need neither SciPy nor CuPy. Like SciPy's, they add in double
precision, and a separable filter converts to its output's type after each axis.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _expressions as expressions
from ._array import Array
from ._cells import DType, checked_type
from ._creation import asarray
from ._errors import UsageError, unsupported
from ._launches import store
from ._tiles import edge_for, for_each_axis

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "laplace",
    "maximum_filter",
    "median_filter",
    "minimum_filter",
    "sobel",
    "uniform_filter",
]

_MOST_TAPS = 4096
_MOST_MEDIAN_TAPS = 125
_EPSILON = np.finfo(np.float64).eps
_Modes = str | Sequence[str]


def _output_type(a: Array, output: Any) -> DType:
    if isinstance(output, np.ndarray):
        raise unsupported("a NumPy array as output", "Use np.asarray on the result.")
    if isinstance(output, Array) and output.shape != a.shape:
        raise UsageError(f"the output has the shape {output.shape}, and not {a.shape}")
    dtype = output.dtype if isinstance(output, Array) else a.dtype if output is None else output
    if a.dtype.kind == "c" and np.dtype(dtype).kind != "c":
        raise UsageError("the output of a complex input must be complex")
    return checked_type(dtype)


def _deliver(result: Any, dtype: DType, output: Any) -> Array:
    if dtype.kind == "b" and result.dtype != dtype:
        raise unsupported("this filter with a result of bools", "Give output= another type.")
    if not isinstance(output, Array):
        return asarray(result.astype(dtype))
    output[...] = result.astype(dtype)
    return output


def _axes(a: Array, axes: Any) -> tuple[int, ...]:
    return normalize_axis_tuple(range(a.ndim) if axes is None else axes, a.ndim)


def _first_offset(size: int, origin: int) -> int:
    if not -(size // 2) <= origin <= (size - 1) // 2:
        raise ValueError(f"the origin {origin} is outside a filter of {size} cells")
    if not 1 <= size <= _MOST_TAPS:
        raise UsageError(f"a filter has 1 to {_MOST_TAPS} cells, not {size}")
    return -(size // 2) - origin


def _neighbours(a: Array, mode: str, cval: Any) -> Callable[[dict[int, int]], Any]:
    """A function of offsets by axis."""
    with np.errstate(invalid="ignore"):
        if "constant" in mode and np.array(cval).astype(a.dtype) != np.array(cval):
            a = a.astype(np.result_type(a.dtype, np.float64))
    edge, source = edge_for(mode, cval, a.dtype), a._node
    store(source)

    def at(offsets: dict[int, int]) -> Array:
        node = source
        for axis, by in sorted(offsets.items()):
            node = expressions.shift(node, axis, by, edge)
        return Array(node)

    return at


def _wide(a: Any) -> Any:
    return a.astype(np.result_type(a.dtype, np.float64))


def _weights(given: Any, axes: int) -> np.ndarray[Any, Any]:
    weights = np.asarray(given)
    if weights.dtype.kind == "c":
        raise unsupported("complex weights", "Filter with their two parts in turn.")
    if weights.ndim != axes or not 1 <= weights.size <= _MOST_TAPS:
        raise UsageError(
            f"a filter must have {axes} axes and 1 to {_MOST_TAPS} cells, not {weights.shape}"
        )
    return weights.astype(np.float64)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    a, w = asarray(input), _weights(weights, 1)
    dtype, axis = _output_type(a, output), normalize_axis_index(axis, a.ndim)
    at, first, middle = _neighbours(a, mode, cval), _first_offset(len(w), origin), len(w) // 2

    def cell(k: int) -> Any:
        return _wide(at({axis: first + k}))

    # The order of additions is SciPy's, which pairs the cells of a symmetric filter.
    for pair, sign in ((np.add, 1), (np.subtract, -1)):
        if len(w) % 2 and (abs(w[:middle] - sign * w[:middle:-1]) <= _EPSILON).all():
            total = cell(middle) * w[middle]
            for k in range(middle):
                total = total + pair(cell(k), cell(len(w) - 1 - k)) * w[k]
            return _deliver(total, dtype, output)
    total = cell(len(w) - 1) * w[-1]
    for k in range(len(w) - 1):
        total = total + cell(k) * w[k]
    return _deliver(total, dtype, output)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    w = _weights(weights, 1)
    return correlate1d(input, w[::-1], axis, output, mode, cval, -origin - (len(w) + 1) % 2)


def _window(
    a: Array, chosen: np.ndarray[Any, Any], mode: str, cval: Any, origin: Any, axes: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The index and the cell of each place that `chosen` marks."""
    if not isinstance(mode, str):
        raise UsageError("only a separable filter takes a mode for each axis")
    if list(axes) != sorted(axes):
        raise unsupported("a filter's axes out of order", "Sort them, and transpose the filter.")
    origins = for_each_axis(origin, len(axes), "origin")
    firsts = [_first_offset(size, each) for size, each in zip(chosen.shape, origins, strict=True)]
    at = _neighbours(a, mode, cval)
    for index in np.argwhere(chosen).tolist():
        yield tuple(index), at(dict(zip(axes, map(operator.add, firsts, index), strict=True)))


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    a = asarray(input)
    dtype, axes = _output_type(a, output), _axes(a, axes)
    w, total = _weights(weights, len(axes)), np.zeros_like(a, np.float64)
    for index, cell in _window(a, abs(w) > _EPSILON, mode, cval, origin, axes):
        total = total + _wide(cell) * w[index]
    return _deliver(total, dtype, output)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    a = asarray(input)
    w = _weights(weights, len(_axes(a, axes)))
    given = for_each_axis(origin, w.ndim, "origin")
    origins = [-each - (size + 1) % 2 for each, size in zip(given, w.shape, strict=True)]
    return correlate(a, np.flip(w), output, mode, cval, origins, axes=axes)


def _separable(
    input: Any, output: Any, axes: Any, on_axis: Callable[..., Any], **settings: Any
) -> Array:
    """Calls `on_axis(a, axis, ...)` for each axis in turn, with that axis's settings."""
    a = asarray(input)
    dtype, axes = _output_type(a, output), _axes(a, axes)
    lists = {name: for_each_axis(value, len(axes), name) for name, value in settings.items()}
    for k, axis in enumerate(axes):
        filtered = on_axis(a, axis, **{name: values[k] for name, values in lists.items()})
        a = a if filtered is None else _deliver(filtered, dtype, None)
    return _deliver(a, dtype, output)


def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    radius = int(truncate * float(sigma) + 0.5) if radius is None else operator.index(radius)
    if radius < 0 or order < 0:
        raise ValueError("the radius and the order must not be negative")
    _first_offset(2 * radius + 1, 0)
    x, variance = np.arange(-radius, radius + 1), sigma * sigma
    bell = np.exp(-0.5 / variance * x**2)
    factor = np.polynomial.Polynomial([1.0])  # A derivative is the bell times a polynomial.
    for _ in range(order):
        factor = factor.deriv() + factor * np.polynomial.Polynomial([0, -1 / variance])
    weights = factor(x) * (bell / bell.sum())
    return correlate1d(input, weights[::-1], axis, output, mode, cval)


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Array:
    def on_axis(a: Array, axis: int, sigma: float, **rest: Any) -> Array | None:
        if sigma <= 1e-15:
            return None
        wide = np.result_type(a.dtype, np.float64)
        return gaussian_filter1d(a, sigma, axis, output=wide, cval=cval, truncate=truncate, **rest)

    return _separable(
        input, output, axes, on_axis, sigma=sigma, order=order, mode=mode, radius=radius
    )


def _line(a: Array, axis: int, size: int, mode: str, cval: float, origin: int) -> Iterator[Any]:
    at, first = _neighbours(a, mode, cval), _first_offset(size, origin)
    return (at({axis: first + k}) for k in range(size))


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: _Modes = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    def on_axis(a: Array, axis: int, size: int, **rest: Any) -> Any:
        return sum(map(_wide, _line(a, axis, size, cval=cval, **rest))) / size if size > 1 else None

    return _separable(input, output, axes, on_axis, size=size, mode=mode, origin=origin)


def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: _Modes = "reflect", cval: float = 0.0
) -> Array:
    a = asarray(input)
    dtype, axis = _output_type(a, output), normalize_axis_index(axis, a.ndim)
    modes = for_each_axis(mode, a.ndim, "mode")
    for k in sorted(range(a.ndim), key=lambda k: k != axis):
        a = correlate1d(a, [-1, 0, 1] if k == axis else [1, 2, 1], k, dtype, modes[k], cval)
    return _deliver(a, dtype, output)


def laplace(
    input: Any, output: Any = None, mode: _Modes = "reflect", cval: float = 0.0, *, axes: Any = None
) -> Array:
    a = asarray(input)
    dtype, axes = _output_type(a, output), _axes(a, axes)
    modes = zip(axes, for_each_axis(mode, len(axes), "mode"), strict=True)
    parts = [correlate1d(a, [1, -2, 1], axis, dtype, each, cval) for axis, each in modes]
    return _deliver(functools.reduce(operator.add, parts or [a]), dtype, output)


def _footprint(a: Array, size: Any, footprint: Any, axes: int) -> np.ndarray[Any, Any]:
    if a.dtype.kind == "c":
        raise TypeError("complex numbers have no order")
    if footprint is not None:
        chosen = _weights(footprint, axes) != 0
    elif size is not None:
        chosen = np.broadcast_to(True, for_each_axis(size, axes, "size"))
    else:
        raise UsageError("a filter needs a size or a footprint")
    if chosen.size == 0 or (footprint is not None and not chosen.any()):
        raise UsageError("a filter's footprint must have a cell")
    return chosen


def _as_cell(cval: float, a: Array) -> Any:
    """With a footprint, SciPy converts it before it compares."""
    return np.array(cval).astype(a.dtype)


def _extreme_filter(ufunc: np.ufunc) -> Callable[..., Array]:
    def extreme_filter(
        input: Any,
        size: Any = None,
        footprint: Any = None,
        output: Any = None,
        mode: _Modes = "reflect",
        cval: float = 0.0,
        origin: Any = 0,
        *,
        axes: Any = None,
    ) -> Array:
        def on_axis(a: Array, axis: int, size: int, **rest: Any) -> Any:
            line = _line(a, axis, size, cval=cval, **rest)
            return functools.reduce(ufunc, line) if size > 1 else None

        a = asarray(input)
        chosen = _footprint(a, size, footprint, len(_axes(a, axes)))
        if footprint is None or chosen.all():
            return _separable(a, output, axes, on_axis, size=chosen.shape, mode=mode, origin=origin)
        cells = _window(a, chosen, mode, _as_cell(cval, a), origin, _axes(a, axes))  # type: ignore[arg-type]
        result = functools.reduce(ufunc, (cell for _, cell in cells))
        return _deliver(result, _output_type(a, output), output)

    extreme_filter.__name__ = extreme_filter.__qualname__ = f"{ufunc.__name__}_filter"
    return extreme_filter


minimum_filter = _extreme_filter(np.minimum)
maximum_filter = _extreme_filter(np.maximum)


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """For footprints of up to 125 cells. A NaN in the footprint gives NaN."""
    a = asarray(input)
    dtype, axes = _output_type(a, output), _axes(a, axes)
    chosen = _footprint(a, size, footprint, len(axes))
    if (math.prod(chosen.shape) if footprint is None else chosen.sum()) > _MOST_MEDIAN_TAPS:
        raise unsupported(
            f"a median of over {_MOST_MEDIAN_TAPS} cells",
            "Use sw.map_overlap with the median_filter of cupyx or SciPy.",
        )
    cells = [cell._node for _, cell in _window(a, chosen, mode, _as_cell(cval, a), origin, axes)]
    median = expressions.operation(_median_code(len(cells)), cells[0].dtype, cells)
    return _deliver(Array(median), dtype, output)


@functools.cache
def _median_code(count: int) -> str:
    """Batcher's merge exchange. The compiler drops what the middle value does not depend on."""
    lines = [f"auto t{k} = {{{k}}};" for k in range(count)]
    top = 1 << (count - 1).bit_length() >> 1
    for bit in (top >> k for k in range(top.bit_length())):
        rounds = [(bit, 0)] + [(q - bit, bit) for k in range(8) if (q := top >> k) > bit]
        for distance, side in rounds:
            pairs = ((i, i + distance) for i in range(count - distance) if i & bit == side)
            lines += (f"np::order(t{i}, t{j});" for i, j in pairs)
    return f"[&] {{{{ {' '.join(lines)} return t{count // 2}; }}}}()"
