"""The lazy array."""

from __future__ import annotations

import html
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from . import _dispatch, _host
from . import _expressions as expressions
from ._cells import MOST_AXES, DType, Shape, checked_shape, checked_type
from ._errors import UsageError, unsupported
from ._launches import store
from ._nodes import STORED, Node
from ._runtime import Runtime, describe_bytes
from ._views import View


class Owner:
    """What an array shares with its views. An assignment gives it a new node."""

    __slots__ = ("node", "whole")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.whole = View.of_all(node.shape)


def _method(function: Any) -> Callable[..., Any]:
    def method(self: Array, *args: Any, **kwargs: Any) -> Any:
        return _dispatch.call_function(function, (self, *args), kwargs)

    method.__doc__ = f"The same as np.{function.__name__}."
    return method


class Array(NDArrayOperatorsMixin):
    """An array of 1 to 3 axes, which may be larger than the GPUs and is computed when it is needed.

    It comes from `sw.load`, `sw.asarray`, `sw.zeros` and the like, and NumPy's functions take it.
    """

    __slots__ = ("_owner", "_part", "_view", "_writable")

    def __init__(
        self, node: Node | Owner, view: View | None = None, *, part: str = "", writable: bool = True
    ) -> None:
        if isinstance(node, Node):
            node = Owner(node)
        self._owner = node
        self._view = view or node.whole
        self._part = part  # "re" or "im", in a view of complex numbers.
        self._writable = writable

    @property
    def _node(self) -> Node:
        node = self._owner.node
        if self._view is not self._owner.whole:
            node = self._view.read(node)
        return (
            expressions.operation("{0}." + self._part, self.dtype, [node]) if self._part else node
        )

    def _viewed(self, view: View, *, writable: bool = True) -> Array:
        if not 1 <= len(view.shape) <= MOST_AXES:
            checked_shape(view.shape)
        return Array(self._owner, view, part=self._part, writable=self._writable and writable)

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def dtype(self) -> DType:
        dtype = self._owner.node.dtype
        return np.finfo(dtype).dtype if self._part else dtype

    @property
    def runtime(self) -> Runtime:
        return self._owner.node.runtime

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def real(self) -> Array:
        if self.dtype.kind != "c":
            return self
        return Array(self._owner, self._view, part="re", writable=self._writable)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        if self.dtype.kind != "c":
            zero = expressions.scalar(self.dtype.type(0), self.runtime)
            return Array(expressions.filled(zero, self.shape), writable=False)
        return Array(self._owner, self._view, part="im", writable=self._writable)

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag[...] = value

    def compute(self) -> Array:
        """Runs what the array needs and keeps its cells. Nothing else requires this call."""
        store(self._owner.node).claim  # noqa: B018 (It is recorded again if it was let go.)
        self.runtime.wait()
        return self

    def copy(self, order: str = "C") -> Array:
        """It takes no time and no memory until one of the two is assigned to."""
        return Array(self._node)

    def astype(
        self, dtype: DTypeLike, order: str = "K", casting: Any = "unsafe", *, copy: bool = True
    ) -> Array:
        wanted = checked_type(dtype)
        if not np.can_cast(self.dtype, wanted, casting):
            raise TypeError(f"cannot cast {self.dtype} to {wanted} by the rule {casting!r}")
        if wanted == self.dtype and not copy:
            return self
        return Array(_converted(self._node, wanted))

    def transpose(self, *axes: Any) -> Array:
        given = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if given is None else normalize_axis_tuple(given, self.ndim)
        if len(order) != self.ndim:
            raise ValueError("axes don't match array")
        return self._viewed(self._view.transpose(order))

    def reshape(self, *shape: Any) -> Array:
        result: Array = np.reshape(self, shape[0] if len(shape) == 1 else shape)  # type: ignore[assignment]
        return result

    def fill(self, value: Any) -> None:
        self[...] = value

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return np.asarray(self).item()

    sum, prod, min, max = map(_method, (np.sum, np.prod, np.min, np.max))
    mean, var, std, any, all = map(_method, (np.mean, np.var, np.std, np.any, np.all))
    argmin, argmax, cumsum, cumprod = map(_method, (np.argmin, np.argmax, np.cumsum, np.cumprod))
    clip, round, squeeze, swapaxes = map(_method, (np.clip, np.round, np.squeeze, np.swapaxes))

    def conj(self) -> Array:
        result: Array = np.conjugate(self) if self.dtype.kind == "c" else self  # type: ignore[assignment]
        return result

    conjugate = conj

    def __getattr__(self, name: str) -> NoReturn:
        hint = f": {unsupported(f'ndarray.{name}')}" if hasattr(np.ndarray, name) else ""
        raise AttributeError(f"a spillway.Array has no attribute {name!r}{hint}")

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        if self.ndim == 1:
            raise unsupported("a loop over single cells", "Loop over np.asarray(a).")
        return (self[k] for k in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError("the truth value of an array is ambiguous. Use a.any() or a.all().")
        return bool(self.item())

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise unsupported("pickling an array", "Use sw.save, or sw.Checkpoints.")

    def __getitem__(self, key: Any) -> Any:
        view = self._view.indexed(key)
        if view.shape:
            return self._viewed(view)
        if Ellipsis in (key if isinstance(key, tuple) else ()):
            raise unsupported("views with no axes", "Leave out the ellipsis to get the number.")
        node = self._owner.node
        if node.kind is not STORED and not node.is_stencil and _is_large(node):
            return np.asarray(self._viewed(view.indexed(None)))[0]
        cell = _host.one_cell(store(node), tuple(axis.start for axis in view.frame))
        return {"re": cell.real, "im": cell.imag}.get(self._part, cell)

    def __setitem__(self, key: Any, value: Any) -> None:
        if getattr(key, "dtype", None) == np.bool_ and key.ndim > 0:
            if np.ndim(value) > 0 or key.shape != self.shape:
                raise unsupported(
                    "assigning an array through a mask, or a mask of another shape",
                    "Use a[...] = np.where(mask, b, a).",
                )
            key, value = ..., np.where(key, _stored_number(value, self.dtype), self)
        view = self._view.indexed(key)
        if isinstance(value, Array):
            if (value._owner, value._view, value._part) == (self._owner, view, self._part):
                self._require_writable()
                return  # The last step of `a[key] += b`.
            node = value._node
        elif (cells := _dispatch.on_host(value, self.dtype)).ndim == 0:
            node = expressions.scalar(_stored_number(value, self.dtype), self.runtime)
        else:
            node = Node.of(_host.from_host(self.runtime, cells, operand=True))
        if node.shape and not view.shape:
            raise ValueError("setting an array element with a sequence")
        self._write(view, _converted(node, self.dtype))

    def _require_writable(self) -> None:
        if not self._writable:
            raise ValueError("assignment destination is read-only. Assign to a copy().")

    def _write(self, view: View, node: Node) -> None:
        self._require_writable()
        old = self._owner.node
        if node.runtime is not old.runtime:
            raise UsageError("an assignment has arrays of two runtimes")
        if self._part:
            view = view if view.shape else view.indexed(None)
            code = "{{{1}, {0}.im}}" if self._part == "re" else "{{{0}.re, {1}}}"
            node = expressions.operation(code, old.dtype, [view.read(old), node], view.shape)
        self._owner.node = view.write(old, node)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> _host.HostArray:
        """Every rank must call it, and each gets all the cells."""
        if copy is False:
            raise ValueError("a spillway.Array cannot become a NumPy array without a copy")
        _host.require_room(self.shape, self.dtype)
        result = np.zeros(self.shape, self.dtype)
        _host.to_memory(store(self._node), result)
        return result if dtype is None else result.astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, self.runtime._facts.gpu) if self.runtime.device == "cuda" else (1, 0)

    def __dlpack__(
        self, *, dl_device: tuple[int, int] | None = None, copy: bool | None = None, **how: Any
    ) -> Any:
        """A copy of all the cells, on the rank's device unless the host is asked for."""
        if copy is False:
            raise BufferError("a spillway.Array can be exported only as a copy")
        if (dl_device or self.__dlpack_device__())[0] == 1:
            return np.asarray(self).__dlpack__(**how)
        import cupy

        with cupy.cuda.Device(self.runtime._facts.gpu):
            result = cupy.empty(self.shape, self.dtype)
            _host.to_memory(store(self._node), result)
            return result.__dlpack__(**how)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return _dispatch.call_ufunc(self.runtime, ufunc, method, inputs, kwargs)

    def __array_function__(
        self, func: Any, types: object, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        return _dispatch.call_function(func, args, kwargs)

    def __pow__(self, other: Any) -> Any:
        if self.dtype.kind == "b" and type(other) is int:  # Here ** is not np.power.
            return np.power(self, other).astype((np.ones(1, bool) ** other).dtype)
        return super().__pow__(other)

    def _facts(self) -> dict[str, str]:
        runtime = self.runtime
        recorded = self._owner.node.kind is STORED
        return {
            "shape": str(self.shape),
            "dtype": str(self.dtype),
            "size": describe_bytes(self.nbytes),
            "state": "stored or recorded" if recorded else "an expression",
            "device": f"{runtime.ranks} x {runtime._facts.device_name}, "
            f"{describe_bytes(runtime.device_memory)} each",
        }

    def __repr__(self) -> str:
        """It shows no cells, so it runs nothing and one rank may print it."""
        facts = self._facts()
        return f"<spillway.Array {facts['shape']} {facts['dtype']}, {facts['size']}>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{name}</th><td style='text-align:left'>{html.escape(text)}</td></tr>"
            for name, text in self._facts().items()
        )
        return f"<table><caption>spillway.Array</caption>{rows}</table>"


def _is_large(node: Node) -> bool:
    return math.prod(node.shape) * node.dtype.itemsize > node.runtime.device_memory / 2


def _stored_number(value: Any, dtype: DType) -> np.generic:
    cell = np.empty((), dtype)
    cell[()] = value
    return cell[()]  # type: ignore[return-value]


def _converted(node: Node, dtype: DType) -> Node:
    if node.dtype.kind == "c" and dtype.kind not in "bc":
        text = "Casting complex values to real discards the imaginary part"
        warnings.warn(text, np.exceptions.ComplexWarning, stacklevel=3)
    return expressions.cast(node, dtype)
