"""np.fft, on whole lines of each tile: by CuPy on a GPU, and by SciPy on the CPU."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ._array import Array
from ._dispatch import implements
from ._shapes import along, pad
from ._tiles import map_overlap


def _resized(a: Array, axis: int, count: int) -> Array:
    if count <= a.shape[axis]:
        result: Array = a[along(axis, slice(count))]
        return result
    return pad(a, {axis: (0, count - a.shape[axis])})


def _transform(
    name: str, a: Array, n: int | None = None, axis: int = -1, norm: str | None = None
) -> Array:
    axis = normalize_axis_index(axis, a.ndim)
    if n is None:
        n = 2 * (a.shape[axis] - 1) if name == "irfft" else a.shape[axis]
    if n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    if name == "rfft" and a.dtype.kind == "c":
        raise TypeError("np.fft.rfft takes real numbers")
    spectrum = np.result_type(a.dtype, 1j)
    real = np.finfo(spectrum).dtype
    on_gpu = a.runtime.device == "cuda"
    function = getattr(importlib.import_module("cupy.fft" if on_gpu else "scipy.fft"), name)
    options = {"axis": axis, "norm": norm} | (
        {} if on_gpu else {"workers": a.runtime._facts.threads}
    )
    half = along(axis, slice(n // 2 + 1))

    # A tile keeps its shape, so half a spectrum lies in the first half of a whole line.
    def on_lines(tile: Any) -> Any:
        lines = function(tile[half] if name == "irfft" else tile, n, **options)
        if name != "rfft":
            return lines
        result = np.zeros_like(tile, spectrum)
        result[half] = lines
        return result

    on_lines.__name__ = name
    given = _resized(a.astype(real if name == "rfft" else spectrum), axis, n)
    dtype = real if name == "irfft" else spectrum
    result = map_overlap(on_lines, given, 0, dtype=dtype, whole_axes=axis, pure=True)
    return result[half].copy() if name == "rfft" else result


def _transform_axes(
    name: str,
    usual: Sequence[int] | None,
    a: Array,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str | None = None,
) -> Array:
    if axes is None:
        axes = usual or range(-(a.ndim if s is None else len(s)), 0)
    sizes: Sequence[int | None] = (
        [None] * len(axes)
        if s is None
        else [a.shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True)]
    )
    others = "ifft" if name.startswith("i") else "fft"
    steps = [(others, n, axis) for n, axis in zip(sizes, axes, strict=True)]
    if steps:
        steps[-1] = name, sizes[-1], axes[-1]
    for each, n, axis in steps if name == "irfft" else reversed(steps):
        a = _transform(each, a, n, axis, norm)
    return a


for _name in ("fft", "ifft", "rfft", "irfft"):
    implements(getattr(np.fft, _name))(functools.partial(_transform, _name))
    implements(getattr(np.fft, _name + "2"))(functools.partial(_transform_axes, _name, (-2, -1)))
    implements(getattr(np.fft, _name + "n"))(functools.partial(_transform_axes, _name, None))
