"""NumPy's functions that move cells about."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from . import _expressions as expressions
from ._array import Array
from ._cells import checked_shape, checked_type
from ._creation import arrays_of, zeros_like
from ._dispatch import implements
from ._errors import unsupported
from ._nodes import FIXED, Axis, Edge, Rule

PERIODIC = Edge(Rule.PERIODIC)
PAD_RULES = {
    "wrap": Rule.PERIODIC,
    "edge": Rule.CLAMP,
    "reflect": Rule.MIRROR,
    "symmetric": Rule.SYMMETRIC,
    "constant": Rule.CONSTANT,
    "empty": Rule.CONSTANT,
}

implements(np.shape)(lambda a: a.shape)
implements(np.ndim)(lambda a: a.ndim)
implements(np.size)(lambda a, axis=None: a.size if axis is None else a.shape[axis])
implements(np.copy)(lambda a, order="K": a.copy())
implements(np.transpose)(lambda a, axes=None: a.transpose(axes))
implements(np.matrix_transpose)(lambda x: x.swapaxes(-1, -2))
implements(np.flipud)(lambda m: m[::-1])
implements(np.fliplr)(lambda m: m[:, ::-1])
implements(np.unstack)(lambda x, *, axis=0: tuple(np.moveaxis(x, axis, 0)))


def along(axis: int, key: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, key)


def one_axis(a: Array, axis: int | None, name: str) -> int:
    if axis is None and a.ndim > 1:
        raise unsupported(f"np.{name} of the flattened array", "Give an axis.")
    return normalize_axis_index(0 if axis is None else axis, a.ndim)


@implements(np.roll)
def roll(a: Array, shift: Any, axis: Any = None) -> Array:
    if type(shift) is int and type(axis) is int:
        pairs: Any = [(shift, axis)]
    else:
        pairs = np.broadcast(shift, one_axis(a, None, "roll") if axis is None else axis)
    node = a._node
    for by, each in pairs:
        each = normalize_axis_index(each, a.ndim)
        if 0 not in a.shape:
            node = expressions.shift(node, each, -operator.index(by) % a.shape[each], PERIODIC)
    return Array(node)


@implements(np.fft.fftshift)
def fftshift(x: Array, axes: Any = None, *, sign: int = 1) -> Array:
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes)


implements(np.fft.ifftshift)(lambda x, axes=None: fftshift(x, axes, sign=-1))


@implements(np.pad)
def pad(array: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Array:
    if mode not in PAD_RULES:
        raise unsupported(f"np.pad with the mode {mode!r}", f"It has: {', '.join(PAD_RULES)}.")
    if isinstance(pad_width, dict):
        given = {normalize_axis_index(k, array.ndim): width for k, width in pad_width.items()}
        pad_width = [np.broadcast_to(given.get(k, 0), 2) for k in range(array.ndim)]
    widths = np.asarray(pad_width)
    if widths.dtype.kind != "i":
        raise TypeError("`pad_width` must be of integral type.")
    if widths.min() < 0:
        raise ValueError("index can't contain negative values")
    rule, node = PAD_RULES[mode], array._node
    pairs = np.broadcast_to(widths, (array.ndim, 2)).tolist()
    values = np.broadcast_to(constant_values, (array.ndim, 2))
    for axis, (before, after) in enumerate(pairs):
        if 0 in node.shape and before + after:
            raise unsupported("np.pad of an array with no cells", "Use np.full.")
        constants = np.empty(2 * (rule is Rule.CONSTANT), array.dtype)
        for side in range(len(constants)):
            constants[side] = values[axis, side]
        count = before + node.shape[axis] + after
        node = expressions.beyond(node, axis, -before, count, Edge(rule, constants.tobytes()))
    return Array(node)


@implements(np.flip)
def flip(m: Array, axis: Any = None) -> Any:
    axes = normalize_axis_tuple(range(m.ndim) if axis is None else axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


@implements(np.swapaxes)
def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    first, second = normalize_axis_tuple((axis1, axis2), a.ndim, allow_duplicate=True)
    order[first], order[second] = second, first
    return a.transpose(order)


@implements(np.moveaxis)
def moveaxis(a: Array, source: Any, destination: Any) -> Array:
    # The strides of a stand-in tell where its axes went.
    probe = np.empty((2,) * a.ndim, np.uint8)
    moved = np.moveaxis(probe, source, destination)
    return a.transpose([probe.strides.index(stride) for stride in moved.strides])


@implements(np.expand_dims)
def expand_dims(a: Array, axis: Any) -> Array:
    return reshape(a, np.expand_dims(_hollow(a), axis).shape)


@implements(np.squeeze)
def squeeze(a: Array, axis: Any = None) -> Array:
    return reshape(a, np.squeeze(_hollow(a), axis).shape)


def _hollow(a: Array) -> np.ndarray[Any, Any]:
    return np.broadcast_to(np.False_, a.shape)


@implements(np.reshape)
def reshape(a: Array, shape: Any) -> Array:
    wanted = checked_shape(_hollow(a).reshape(shape).shape)
    if [n for n in wanted if n != 1] != [n for n in a.shape if n != 1]:
        raise unsupported(
            f"reshaping {a.shape} to {wanted}, which does more than add or drop axes of one cell",
            "Slices with steps can bin, as in a[::2] + a[1::2], and reductions take several axes.",
        )
    longer = (axis for axis, extent in enumerate(wanted) if extent != 1)
    frame = tuple(Axis(FIXED if extent == 1 else next(longer)) for extent in a.shape)
    return a._viewed(a._view.through(frame, wanted))


@implements(np.broadcast_to)
def broadcast_to(array: Array, shape: Any) -> Array:
    wanted = checked_shape(np.broadcast_to(_hollow(array), shape).shape)
    extra = len(wanted) - array.ndim
    frame = tuple(Axis(FIXED if n == 1 else k + extra) for k, n in enumerate(array.shape))
    return array._viewed(array._view.through(frame, wanted), writable=False)


@implements(np.broadcast_arrays)
def broadcast_arrays(*args: Any) -> tuple[Array, ...]:
    arrays = arrays_of([each if np.ndim(each) else np.ravel(each) for each in args])
    shape = np.broadcast_shapes(*(a.shape for a in arrays))
    return tuple(broadcast_to(a, shape) for a in arrays)


@implements(np.concatenate)
def concatenate(
    arrays: Sequence[Any], axis: int | None = 0, *, dtype: DTypeLike | None = None
) -> Array:
    parts = arrays_of(arrays)
    first = parts[0]
    axis = one_axis(first, axis, "concatenate")
    others = first.shape[:axis] + first.shape[axis + 1 :]
    for part in parts:
        if part.ndim != first.ndim or part.shape[:axis] + part.shape[axis + 1 :] != others:
            raise ValueError(
                f"the shapes {first.shape} and {part.shape} do not join on axis {axis}"
            )
    kind = checked_type(np.result_type(*(a.dtype for a in parts)) if dtype is None else dtype)
    ends = [0, *itertools.accumulate(part.shape[axis] for part in parts)]
    result = zeros_like(first, kind, shape=(*others[:axis], ends[-1], *others[axis:]))
    for part, (begin, end) in zip(parts, itertools.pairwise(ends), strict=True):
        result[along(axis, slice(begin, end))] = part.astype(kind, casting="same_kind")
    return result


@implements(np.stack)
def stack(arrays: Sequence[Any], axis: int = 0, *, dtype: DTypeLike | None = None) -> Array:
    return concatenate([expand_dims(a, axis) for a in arrays_of(arrays)], axis, dtype=dtype)


@implements(np.hstack)
def hstack(tup: Sequence[Any]) -> Array:
    return concatenate(tup, min(np.ndim(tup[0]) - 1, 1))


@implements(np.vstack)
def vstack(tup: Sequence[Any]) -> Array:
    return concatenate([a[None] if a.ndim == 1 else a for a in arrays_of(tup)])
