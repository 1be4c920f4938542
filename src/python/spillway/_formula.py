"""Turns an expression into the source of one kernel, which both devices compile."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import _compiler
from ._cells import C_TYPES, MOST_AXES, Cells, DType, Shape
from ._native import Claim
from ._nodes import (
    FIXED,
    INSIDE,
    OPERATION,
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
)
from ._operands import READ, Operand, Unbound, bind, is_near
from ._runtime import Runtime

SOURCE = """\
#include "python/kernels/{header}.hpp"

namespace spillway::detail::jit {{
struct Kernel {{
{members}  SPILLWAY_HOST_DEVICE {result} {function}({parameters}) const {{
#ifndef SPILLWAY_LAUNCHER
    {body}
#endif
  }}
}};

#ifndef __CUDACC_RTC__
extern "C" [[gnu::visibility("default")]] void spillway_attach(Attachment& attachment) {{
  Launch<{axes}, Kernel, {operands}>(attachment).{method};
}}
#endif
}}
"""

# What fused_march.hpp asks of a step that has a mask.
MASKED = """\
  static constexpr bool knows_faces = true, ignores_edges = {ignores_edges:d};
  SPILLWAY_HOST_DEVICE void operator()(auto&&... all) const {{ away<0, 0, 0>(all...); }}
  template <int M0, int M1, int M2>
"""
MOST_FUSED_REACH = 2

Launch = Callable[[list[Claim], bytes], Any]
Rearrange = Callable[[Cells, Frame, Box], tuple[Cells, Frame]]


def pack(scalars: Iterable[Any]) -> bytes:
    """The members of a kernel, from nodes and bytes."""
    return b"".join([s if type(s) is bytes else s.value.tobytes().ljust(8, b"\0") for s in scalars])


class Outline:
    """An expression's arrays and numbers, and as `key` all else that its launch depends on."""

    def __init__(self, node: Node) -> None:
        self.arrays: list[Cells] = []
        self.scalars: list[Node] = []
        self._numbers: dict[int, int] = {}
        self._parts: list[object] = []
        self._visit(node)
        places: dict[int | None, int] = {cells.serial: k for k, cells in enumerate(self.arrays)}
        for cells in self.arrays:
            before, formula = cells.before or (None, None)
            self._parts.append((cells.shape, cells.family, places.get(before), formula))
        ages = [places[serial] for serial in sorted(cells.serial for cells in self.arrays)]
        self.key = (node.shape, places.get(node.heir_of), *ages, *self._parts)

    def _visit(self, node: Node) -> int:
        if (number := self._numbers.get(node.serial)) is not None:
            return number
        kind, value = node.kind, node.value
        if kind is SCALAR:
            self.scalars.append(node)
            value = None
        elif kind is STORED:
            if value not in self.arrays:
                self.arrays.append(value)
            value = ("array", self.arrays.index(value))
        elif kind is OPERATION:
            node.used = True
        self._parts.append((value, node.dtype, *map(self._visit, node.args)))
        return self._numbers.setdefault(node.serial, len(self._parts))


