"""Copies a function that runs later, with the values that its outer variables have now."""

from __future__ import annotations

import dis
import functools
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any


class _NotCopiedError(Exception):
    pass


def as_it_is_now(f: Callable[[Any], Any], module: dict[str, Any]) -> Callable[[Any], Any] | None:
    """The functions of `module` and of the main script that `f` calls are copied too. None if one
    of them assigns to an outer variable, or has one without a value.
    """
    copies: dict[FunctionType, FunctionType] = {}

    def copied(value: Any, *, first: bool = False) -> Any:
        if type(value) is functools.partial:
            keywords = {name: copied(each) for name, each in value.keywords.items()}
            return functools.partial(copied(value.func), *map(copied, value.args), **keywords)
        if not isinstance(value, FunctionType):
            return value
        outer = value.__globals__
        if not (first or outer is module or outer.get("__name__") == "__main__"):
            return value
        if value not in copies:
            names, cells = _names_read(value.__code__), value.__closure__ or ()
            scope = {name: each for name, each in outer.items() if name.startswith("__")}
            closure = tuple(CellType() for _ in cells)
            copy = copies[value] = FunctionType(
                value.__code__, scope, value.__name__, None, closure
            )
            copy.__kwdefaults__, copy.__dict__ = value.__kwdefaults__, value.__dict__
            copy.__defaults__ = tuple(map(copied, value.__defaults__ or ()))
            scope.update((name, copied(outer[name])) for name in names & outer.keys())
            for own, cell in zip(closure, cells, strict=True):
                if cell == CellType():
                    raise _NotCopiedError
                own.cell_contents = copied(cell.cell_contents)
        return copies[value]

    try:
        result: Callable[[Any], Any] = copied(f, first=True)
    except _NotCopiedError:
        return None
    return result


def _names_read(function: CodeType) -> set[str]:
    codes = [function]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, CodeType))
    for step in (each for code in codes for each in dis.get_instructions(code)):
        outer = step.opname == "STORE_DEREF" and step.argval in function.co_freevars
        if outer or step.opname == "STORE_GLOBAL":
            raise _NotCopiedError
    return {name for code in codes for name in code.co_names}
