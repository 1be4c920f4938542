"""Gathers a kernel's reads of one array into an operand: a cell, a stencil, or either mapped."""

from __future__ import annotations

from ._cells import C_TYPES, Cells, DType, Shape
from ._native import Claim
from ._nodes import Edge, Frame, Rule, only_shifts

READ, WRITE, UPDATE = range(3)
MODES = ("Mode::read", "Mode::write", "Mode::update")

MOST_REACH = 32
MOST_STAGGER = 8
# Reads that are all further from the position than this get a mapping, whose corner is no part of
# the kernel. A loop over crops thus compiles once.
MOST_LEAN = 2
CLAMP = Edge(Rule.CLAMP)


def is_near(shape: Shape, other: Shape) -> bool:
    return len(shape) == len(other) and all(
        abs(a - b) <= MOST_STAGGER for a, b in zip(shape, other, strict=True)
    )


class Operand:
    """In its frames an axis has an edge only if it is read beyond a face, and each axis follows one
    of the launch's, or else one that the launch lacks.
    """

    cells: Cells

    def __init__(self, dtype: DType, frame: Frame, mode: int = READ) -> None:
        self.dtype = dtype
        self.frame = frame
        self.mode = mode
        self.outside = False  # It is read beyond a face, perhaps only for results to discard.
        self.low = [axis.start for axis in frame]
        self.high = self.low.copy()
        self.edges = [axis.edge for axis in frame]
        self.reads: dict[str, Frame] = {}
        self.corner = [0] * len(frame)
        self.mapped = False

    @staticmethod
    def reading(cells: Cells, frame: Frame, name: str, outside: bool) -> Operand:
        operand = Operand(cells.dtype, frame)
        operand.cells, operand.outside, operand.reads[name] = cells, outside, frame
        return operand

    def join(self, frame: Frame, name: str, outside: bool) -> bool:
        """Takes one more read of its array, if a stencil can reach that too."""
        for k, (axis, own) in enumerate(zip(frame, self.frame, strict=True)):
            if (
                not axis.follows == own.follows == k
                or axis.step != own.step
                or max(self.high[k], axis.start) - min(self.low[k], axis.start) > 2 * MOST_REACH
                or (axis.edge and self.edges[k] and axis.edge != self.edges[k])
            ):
                return False
        for k, axis in enumerate(frame):
            self.low[k] = min(self.low[k], axis.start)
            self.high[k] = max(self.high[k], axis.start)
            self.edges[k] = self.edges[k] or axis.edge
        self.reads[name] = frame
        self.outside |= outside
        return True

    def could_be_plain(self, shape: Shape) -> bool:
        """True if it needs no mapping in a launch on an array of its own family."""
        return (
            only_shifts(self.frame, len(shape))
            and is_near(self.cells.shape, shape)
            and max(self.low) <= MOST_LEAN
            and min(self.high) >= -MOST_LEAN
            and max(-min(self.low), *self.high) <= MOST_REACH
        )

    def use_mapping(self) -> None:
        self.mapped = True
        self.corner = [(low + high) // 2 for low, high in zip(self.low, self.high, strict=True)]

    @property
    def is_stencil(self) -> bool:
        return self.outside or not self.low == self.corner == self.high

    def values(self, argument: str) -> list[str]:
        """The statements that name what is read."""
        if not self.is_stencil:
            return [f"const auto {name} = {argument};" for name in self.reads]
        return [
            f"const auto {name} = {argument}({', '.join(map(str, self._offsets(frame)))});"
            for name, frame in self.reads.items()
        ]

    def declare(self, axes: int) -> tuple[str, Unbound]:
        """Its type in C++, and the same for the runtime."""
        value = C_TYPES[self.dtype]
        spelling = f"Cell<{value}, {MODES[self.mode]}>"
        stencil = mapping = None
        if self.is_stencil:
            edges = [edge or CLAMP for edge in self.edges]
            sides = [
                (max(corner - low, 0), max(high - corner, 0), int(edge.rule))
                for low, high, corner, edge in zip(
                    self.low, self.high, self.corner, edges, strict=True
                )
            ]
            corners = any(sum(map(bool, self._offsets(each))) > 1 for each in self.reads.values())
            constants = b""
            if any(edge.constants for edge in edges):
                blank = bytes(2 * self.dtype.itemsize)
                constants = b"".join(edge.constants or blank for edge in edges)
            stencil = sides, corners, constants
            reach = [f"{below}, {above}" for below, above, _ in sides] + ["0, 0"] * (3 - len(sides))
            shape = f"Reach<{corners:d}, {', '.join(reach)}>"
            spelling = f"Around<{value}, {len(sides)}, {shape}, {bool(constants):d}>"
        if self.mapped:
            mapping = [
                (axis.follows, corner, axis.step)
                for axis, corner in zip(self.frame, self.corner, strict=True)
            ]
            steps = ", ".join(str(axis.step) for axis in self.frame)
            followed = ", ".join(str(axis.follows) for axis in self.frame)
            spelling = (
                f"MappedOperand<{spelling}, {len(mapping)}, {axes}, Steps<{steps}>, "
                f"Steps<{followed}>>"
            )
        return spelling, (self.mode, stencil, mapping)

    def _offsets(self, frame: Frame) -> list[int]:
        return [axis.start - corner for axis, corner in zip(frame, self.corner, strict=True)]


Unbound = tuple[
    int,
    tuple[list[tuple[int, int, int]], bool, bytes] | None,
    list[tuple[int, int, int]] | None,
]


def bind(claims: list[Claim], accesses: list[Unbound]) -> list[tuple[object, ...]]:
    return [(claim, *access) for claim, access in zip(claims, accesses, strict=True)]
