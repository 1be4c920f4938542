"""NumPy code on arrays that are larger than the GPUs.

Every rank runs the same program, and makes the same calls on the same arrays.
"""

from . import _arithmetic, _fft, _native, _reductions, _shapes, ndimage  # noqa: F401
from ._array import Array
from ._checkpoints import Checkpoint, Checkpoints
from ._creation import (
    arange,
    asarray,
    empty,
    empty_like,
    eye,
    from_dlpack,
    fromfunction,
    full,
    full_like,
    indices,
    linspace,
    meshgrid,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._errors import BudgetError, DeviceError, Error, FileError, UnsupportedError, UsageError
from ._files import Stack, load, save
from ._runtime import Forecast, Runtime, Statistics, runtime
from ._tiles import map_overlap

__version__ = _native.version
__all__ = [
    "Array",
    "BudgetError",
    "Checkpoint",
    "Checkpoints",
    "DeviceError",
    "Error",
    "FileError",
    "Forecast",
    "Runtime",
    "Stack",
    "Statistics",
    "UnsupportedError",
    "UsageError",
    "arange",
    "asarray",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "fromfunction",
    "full",
    "full_like",
    "indices",
    "linspace",
    "load",
    "map_overlap",
    "meshgrid",
    "ndimage",
    "ones",
    "ones_like",
    "runtime",
    "save",
    "zeros",
    "zeros_like",
]
