"""Records the launches that store, overwrite, reduce or scan an expression."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._cells import C_TYPES, Cells, DType, Shape
from ._formula import Formula, Launch, Outline, pack
from ._native import Claim
from ._nodes import (
    FIXED,
    OPERATION,
    SAME,
    SCALAR,
    STORED,
    VIEWED,
    Axis,
    Box,
    Frame,
    Node,
    only_shifts,
)
from ._operands import UPDATE, WRITE, Operand
from ._runtime import Runtime

MOST_PLANS = 1024


def whole(shape: Shape) -> Box:
    return (0,) * len(shape), shape


def blank(runtime: Runtime, dtype: DType, shape: Shape) -> Cells:
    bridge = runtime._bridge
    return Cells.derive(
        runtime, dtype, shape, [], lambda _: bridge.blank(shape, dtype.itemsize, None)
    )


def store(node: Node) -> Cells:
    """Records a launch for the node, unless it has had one."""
    if node.kind is not STORED:
        first = node.args[0] if node.args else node
        zeros = node.value == "{0}" and first.kind is SCALAR and not any(first.value.tobytes())
        empty = zeros or 0 in node.shape
        node.become(blank(node.runtime, node.dtype, node.shape) if empty else _map(node))
    cells: Cells = node.value
    return cells


def _formula(node: Node) -> Formula:
    return Formula(node, SAME[len(node.shape)], whole(node.shape), _rearrange)


class Step(NamedTuple):
    """How to record a formula's result, on any arrays and numbers that are like its own."""

    launch: Launch
    updates: bool  # It works in a copy of its first input. The runtime spares that if it can.
    sibling: int | None = None  # Or else the result joins the family of this input.

    def record(self, like: Node | Cells, inputs: list[Cells], scalars: bytes) -> Cells:
        bridge, shape, size = like.runtime._bridge, like.shape, like.dtype.itemsize
        launch, updates, sibling = self

        def make(claims: list[Claim]) -> Claim:
            if updates:
                result, claims = bridge.transpose(claims[0], []), claims[1:]
            else:
                result = bridge.blank(shape, size, None if sibling is None else claims[sibling])
            launch([result, *claims], scalars)
            return result

        return Cells.derive(like.runtime, like.dtype, shape, inputs, make)


class Plan(NamedTuple):
    """A step, and where its arguments are in the outline of an expression."""

    step: Step
    inputs: list[int]
    scalars: list[int | bytes]
    state: int | None  # The array that the next step's stencil would replace.
    formula: int  # A hash.


def _map(node: Node) -> Cells:
    """The steps of a loop have one outline, so only the first is turned into source."""
    outline, plans = Outline(node), node.runtime._plans
    arrays, known = outline.arrays, len(outline.arrays)
    if (plan := plans.get(outline.key)) is None:
        plan = _plan(node, outline)
        if len(plans) >= MOST_PLANS:
            plans.clear()
        if len(arrays) == known:
            plans[outline.key] = plan
    scalars = pack(outline.scalars[at] if type(at) is int else at for at in plan.scalars)
    cells = plan.step.record(node, [arrays[at] for at in plan.inputs], scalars)
    if plan.state is not None:
        cells.before = arrays[plan.state].serial, plan.formula
    return cells


def _plan(node: Node, outline: Outline) -> Plan:
    """Adds to the outline's arrays those that had to be rearranged."""
    formula = _formula(node)
    like = formula.align(node.shape)
    operands, digest, heir_of = formula.operands, hash(tuple(formula.lines)), node.heir_of
    state = max(
        (each for each in operands if each.is_stencil and not each.mapped),
        key=lambda each: each.cells.serial,
        default=None,
    )
    if state is not None:
        operands.sort(key=lambda each: each is not state)  # Steps are fused on the first stencil.
        # A step that repeats and reads the level before last is a wave's, which replaces that.
        if (before := state.cells.before) and before[1] == digest:
            heir_of = before[0]
    old = [each for each in operands if each.cells.serial == heir_of]
    kind = "map" if state is None else "stencil"
    if (
        len(old) == 1
        and not (old[0].mapped or old[0].is_stencil)
        and (old[0].dtype, old[0].cells.shape) == (node.dtype, node.shape)
    ):
        step, inputs = _updating(formula, old[0], kind)
    else:
        step, inputs = _writing(formula, node, like, kind, "cells()", f"a0 = {formula.result};")
    outline.arrays += (each for each in inputs if each not in outline.arrays)
    return Plan(
        step,
        [outline.arrays.index(each) for each in inputs],
        [outline.scalars.index(s) if isinstance(s, Node) else s for s in formula.scalars],
        None if state is None else outline.arrays.index(state.cells),
        digest,
    )


def _writing(
    formula: Formula, node: Node, like: Cells | None, kind: str, method: str, ending: str
) -> tuple[Step, list[Cells]]:
    inputs = formula.inputs
    formula.operands.insert(0, Operand(node.dtype, SAME[len(node.shape)], WRITE))
    launch = formula.compile(kind, method, ending, state=kind == "scan")
    return Step(launch, False, None if like is None else inputs.index(like)), inputs


def _updating(formula: Formula, target: Operand, kind: str) -> tuple[Step, list[Cells]]:
    target.mode = UPDATE if target.reads else WRITE
    formula.operands = [target, *(each for each in formula.operands if each is not target)]
    return Step(formula.compile(kind, "cells()", f"a0 = {formula.result};"), True), formula.inputs


