"""NumPy's functions that are formulas of cells and their neighbours, but no ufuncs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _expressions as expressions
from ._array import Array
from ._cells import checked_type
from ._creation import positions
from ._dispatch import as_input, implements
from ._errors import unsupported
from ._nodes import Edge, Node, Rule
from ._shapes import along, concatenate
from ._ufuncs import as_node

implements(np.real)(lambda val: val.real)
implements(np.imag)(lambda val: val.imag)
implements(np.astype)(lambda x, dtype, *, copy=True: x.astype(dtype, copy=copy))
implements(np.iscomplexobj)(lambda x: x.dtype.kind == "c")
implements(np.isrealobj)(lambda x: x.dtype.kind != "c")
implements(np.can_cast)(lambda from_, to, casting="safe": np.can_cast(from_.dtype, to, casting))
implements(np.result_type)(
    lambda *args: np.result_type(*(a.dtype if isinstance(a, Array) else a for a in args))
)
implements(np.tril)(lambda m, k=0: np.where(_diagonals(m) <= k, m, m.dtype.type(0)))
implements(np.triu)(lambda m, k=0: np.where(_diagonals(m) >= k, m, m.dtype.type(0)))


def _diagonals(m: Array) -> Any:
    rows, columns = (positions(axis, m.shape[-2:], m.runtime) for axis in range(2))
    return columns - rows


@implements(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise unsupported("np.where with a condition alone", "Give it both choices.")
    home = next(each.runtime for each in (condition, *choices) if isinstance(each, Array))
    test, *values = (as_input(each, home) for each in (condition, *choices))
    dtype = checked_type(np.result_type(*(v.dtype if isinstance(v, Node) else v for v in values)))
    yes, no = (as_node(value, dtype, home) for value in values)
    return Array(expressions.choose(as_node(test, expressions.BOOL, home), yes, no))


def _for_promotion(value: Any) -> Any:
    return (
        value
        if type(value) in (int, float, complex)
        else value.dtype
        if hasattr(value, "dtype")
        else np.asarray(value)
    )


@implements(np.clip)
def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    if isinstance(a, Array) and a.dtype.kind in "iu":
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    common = np.result_type(*(_for_promotion(each) for each in (a, low, high) if each is not None))
    a = a.astype(common) if hasattr(a, "astype") else common.type(a)
    low, high = (common.type(b) if type(b) in (int, float) else b for b in (low, high))
    a = a if low is None else np.maximum(low, a)
    a = a if high is None else np.minimum(high, a)
    if out is None:
        return a.copy()
    copyto(out, a)
    return out


@implements(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if not isinstance(dst, Array):
        raise unsupported("np.copyto into a NumPy array", "Bring it over with np.asarray.")
    given = np.result_type(src, dst.dtype) if type(src) in (int, float, complex) else None
    value = (
        given.type(src) if given else src if hasattr(src, "dtype") else np.asarray(src)
    ).astype(dst.dtype, casting=casting)
    dst[...] = value if where is True else np.where(where, value, dst)


@implements(np.round, np.around)
def round_(a: Any, decimals: int = 0) -> Any:
    if a.dtype.kind in "iu" and decimals >= 0:
        return a.copy()
    if decimals == 0:
        return np.rint(a)
    if a.dtype.kind == "c":
        result = a.copy()
        result.real, result.imag = round_(a.real, decimals), round_(a.imag, decimals)
        return result
    scale = 10.0 ** abs(decimals)
    return (np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale).astype(
        a.dtype
    )


@implements(np.angle)
def angle(z: Array, deg: bool = False) -> Any:
    radians = np.arctan2(z.imag, z.real)
    return radians * (180 / np.pi) if deg else radians


@implements(np.nan_to_num)
def nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    result = x.copy()
    for part in {"f": [result], "c": [result.real, result.imag]}.get(x.dtype.kind, []):
        old, limits = part.copy(), np.finfo(x.dtype)
        part[np.isnan(old)] = nan
        part[old == np.inf] = limits.max if posinf is None else posinf
        part[old == -np.inf] = limits.min if neginf is None else neginf
    return result


@implements(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    if isinstance(b, Array | np.ndarray | np.generic):
        b = b.astype(np.result_type(b.dtype, 1.0))
    elif isinstance(b, int):
        b = float(b)
    close = (np.abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


@implements(np.allclose)
def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


@implements(np.array_equal)
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    if np.shape(a1) != np.shape(a2):
        return False
    return bool(np.all((a1 == a2) | (np.isnan(a1) & np.isnan(a2)) if equal_nan else a1 == a2))


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    axis = normalize_axis_index(axis, a.ndim)
    if n > 0 and not (prepend is None and append is None):
        layer = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [each for each in (prepend, a, append) if each is not None]
        parts = [
            each if np.ndim(each) else np.full_like(a, each, np.asarray(each).dtype, shape=layer)
            for each in parts
        ]
        a = concatenate(parts, axis)
    differ = np.not_equal if a.dtype.kind == "b" else np.subtract
    for _ in range(n):
        a = differ(a[along(axis, slice(1, None))], a[along(axis, slice(None, -1))])
    return a


@implements(np.gradient)
def gradient(f: Array, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    axes = normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    steps = list(varargs or [1.0])
    if len(steps) == 1 and np.ndim(steps[0]) == 0:
        steps *= len(axes)
    if len(steps) != len(axes):
        raise TypeError("invalid number of arguments")
    if edge_order not in (1, 2):
        raise ValueError("'edge_order' must be 1 or 2")
    if f.dtype.kind in "iu":
        f = f.astype(np.float64)
    slopes = tuple(_slope(f, k, step, edge_order) for k, step in zip(axes, steps, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def _slope(f: Array, axis: int, step: Any, order: int) -> Any:
    """One stencil for all cells, whose operations are in NumPy's order."""
    count, node = f.shape[axis], f._node
    if count <= order:
        raise ValueError(f"a gradient of edge order {order} needs at least {order + 1} cells")

    def at(offset: int) -> Any:
        return Array(expressions.shift(node, axis, offset, Edge(Rule.CLAMP)))

    def weighted(weights: Any, first: int) -> Any:
        a, b, c = weights
        return a * at(first) + b * at(first + 1) + c * at(first + 2)

    if np.ndim(step) > 0:
        if np.shape(step) != (count,):
            raise ValueError("coordinates must have one number for each cell of their axis")
        places = np.asarray(step)
        gaps = np.diff(places.astype(np.float64) if places.dtype.kind in "iu" else places)
        step = gaps[0] if (gaps == gaps[0]).all() else None
    if step is not None:
        inner = (at(1) - at(-1)) / (2.0 * step)
        first_gap = last_gap = step
        low, high = (-1.5 / step, 2.0 / step, -0.5 / step), (0.5 / step, -2.0 / step, 1.5 / step)
    else:
        p, q = gaps[:-1], gaps[1:]
        weights = -q / (p * (p + q)), (q - p) / (p * q), p / (q * (p + q))
        trailing = (..., *[None] * (f.ndim - 1 - axis))
        inner = weighted([np.pad(each, 1)[trailing] for each in weights], -1)
        first_gap, last_gap = gaps[0], gaps[-1]
        p, q = gaps[:2]
        low = -(2.0 * p + q) / (p * (p + q)), (p + q) / (p * q), -p / (q * (p + q))
        p, q = gaps[-2:]
        high = q / (p * (p + q)), -(q + p) / (p * q), (2.0 * q + p) / (q * (p + q))
    result = inner.astype(f.dtype)
    index = positions(axis, f.shape, f.runtime)
    first = (at(1) - at(0)) / first_gap if order == 1 else weighted(low, 0)
    last = (at(0) - at(-1)) / last_gap if order == 1 else weighted(high, -2)
    result = np.where(index == 0, first.astype(f.dtype), result)
    return np.where(index == count - 1, last.astype(f.dtype), result)
