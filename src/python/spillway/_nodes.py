"""The nodes of an expression. A node's value never changes, but it may become stored."""

from __future__ import annotations

import enum
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._cells import Cells, DType, Shape, serials
from ._runtime import Runtime

FIXED = -1
ARRAY_WEIGHT = 10


class Rule(enum.IntEnum):
    """What lies beyond a face, in the runtime's order."""

    PERIODIC = 0
    CLAMP = 1
    MIRROR = 2
    SYMMETRIC = 3
    CONSTANT = 4


class Edge(NamedTuple):
    rule: Rule
    constants: bytes = b""  # The cells beyond the low face and beyond the high one.


class Axis(NamedTuple):
    """On one axis of what is read, position `p` has the cell `start + step * p[follows]`."""

    follows: int
    start: int = 0
    step: int = 1
    edge: Edge | None = None


Frame = tuple[Axis, ...]
Box = tuple[Shape, Shape]

SAME: list[Frame] = [tuple(Axis(axis) for axis in range(axes)) for axes in range(4)]


@functools.lru_cache(4096)
def compose(inner: Frame, outer: Frame) -> Frame:
    """`outer` gives the positions of `inner`."""
    axes = []
    for axis in inner:
        if axis.follows != FIXED:
            follows, start, step, _ = outer[axis.follows]
            step = 1 if follows == FIXED else axis.step * step
            axis = Axis(follows, axis.start + axis.step * start, step, axis.edge)
        axes.append(axis)
    return tuple(axes)


def keeps_axes(frame: Frame, axes: int) -> bool:
    return len(frame) == axes and all(axis.follows == k for k, axis in enumerate(frame))


@functools.lru_cache(4096)
def only_shifts(frame: Frame, axes: int) -> bool:
    return len(frame) == axes and all(a.follows == k and a.step == 1 for k, a in enumerate(frame))


# What a node's `value` is.
STORED = "its Cells"
SCALAR = "a NumPy scalar"
POSITION = "an axis"
INSIDE = "a Box in which it is true, and its shape"
OPERATION = "C++, with {0} for the first argument"
VIEWED = "a Frame, by which it reads its argument"


class Node:
    __slots__ = (
        "args",
        "border",
        "dtype",
        "generation",
        "heir_of",
        "kind",
        "mapped",
        "runtime",
        "serial",
        "shape",
        "shifts",
        "used",
        "value",
        "weight",
    )

    def __init__(
        self,
        kind: str,
        value: Any,
        dtype: DType,
        shape: Shape,
        runtime: Runtime,
        args: Sequence[Node] = (),
    ) -> None:
        self.kind = kind
        self.value = value
        self.dtype = dtype
        self.shape = shape  # A scalar has none, and suits any.
        self.runtime = runtime
        self.args = args
        self.serial = next(serials)
        self.weight = 1  # At least the size of its kernel.
        self.shifts = 0  # From 2 on, it is a stencil.
        self.mapped = False  # It broadcasts, transposes or has a stride.
        self.used = False  # A kernel has computed it without storing it.
        self.generation = 0  # How often it has grown after that.
        self.heir_of: int | None = None  # The serial of the Cells that it is assigned to.
        self.border: tuple[Box, int] | None = None  # Outside that box, it equals that node.
        for arg in args:
            self.weight += arg.weight
            self.shifts += arg.shifts
            self.mapped |= arg.mapped

    @staticmethod
    def of(cells: Cells) -> Node:
        node = Node(STORED, cells, cells.dtype, cells.shape, cells.runtime)
        node.weight = ARRAY_WEIGHT
        return node

    @property
    def is_stencil(self) -> bool:
        return self.shifts >= 2

    def become(self, cells: Cells) -> None:
        """All who refer to it now read `cells`, and what it was computed from is let go."""
        self.kind, self.value, self.args = STORED, cells, ()
        self.weight, self.shifts, self.mapped = ARRAY_WEIGHT, 0, False
        self.used, self.generation = False, 0

    def parts(self) -> list[Node]:
        """It and all that it is computed from, each once."""
        seen = {self.serial: self}
        waiting = [self]
        while waiting:
            for arg in waiting.pop().args:
                if arg.serial not in seen:
                    seen[arg.serial] = arg
                    waiting.append(arg)
        return list(seen.values())
