"""Where NumPy's calls on an array arrive: its ufuncs, and the functions that are registered."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _array, _host, _ufuncs
from . import _expressions as expressions
from ._errors import unsupported
from ._nodes import Node
from ._runtime import Runtime

Function = TypeVar("Function", bound=Callable[..., Any])
FUNCTIONS: dict[Any, tuple[Callable[..., Any], inspect.Signature]] = {}
UFUNC_METHODS: dict[tuple[np.ufunc, str], Any] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.logical_and, "reduce"): np.all,
    (np.logical_or, "reduce"): np.any,
    (np.add, "accumulate"): np.cumsum,
    (np.multiply, "accumulate"): np.cumprod,
}


def implements(*functions: Any) -> Callable[[Function], Function]:
    def register(ours: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(functions, (ours, inspect.signature(ours))))
        return ours

    return register


def call_function(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if function not in FUNCTIONS:
        raise unsupported(f"{function.__module__}.{function.__name__}")
    ours, signature = FUNCTIONS[function]
    if kwargs.get("out", 0) is None:
        del kwargs["out"]
    try:
        return ours(*args, **kwargs)
    except TypeError:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            takes = ", ".join(signature.parameters)
            raise unsupported(
                f"this call of np.{function.__name__} ({error})", f"It takes only: {takes}."
            ) from None
        raise


def call_ufunc(
    runtime: Runtime, ufunc: np.ufunc, method: str, inputs: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    if method != "__call__":
        if (function := UFUNC_METHODS.get((ufunc, method))) is None:
            raise unsupported(f"np.{ufunc.__name__}.{method}")
        return call_function(function, inputs, {"axis": 0} | kwargs)
    if ufunc is np.divmod and not kwargs:
        return np.floor_divide(*inputs), np.remainder(*inputs)
    values = [as_input(each, runtime) for each in inputs]
    if ufunc is np.power:
        _check_exponent(values[0], values[1], kwargs.get("dtype"))
    if not kwargs:
        return _array.Array(_ufuncs.apply(ufunc, values, runtime))
    return _call_with_options(ufunc, values, runtime, **kwargs)


def as_input(value: Any, runtime: Runtime) -> _ufuncs.Input:
    if isinstance(value, _array.Array):
        return value._node
    if type(value) in (int, float, complex):
        return value
    array = on_host(value)
    if array.ndim > 0:
        return Node.of(_host.from_host(runtime, array, operand=True))
    if array.dtype.kind not in "biufc":
        raise unsupported(f"{value!r} as an operand", "Give a number or an array.")
    return array[()]  # type: ignore[return-value]


def on_host(value: Any, dtype: DTypeLike | None = None) -> _host.HostArray:
    """Refuses all that np.asarray would gather or strip."""

    def has_ours(item: Any) -> bool:
        nested = isinstance(item, list | tuple) and any(map(has_ours, item))
        return nested or isinstance(item, _array.Array)

    if isinstance(value, np.ma.MaskedArray):
        raise unsupported("masked arrays", "Use their filled() cells.")
    if hasattr(value, "shape") and not isinstance(value, np.ndarray | np.generic):
        raise unsupported(f"{type(value).__name__} as an operand", "Pass it to sw.asarray first.")
    if has_ours(value):
        raise unsupported("a list of its arrays as one array", "Use np.stack.")
    return np.asarray(value, dtype)


def _check_exponent(base: _ufuncs.Input, exponent: _ufuncs.Input, dtype: DTypeLike | None) -> None:
    types = _ufuncs.type_of(base), _ufuncs.type_of(exponent)
    result = np.power.resolve_dtypes((*types, None))[2] if dtype is None else np.dtype(dtype)
    if result.kind == "i" and np.dtype(types[1]).kind == "i":
        cells: Any = _array.Array(exponent) if isinstance(exponent, Node) else exponent
        if np.any(cells < 0):
            raise ValueError("Integers to negative integer powers are not allowed.")


def _call_with_options(
    ufunc: np.ufunc,
    values: list[_ufuncs.Input],
    runtime: Runtime,
    out: tuple[Any, ...] = (None,),
    where: Any = True,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    **others: Any,
) -> _array.Array:
    name, target = f"np.{ufunc.__name__}", out[0]
    if others or (where is not True and target is None):
        raise unsupported(f"{name} with {next(iter(others), 'where')}=", "Use np.where or astype.")
    if target is not None and not isinstance(target, _array.Array):
        raise unsupported(
            f"{name} into a NumPy array, as in `host += a`", "Bring it over with np.asarray(a)."
        )
    node = _ufuncs.apply(
        ufunc, values, runtime, None if dtype is None else np.dtype(dtype), casting
    )
    if target is None:
        return _array.Array(node)
    if not np.can_cast(node.dtype, target.dtype, casting):
        raise TypeError(
            f"cannot cast the result of {name} from {node.dtype} to {target.dtype} "
            f"by the rule {casting!r}"
        )
    if node.shape and np.broadcast_shapes(node.shape, target.shape) != target.shape:
        raise ValueError(f"an output of shape {target.shape} cannot hold {node.shape}")
    node = expressions.cast(node, target.dtype)
    if where is not True:
        mask = _ufuncs.as_node(as_input(where, runtime), expressions.BOOL, runtime)
        node = expressions.choose(mask, node, target._node)
    target._write(target._view, node)
    return target