class Formula:
    """The value of `node` at the positions of `box`, which `frame` takes to its cells.

    `rearrange` stores what no mapping can read, in a form that one can.
    """

    def __init__(self, node: Node, frame: Frame, box: Box, rearrange: Rearrange) -> None:
        self.runtime: Runtime = node.runtime
        self.box = box
        self.operands: list[Operand] = []
        self.lines: list[str] = []
        self._rearrange = rearrange
        self._names: dict[tuple[int, Frame], str] = {}
        self._members: list[str] = []
        self.scalars: list[Node | bytes] = []
        self._has_position = self._has_mask = False
        self.result = self._emit(node, frame)

    @property
    def inputs(self) -> list[Cells]:
        return [each.cells for each in self.operands]

    def align(self, shape: Shape, like: Cells | None = None) -> Cells | None:
        """Gives a mapping to each operand that cannot share a family with an array of `shape`.
        Returns an array of that family, which is `like` if that is given.
        """
        for operand in self.operands:
            plain = operand.could_be_plain(shape)
            like = like or (operand.cells if plain else None)
            if not (plain and like and like.family == operand.cells.family):
                operand.use_mapping()
        return like

    def align_to_an_operand(self) -> None:
        """For a launch that writes nothing, whose positions must lie in its first plain array."""
        shape = self.box[1]
        covering = (
            each.cells
            for each in self.operands
            if is_near(each.cells.shape, shape) and min(np.subtract(each.cells.shape, shape)) >= 0
            if each.could_be_plain(each.cells.shape)
        )
        if (like := next(covering, None)) is None:
            for operand in self.operands:
                operand.use_mapping()
        else:
            self.align(like.shape, like)
            self.operands.sort(key=lambda each: each.mapped or each.cells is not like)

    def compile(
        self,
        kind: str,
        method: str,
        ending: str,
        *,
        result: str = "void",
        state: bool = False,
        table: np.ndarray[Any, Any] | None = None,
    ) -> Launch:
        """`ending` is the kernel's last statement, in which `a0` is the first operand. The launch
        takes the operands' arrays, and the packed scalars.
        """
        axes = len(self.box[1])
        parameters = ["auto& state"] if state else []
        types: list[str] = []
        accesses: list[Unbound] = []
        body: list[str] = []
        for k, operand in enumerate(self.operands):
            spelling, access = operand.declare(axes)
            types.append(spelling)
            accesses.append(access)
            parameters.append(f"{'const ' if operand.mode == READ else ''}auto& a{k}")
            body += operand.values(f"a{k}")
        if self._has_position:
            types.append(f"PositionOperand<{axes}>")
            parameters.append("const auto& at")
        if table is not None:
            types.append(f"TableOperand<{C_TYPES[table.dtype]}>")
            parameters.append("const auto& table")
        members, function = "".join(self._members), "operator()"
        if self._has_mask:
            edges = [each.edges for each in self.operands if each.is_stencil]
            hinted = kind == "stencil"
            if hinted:
                members += MASKED.format(ignores_edges=not any(map(any, edges)))
                function = "away"
            for k in range(axes):
                wraps = any(each[k] == Edge(Rule.PERIODIC) for each in edges)
                body.append(f"constexpr int away{k} = {f'M{k}' if hinted and not wraps else 0};")
        body += self.lines
        body.append(ending)
        fields = {
            "members": members,
            "body": "\n    ".join(body),
            "operands": ", ".join(types),
        }
        source = SOURCE.format(
            header="complex" if any("Complex" in text for text in fields.values()) else "prelude",
            result=result,
            function=function,
            parameters=", ".join(parameters),
            axes=axes,
            method=method,
            **fields,
        )
        kernel = _compiler.kernel(kind, source, self.runtime._facts.capability)
        bridge, box = self.runtime._bridge, self.box
        listed = b"" if table is None else table.tobytes()
        return lambda claims, scalars: bridge.launch(
            kernel.used(), kernel.name, *box, bind(claims, accesses), scalars, listed
        )

    def _emit(self, node: Node, frame: Frame) -> str:
        key = node.serial, frame if node.shape else ()
        if (name := self._names.get(key)) is not None:
            return name
        if node.kind is OPERATION:
            node.used = True
            names = []
            for arg in node.args:  # A comprehension would take a second frame of the stack.
                names.append(self._emit(arg, frame))
            name = f"v{len(self.lines)}"
            self.lines.append(f"const {C_TYPES[node.dtype]} {name} = {node.value.format(*names)};")
        elif node.kind is VIEWED:
            same = frame == SAME[len(frame)]
            name = self._emit(node.args[0], node.value if same else compose(node.value, frame))
        elif node.kind is STORED:
            name = self._read(node.value, frame)
        elif node.kind is SCALAR:
            name = self._scalar(node.dtype, node)
        elif node.kind is INSIDE:
            name = self._inside(node.value[0], node.value[1], frame)
        else:
            name = self._position(frame[node.value])
        self._names[key] = name
        return name

    def _scalar(self, dtype: DType, value: Node | bytes) -> str:
        name = f"s{len(self.scalars)}"
        self._members.append(f"  alignas(8) {C_TYPES[dtype]} {name};\n")
        self.scalars.append(value)
        return name

    def _index(self, value: int) -> str:
        return self._scalar(np.dtype(np.int64), np.int64(value).tobytes())

    def _position(self, axis: Axis) -> str:
        if axis.follows == FIXED:
            return self._index(axis.start)
        self._has_position = True
        if axis.start == 0 and axis.step == 1:
            return f"long(at[{axis.follows}])"
        start, step = self._index(axis.start), self._index(axis.step)
        return f"long({start} + {step} * at[{axis.follows}])"

    def _inside(self, box: Box, shape: Shape, frame: Frame) -> str:
        tests = []
        for k, (lo, hi, extent) in enumerate(zip(*box, shape, strict=True)):
            if hi - lo == extent:
                continue
            kind = np.dtype(np.uint32 if extent < 2**31 else np.uint64)
            first, count = (self._scalar(kind, np.uint64(n).tobytes()) for n in (lo, hi - lo))
            test = f"{C_TYPES[kind]}({self._position(frame[k])}) - {first} < {count}"
            # Most blocks of a fused kernel are away from the faces, and can skip the test.
            if frame[k] == Axis(k) and shape == self.box[1]:
                if (depth := max(lo, extent - hi)) <= MOST_FUSED_REACH:
                    test = f"away{k} >= {depth} || {test}"
                elif (depth := min(hi, extent - lo)) <= MOST_FUSED_REACH:
                    test = f"away{k} < {depth} && {test}"
            tests.append(f"({test})")
        self._has_mask = True
        return f"({' & '.join(tests)})"

    def _read(self, cells: Cells, frame: Frame) -> str:
        if cells.shape == (1,) and frame[0].follows == FIXED:
            followed: Frame | None = (Axis(MOST_AXES),)
        else:
            followed = self._followed(frame)
        if followed is None:
            return self._read(*self._rearrange(cells, frame, self.box))
        lo, hi = self.box
        outside = False
        axes = []
        for axis, extent in zip(followed, cells.shape, strict=True):
            follows, start, step, edge = axis
            if follows < len(hi) and (
                start + step * lo[follows] < 0 or start + step * (hi[follows] - 1) >= extent
            ):
                outside = True
            elif edge:
                axis = Axis(follows, start, step)
            axes.append(axis)
        name, frame = f"r{len(self._names)}", tuple(axes)
        for operand in self.operands:
            if (
                operand.cells is cells
                and len(frame) == len(hi)
                and operand.join(frame, name, outside)
            ):
                return name
        self.operands.append(Operand.reading(cells, frame, name, outside))
        return name

    def _followed(self, frame: Frame) -> Frame | None:
        """Lets each fixed axis follow one with a single position. None if there are too few, or if
        the axes are out of order, which a transpose serves better.
        """
        order = [axis.follows for axis in frame if axis.follows != FIXED]
        if order != sorted(order):
            return None
        if len(order) == len(frame):
            return frame
        lo, hi = self.box
        spare = list(range(len(hi), MOST_AXES))
        axes = list(frame)
        for k, axis in enumerate(frame):
            if axis.follows != FIXED:
                continue
            if len(frame) == len(hi) and k not in order and hi[k] - lo[k] == 1:
                axes[k] = Axis(k, axis.start - lo[k])
            elif len(order) == len(hi):
                axes[k] = Axis(spare.pop(0), axis.start)
            else:
                return None
        return tuple(axes)
