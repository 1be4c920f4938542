"""Checkpoints, in the format of Spillway's other programs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ._array import Array
from ._cells import Cells, checked_type, type_code
from ._creation import array_in
from ._errors import FileError
from ._launches import store
from ._nodes import Node
from ._runtime import runtime
from ._stores import record_dry_writing


class Checkpoint(NamedTuple):
    step: int
    arrays: dict[str, Array]
    state: Any


class Checkpoints:
    """The newest two checkpoints of one run, in a folder that all ranks see. `description` says
    what the run computes, and a checkpoint with another is refused.
    """

    def __init__(self, folder: str | os.PathLike[str], description: str = "") -> None:
        self._runtime = home = runtime()
        self._path = Path(folder).absolute()
        self._folder = None if home._dry else home._bridge.checkpoints(self._path, description)

    def write(self, step: int, arrays: Mapping[str, Any], state: Any = None) -> Path:
        """Returns once the file is complete. `state` is anything that JSON can hold."""
        home, text = self._runtime, json.dumps(state, default=_plain)
        stored = {name: store(array_in(home, a)._node) for name, a in arrays.items()}
        named = [(name, type_code(each.dtype), each.claim) for name, each in stored.items()]
        if self._folder is None:
            savings = [record_dry_writing(each) for each in stored.values()]
            home.wait()
            for saving in savings:
                home._bridge.finish(saving)
            return self._path
        home._before_running(keep=True)
        return home._bridge.write_checkpoint(self._folder, step, named, text)

    def resume(self) -> Checkpoint | None:
        """The newest that is whole, on any number of ranks. None if there is none."""
        home = self._runtime
        if self._folder is None or (found := home._bridge.resume(self._folder)) is None:
            return None
        arrays = {}
        for name, (kind, shape) in found.arrays.items():
            if kind.startswith("void"):
                raise FileError(f'the checkpoint holds "{name}" as records, and not as numbers')
            dtype = checked_type(kind)
            claim = home._bridge.restore(found, name, type_code(dtype), len(shape))
            arrays[name] = Array(Node.of(Cells(home, dtype, tuple(shape), claim)))
        try:
            state = json.loads(found.state)
        except ValueError:  # A program in C++ may keep any bytes.
            state = found.state
        return Checkpoint(found.step, arrays, state)


def _plain(value: object) -> object:
    if not isinstance(value, np.generic) or value.dtype.kind not in "biuf":
        raise TypeError(f"a checkpoint's state cannot hold {type(value).__name__}, as JSON cannot")
    return value.item()
