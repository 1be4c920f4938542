"""NumPy's basic indexing, as a view of the array that owns the cells."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _expressions as expressions
from ._cells import Shape
from ._errors import unsupported
from ._nodes import FIXED, SAME, Axis, Frame, Node, compose


class View(NamedTuple):
    """`frame` takes the positions of `shape` to the owner's cells. Its steps may be negative."""

    frame: Frame
    shape: Shape

    @staticmethod
    @functools.lru_cache(256)
    def of_all(shape: Shape) -> View:
        return View(SAME[len(shape)], shape)

    def indexed(self, key: Any) -> View:
        """A view with no axes stands for one cell."""
        keys = key if type(key) is tuple else (key,)
        if len(keys) > len(self.shape) or not all([type(each) is slice for each in keys]):
            return self._index(keys)
        return _sliced(self, *map(slice.indices, keys, self.shape))

    def _index(self, keys: tuple[Any, ...]) -> View:
        named = sum(each is not None and each is not Ellipsis for each in keys)
        if named > len(self.shape):
            raise IndexError(
                f"too many indices for array: array is {len(self.shape)}-dimensional, "
                f"but {named} were indexed"
            )
        ellipses = sum(each is Ellipsis for each in keys)
        if ellipses > 1:
            raise IndexError("an index can only have a single ellipsis ('...')")
        axes: list[Axis] = []
        shape: list[int] = []
        for each in keys if ellipses else (*keys, Ellipsis):
            if each is None:
                shape.append(1)
            elif each is Ellipsis:
                for _ in range(len(self.shape) - named):
                    axes.append(Axis(len(shape)))
                    shape.append(self.shape[len(axes) - 1])
            elif type(each) is slice:
                cells = range(*each.indices(self.shape[len(axes)]))
                axes.append(Axis(len(shape), cells.start, cells.step))
                shape.append(len(cells))
            else:
                axes.append(Axis(FIXED, cell_index(each, len(axes), self.shape[len(axes)])))
        return self.through(tuple(axes), tuple(shape))

    def through(self, frame: Frame, shape: Shape) -> View:
        axes = self.frame
        axes = (
            frame if axes == SAME[len(axes)] and len(axes) == len(frame) else compose(axes, frame)
        )
        if 1 in shape:
            axes = tuple(a._replace(step=1) if shape[a.follows] == 1 else a for a in axes)
        return View(axes, shape)

    def transpose(self, order: Sequence[int]) -> View:
        frame = tuple(Axis(order.index(axis)) for axis in range(len(order)))
        return self.through(frame, tuple(self.shape[axis] for axis in order))

    def read(self, owner: Node) -> Node:
        frame, shape = self.frame, self.shape
        backward = [k for k, axis in enumerate(frame) if axis.step < 0 and 0 not in shape]
        if not backward:
            return expressions.read(owner, frame, shape)
        axes = list(frame)
        if 2 * math.prod(shape) <= math.prod(owner.shape):  # Only the part is reversed.
            for k in backward:
                follows, start, step, _ = frame[k]
                axes[k] = Axis(follows, start + step * (shape[follows] - 1), -step)
            part = expressions.read(owner, tuple(axes), shape)
            return functools.reduce(expressions.flip, (frame[k].follows for k in backward), part)
        for k in backward:
            follows, start, step, _ = frame[k]
            owner = expressions.flip(owner, k)
            axes[k] = Axis(follows, owner.shape[k] - 1 - start, -step)
        return expressions.read(owner, tuple(axes), shape)

    def write(self, owner: Node, value: Node) -> Node:
        """The owner's new node."""
        if value.shape:
            value = expressions.broadcast(value, self.shape)
        counts = tuple(1 if a.follows == FIXED else self.shape[a.follows] for a in self.frame)
        place = []
        to_value = [Axis(FIXED)] * len(value.shape)
        for k, (follows, start, step, _) in enumerate(self.frame):
            place.append(Axis(k, min(start, start + step * (counts[k] - 1)), abs(step)))
            if follows != FIXED and value.shape:
                to_value[follows] = Axis(k)
                if step < 0 and 0 not in counts:
                    value = expressions.flip(value, follows)
        return expressions.assign(owner, tuple(place), counts, value, tuple(to_value))


@functools.lru_cache(4096)
def _sliced(view: View, *ranges: tuple[int, int, int]) -> View:
    """A loop takes the same slices at each step."""
    frame = [Axis(axis, start, step) for axis, (start, _, step) in enumerate(ranges)]
    shape = [len(range(*each)) for each in ranges]
    rest = slice(len(ranges), None)
    return view.through((*frame, *SAME[len(view.shape)][rest]), (*shape, *view.shape[rest]))


def cell_index(key: Any, axis: int, extent: int) -> int:
    if isinstance(key, bool | np.bool_ | list | tuple) or np.ndim(key) > 0:
        raise unsupported(
            "indexing by arrays, lists or masks",
            "Use slices, np.where(mask, a, b), or a[mask] = scalar.",
        )
    try:
        index = operator.index(key)
    except TypeError:
        raise IndexError(
            f"only integers, slices, ellipsis (`...`) and None are valid indices, not {key!r}"
        ) from None
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")
    return index % extent
