"""Builds expressions, and decides which parts of them get launches of their own.

Nothing here may depend on how many references a node has, since the collector runs at different
times on different ranks.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from ._cells import C_TYPES, DType, Shape
from ._errors import UsageError
from ._launches import overwrite, store
from ._nodes import (
    ARRAY_WEIGHT,
    FIXED,
    INSIDE,
    OPERATION,
    POSITION,
    SAME,
    SCALAR,
    STORED,
    VIEWED,
    Axis,
    Box,
    Edge,
    Frame,
    Node,
    Rule,
    compose,
    keeps_axes,
    only_shifts,
)
from ._operands import MOST_REACH
from ._runtime import Runtime

MOST_WEIGHT = 300
# A loop that extends an expression and looks at it each time compiles so many kernels more.
MOST_GENERATIONS = 2
BOOL = np.dtype(bool)


def scalar(value: np.generic, runtime: Runtime) -> Node:
    return Node(SCALAR, value, value.dtype, (), runtime)


def position(axis: int, shape: Shape, runtime: Runtime) -> Node:
    return Node(POSITION, axis, np.dtype(np.int64), shape, runtime)


def operation(code: str, dtype: DType, args: Sequence[Node], shape: Shape | None = None) -> Node:
    """`code` of the arguments, broadcast to `shape` or else against each other."""
    runtime = args[0].runtime
    generation, alike, widest = 0, True, shape or ()
    for arg in args:
        if arg.runtime is not runtime:
            raise UsageError("an operation has arrays of two runtimes")
        if arg.shape != widest and arg.shape:
            alike, widest = alike and not widest, widest or arg.shape
        if arg.used and arg.shape and (arg.is_stencil or arg.generation >= MOST_GENERATIONS):
            store(arg)
        if arg.generation + arg.used > generation:
            generation = arg.generation + arg.used
    if not alike:
        widest = shape or np.broadcast_shapes(*(arg.shape for arg in args))
        args = [broadcast(arg, widest) if arg.shape else arg for arg in args]
    node = Node(OPERATION, code, dtype, widest, runtime, args)
    node.generation = generation
    while node.weight > MOST_WEIGHT:
        node.weight = sum(map(_own_weight, node.parts()))
        heaviest = max(args, key=lambda arg: arg.weight)
        if node.weight <= MOST_WEIGHT or heaviest.weight <= 2 * ARRAY_WEIGHT + 1:
            break
        store(heaviest)
    return node


def _own_weight(node: Node) -> int:
    if node.kind is VIEWED and (node.mapped or max(a.start for a in node.value) > MOST_REACH):
        return ARRAY_WEIGHT
    return ARRAY_WEIGHT if node.kind is STORED else 1


def filled(value: Node, shape: Shape) -> Node:
    return operation("{0}", value.dtype, [value], shape)


def cast(node: Node, dtype: DType) -> Node:
    if node.dtype == dtype:
        return node
    return operation(f"np::cast<{C_TYPES[dtype]}>({{0}})", dtype, [node], node.shape)


def choose(condition: Node, yes: Node, no: Node) -> Node:
    return operation("{0} ? {1} : {2}", yes.dtype, [condition, yes, no])


def inside(box: Box, shape: Shape, runtime: Runtime) -> Node:
    return Node(INSIDE, (box, shape), BOOL, shape, runtime)


def broadcast(node: Node, shape: Shape) -> Node:
    if not node.shape:
        return filled(node, shape)
    extra = len(shape) - len(node.shape)
    if np.broadcast_shapes(node.shape[max(-extra, 0) :], shape) != shape or (
        math.prod(node.shape[: max(-extra, 0)]) != 1
    ):
        raise ValueError(f"could not broadcast an array from shape {node.shape} into {shape}")
    frame = tuple(
        Axis(k + extra if k + extra >= 0 and extent == shape[k + extra] else FIXED)
        for k, extent in enumerate(node.shape)
    )
    return read(node, frame, shape)


def read(node: Node, frame: Frame, shape: Shape) -> Node:
    """The cells of `node` that `frame` gives the positions of `shape`. All lie inside it."""
    if shape == node.shape and frame == SAME[len(shape)]:
        return node
    if 0 in shape:
        return filled(scalar(node.dtype.type(0), node.runtime), shape)
    edged = False
    if node.kind is VIEWED and (keeps_axes(frame, len(shape)) or not node.is_stencil):
        node, frame = node.args[0], compose(node.value, frame)
        if not (edged := any(axis.edge for axis in frame)):
            return read(node, frame, shape)
    is_part, is_large_part, repeats = _coverage(node.shape, frame, shape)
    # A small part is computed where it is read. A large one is a stencil's, or will be.
    if node.is_stencil or is_large_part or (repeats and node.weight > ARRAY_WEIGHT + 2):
        store(node)
    return _reading(node, frame, shape, 2 if edged else is_part)


@functools.lru_cache(4096)
def _coverage(source: Shape, frame: Frame, shape: Shape) -> tuple[bool, bool, bool]:
    taken = math.prod(shape[axis.follows] for axis in frame if axis.follows != FIXED)
    cells = math.prod(source)
    return taken < cells, cells > taken > cells / 4, math.prod(shape) > 8 * taken


def _reading(node: Node, frame: Frame, shape: Shape, shifts: int) -> Node:
    result = Node(VIEWED, frame, node.dtype, shape, node.runtime, (node,))
    result.shifts += shifts
    result.mapped |= not only_shifts(frame, len(shape))
    result.generation = node.generation + node.used
    return result


def beyond(node: Node, axis: int, start: int, count: int, edge: Edge) -> Node:
    """`count` cells from `start` along `axis`, which may lie beyond its faces."""
    if start == 0 and count == node.shape[axis]:
        return node
    shape = (*node.shape[:axis], count, *node.shape[axis + 1 :])
    frame = SAME[len(shape)]
    if node.kind is VIEWED and _extends(node, axis, edge):
        node, frame = node.args[0], node.value
        start += frame[axis].start
    else:
        store(node)
    if edge.rule is Rule.PERIODIC and count == node.shape[axis]:
        start = (start + count // 2) % count - count // 2
    return _reading(node, (*frame[:axis], Axis(axis, start, 1, edge), *frame[axis + 1 :]), shape, 2)


def _extends(node: Node, axis: int, edge: Edge) -> bool:
    """True if what lies beyond the faces of a read is the same as beyond those of its array."""
    frame, source = node.value, node.args[0]
    if node.mapped or source.kind is not STORED or source.shape[axis] != node.shape[axis]:
        return False
    if edge.constants and any(each.edge and each.edge.constants for each in frame[axis:]):
        return False  # Where two constants meet, the later axis wins.
    own = frame[axis]
    return bool(own == Axis(axis) or (own.edge == edge and edge.rule is Rule.PERIODIC))


def shift(node: Node, axis: int, by: int, edge: Edge) -> Node:
    """Each position gets the cell that is `by` further on."""
    return beyond(node, axis, by, node.shape[axis], edge)


def block_length(node: Node, axis: int) -> int:
    """So long a part of `axis` leaves room for a window whose tiles span it."""
    across = [extent for k, extent in enumerate(node.shape) if k != axis]
    if across:  # The window moves along the first of them.
        across[0] = min(across[0], 16)
    room = node.runtime.device_memory // (8 * node.dtype.itemsize)
    return max(room // max(math.prod(across), 1), 1)


def flip(node: Node, axis: int) -> Node:
    """It is what lies beyond a symmetric face."""
    shape, runtime, same = node.shape, node.runtime, SAME[len(node.shape)]
    extent, length = shape[axis], block_length(node, axis)
    if extent <= length:
        if 8 * math.prod(shape) * node.dtype.itemsize > runtime.device_memory and node.is_stencil:
            store(node)  # A window cannot span two axes.
        return shift(node, axis, extent, Edge(Rule.SYMMETRIC)) if extent > 1 else node

    def starting(first: int) -> Frame:
        return (*same[:axis], Axis(axis, first), *same[axis + 1 :])

    store(node)
    blocks = []
    for first in range(0, extent, length):
        count = min(length, extent - first)
        part = (*shape[:axis], count, *shape[axis + 1 :])
        block = read(node, starting(first), part)
        store(block)
        store(block := flip(block, axis))
        blocks.append((starting(extent - first - count), part, block))
    result = filled(scalar(node.dtype.type(0), runtime), shape)
    for place, part, block in blocks:
        result = assign(result, place, part, block, same)
    return result


def assign(target: Node, place: Frame, counts: Shape, value: Node, frame: Frame) -> Node:
    """`target` with new cells. `place` takes the positions up to `counts` to its cells, and `frame`
    takes them to those of `value`, unless that is a scalar.
    """
    shape, axes = target.shape, len(counts)
    if 0 in counts:
        return target
    if counts == shape:
        return _replacing(
            target, read(value, frame, shape) if value.shape else filled(value, shape)
        )
    if only_shifts(place, axes):
        lo = tuple(axis.start for axis in place)
        box = lo, tuple(first + count for first, count in zip(lo, counts, strict=True))
        # As an expression of all cells, a step can be fused, also with its boundary conditions.
        if not value.shape and target.kind is not STORED:
            return choose(inside(box, shape, target.runtime), value, target)
        if (
            value.shape
            and frame == SAME[axes]
            and not value.mapped
            and 2 * math.prod(counts) > math.prod(shape)
            and max(n - count for n, count in zip(shape, counts, strict=True)) <= MOST_REACH
        ):
            return _assign_inside(target, box, value)
    old = store(target)
    if value.is_stencil and not keeps_axes(frame, axes):
        store(value)
    return Node.of(overwrite(old, place, counts, value, frame))


def _assign_inside(target: Node, box: Box, value: Node) -> Node:
    def border_of(node: Node) -> int:
        return node.border[1] if node.border and node.border[0] == box else node.serial

    border = border_of(target)
    # Two buffers that take turns often have one border, and the step then needs only one of them.
    first = value
    while first.kind is not STORED and (arrays := [a for a in first.args if a.shape]):
        first = max(arrays, key=lambda arg: arg.weight)
    outer = first if border_of(first) == border else target
    frame = tuple(Axis(axis, -start) for axis, start in enumerate(box[0]))
    placed = _reading(value, frame, target.shape, 2)
    result = choose(inside(box, target.shape, target.runtime), placed, outer)
    result.border = box, border
    return _replacing(target, result)


def _replacing(old: Node, new: Node) -> Node:
    new.heir_of = old.value.serial if old.kind is STORED else old.heir_of
    return new