def overwrite(old: Cells, place: Frame, counts: Shape, value: Node, frame: Frame) -> Cells:
    """`old` with new cells at the positions up to `counts`. `place` takes those to its cells, and
    `frame` to the cells of `value`.
    """
    box, at = whole(counts), frame
    if plain := only_shifts(place, len(counts)):
        lo = tuple(axis.start for axis in place)
        box = lo, tuple(first + count for first, count in zip(lo, counts, strict=True))
        at = tuple(a if a.follows == FIXED else a._replace(start=-lo[a.follows]) for a in frame)
        place = SAME[len(counts)]
    formula = Formula(value, at, box, _rearrange)
    own = [each for each in formula.operands if each.cells is old]
    if own and (len(own) > 1 or any(each != place for each in own[0].reads.values())):
        # It reads other cells of the array, which would take a copy of them all.
        apart = Node(OPERATION, "{0}", value.dtype, value.shape, value.runtime, [value])
        store(apart)
        formula, own = Formula(apart, at, box, _rearrange), []
    if plain:
        formula.align(old.shape, old)
    else:
        for operand in formula.operands:
            operand.use_mapping()
    target = own[0] if own else Operand(old.dtype, place, WRITE)
    target.cells = old
    if not plain:
        target.use_mapping()
    step, inputs = _updating(formula, target, "assign")
    return step.record(old, inputs, pack(formula.scalars))


def _rearrange(cells: Cells, frame: Frame, box: Box) -> tuple[Cells, Frame]:
    """The cells that `frame` reads, without fixed axes and in the order of the launch's."""
    lo, hi = box
    runtime, dtype = cells.runtime, cells.dtype
    order = [axis.follows for axis in frame if axis.follows != FIXED]
    shape = tuple(hi[follows] - lo[follows] for follows in order)
    part = tuple(
        a
        if a.follows == FIXED
        else Axis(order.index(a.follows), a.start + a.step * lo[a.follows], a.step)
        for a in frame
    )
    if not order:
        return _part(cells, (Axis(0, frame[0].start), *frame[1:]), (1,)), (Axis(FIXED),)
    if (part, shape) != (SAME[len(cells.shape)], cells.shape):
        cells = _part(cells, part, shape)
    if order != sorted(order):
        bridge, turn = runtime._bridge, [order.index(each) for each in sorted(order)]
        shape = tuple(shape[axis] for axis in turn)
        cells = Cells.derive(runtime, dtype, shape, [cells], lambda a: bridge.transpose(a[0], turn))
    return cells, tuple(Axis(follows, -lo[follows]) for follows in sorted(order))


def _part(cells: Cells, frame: Frame, shape: Shape) -> Cells:
    return store(Node(VIEWED, frame, cells.dtype, shape, cells.runtime, [Node.of(cells)]))


def _reading(node: Node) -> Formula:
    formula = _formula(node)
    if not formula.operands:  # A launch needs an array to take its partition from.
        store(node)
        formula = _formula(node)
    formula.align_to_an_operand()
    return formula


def reduce(node: Node, reducer: str, result: DType) -> Callable[[], np.generic]:
    """Records a reduction of all cells. What it returns waits for the result."""
    formula = _reading(node)
    launch = formula.compile(
        "reduce", f"reduce<{reducer}>()", f"return {formula.result};", result=C_TYPES[node.dtype]
    )
    wait = _awaited(formula, launch, result)
    return lambda: wait()[0]


def count(node: Node, edges: np.ndarray[Any, Any]) -> Callable[[], np.ndarray[Any, Any]]:
    formula = _reading(node)
    ending = f"return np::bin_of({formula.result}, table);"
    launch = formula.compile("histogram", "count()", ending, result="std::int64_t", table=edges)
    return _awaited(formula, launch, np.dtype(np.int64))


def _awaited(formula: Formula, launch: Launch, dtype: DType) -> Callable[[], np.ndarray[Any, Any]]:
    runtime = formula.runtime
    pending = launch([each.claim for each in formula.inputs], pack(formula.scalars))

    def wait() -> np.ndarray[Any, Any]:
        runtime._before_running()
        result = np.frombuffer(runtime._bridge.result(pending), dtype)
        return np.zeros_like(result) if runtime._dry else result.copy()

    return wait


def reduce_over(node: Node, reducer: str, result: DType, axes: tuple[int, ...]) -> Cells:
    formula = _reading(node)
    launch = formula.compile(
        "reduce",
        f"reduce_over<{reducer}, {sum(1 << axis for axis in axes)}>()",
        f"return {formula.result};",
        result=C_TYPES[node.dtype],
    )
    shape = tuple(extent for axis, extent in enumerate(node.shape) if axis not in axes)
    scalars = pack(formula.scalars)
    return Cells.derive(node.runtime, result, shape, formula.inputs, lambda a: launch(a, scalars))


def scan(node: Node, axis: int, function: str) -> Cells:
    """The running result of `function` along `axis`."""
    formula = _formula(node)
    like = formula.align(node.shape)
    if any(each.is_stencil or each.mapped for each in formula.operands):
        store(node)
        formula = _formula(node)
        like = formula.align(node.shape)
    value = formula.result
    step, inputs = _writing(
        formula,
        node,
        like,
        "scan",
        f"sweep<{axis}>(Running<{C_TYPES[node.dtype]}>{{}})",
        f"a0 = state.begun ? np::{function}(state.value, {value}) : {value}; state = {{a0, true}};",
    )
    return step.record(node, inputs, pack(formula.scalars))
