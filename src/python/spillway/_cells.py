"""An array of the runtime's, whose cells never change."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._errors import unsupported
from ._native import Claim
from ._runtime import Runtime

DType = np.dtype[Any]
Shape = tuple[int, ...]
Make = Callable[[list[Claim]], Claim]

C_TYPES = {
    np.dtype(name): spelling
    for name, spelling in {
        "bool": "bool",
        "float32": "float",
        "float64": "double",
        "complex64": "Complex<float>",
        "complex128": "Complex<double>",
        **{f"{u}int{n}": f"std::{u}int{n}_t" for u in ("", "u") for n in (8, 16, 32)},
        # NVRTC's std::int64_t is long long, but kernels are named with the host's types.
        "int64": "long",
        "uint64": "ulong",
    }.items()
}
MOST_AXES = 3
MOST_LAUNCHES_TO_REPEAT = 16

serials = itertools.count()


def checked_type(given: Any, what: str = "arrays") -> DType:
    dtype: DType = np.dtype(given).newbyteorder("=")
    if dtype not in C_TYPES:
        raise unsupported(
            f"{what} of {dtype}", "Convert to another type first, as with astype(np.float32)."
        )
    return dtype


def checked_shape(shape: Sequence[int]) -> Shape:
    if not 1 <= len(shape) <= MOST_AXES:
        raise unsupported(
            f"arrays with {len(shape)} axes",
            "An array has 1 to 3. Loop over the leading ones, or use a NumPy scalar for none.",
        )
    if min(shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    return tuple(map(int, shape))


def type_code(dtype: DType) -> tuple[str, int]:
    return dtype.kind, dtype.itemsize


class Recipe(NamedTuple):
    """How to record an array again. It holds no cells but those of files and small arrays."""

    make: Make
    inputs: tuple[Recipe, ...] = ()
    launches: int = 0

    def follow(self, made: dict[int, Claim]) -> Claim:
        if id(self) not in made:
            made[id(self)] = self.make([each.follow(made) for each in self.inputs])
        return made[id(self)]


class Cells:
    """Python cannot hand over its last reference, as C++ does, so a variable would keep every
    result. A large one that is a few launches away from files is therefore let go before it is
    computed, and recorded again if it is wanted after all. From then on it is kept.
    """

    __slots__ = (
        "__weakref__",
        "_claim",
        "_recipe",
        "before",
        "dtype",
        "family",
        "runtime",
        "serial",
        "shape",
    )

    def __init__(
        self, runtime: Runtime, dtype: DType, shape: Shape, claim: Claim, *, in_file: bool = False
    ) -> None:
        self.runtime = runtime
        self.dtype = dtype
        self.shape = shape
        self.family = claim.family
        self.serial = next(serials)
        # For the result of a stencil: the serial of what it has read, and its formula's hash.
        self.before: tuple[int, int] | None = None
        self._claim: Claim | None = claim
        cheap = in_file or self._part_of_budget() < 1 / 64
        self._recipe = Recipe(lambda _: claim) if cheap else None

    @staticmethod
    def derive(
        runtime: Runtime, dtype: DType, shape: Shape, inputs: Sequence[Cells], make: Make
    ) -> Cells:
        """Records `make`, which must refer to no arrays but those that it is given."""
        cells = Cells(runtime, dtype, shape, make([each.claim for each in inputs]))
        recipes = tuple(each._recipe for each in inputs if each._recipe is not None)
        launches = 1 + sum(each.launches for each in recipes)
        if (
            not cells._recipe
            and len(recipes) == len(inputs)
            and launches <= MOST_LAUNCHES_TO_REPEAT
        ):
            cells._recipe = Recipe(make, recipes, launches)
            runtime._fresh.append(weakref.ref(cells))
        return cells

    @property
    def claim(self) -> Claim:
        if self._claim is None:
            assert self._recipe is not None
            self._claim, self._recipe = self._recipe.follow({}), None
            self.family = self._claim.family
        return self._claim

    def keep(self) -> None:
        if self._recipe is not None and self._recipe.launches > 0:
            self._recipe = None

    def let_go(self) -> None:
        if self._recipe is not None and self._part_of_budget() > 1 / 2:
            self._claim = None
        else:
            self.keep()

    def _part_of_budget(self) -> float:
        budget = self.runtime.device_memory * self.runtime._planned_ranks
        return math.prod(self.shape) * self.dtype.itemsize / budget
