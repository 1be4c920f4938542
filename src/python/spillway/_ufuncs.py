"""NumPy's element-wise functions as C++, with NumPy's own choice of types."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _expressions as expressions
from ._cells import C_TYPES, DType, checked_type
from ._errors import unsupported
from ._nodes import Node
from ._runtime import Runtime

# A node, or a number of Python's, whose type is weak, or of NumPy's.
Input = Node | int | float | complex | np.generic


def _calls(namespace: str, arity: int, names: str) -> dict[str, str]:
    arguments = ", ".join(f"{{{k}}}" for k in range(arity))
    return {name: f"{namespace}::{name.replace('arc', 'a')}({arguments})" for name in names.split()}


ELEMENTARY = (
    "sqrt exp log log10 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
)
TRUTH = "np::cast<bool>({0})", "np::cast<bool>({1})"
ANY_KIND = {
    **_calls("np", 2, "add subtract multiply divide power equal"),
    **_calls("np", 1, "negative absolute isnan isinf isfinite"),
    "positive": "{0}",
    "square": "np::multiply({0}, {0})",
    "float_power": "np::power({0}, {1})",
    "not_equal": "!np::equal({0}, {1})",
    "logical_not": f"!{TRUTH[0]}",
    "logical_and": " && ".join(TRUTH),
    "logical_or": " || ".join(TRUTH),
    "logical_xor": " != ".join(TRUTH),
}
ORDERED = ANY_KIND | {
    **_calls("np", 2, "less less_equal maximum minimum floor_divide remainder fmod"),
    "sign": "np::sign({0})",
    "conjugate": "{0}",
    "greater": "np::less({1}, {0})",
    "greater_equal": "np::less_equal({1}, {0})",
    "fmax": "np::isnan({1}) || {0} > {1} ? {0} : {1}",
    "fmin": "np::isnan({1}) || {0} < {1} ? {0} : {1}",
}
WHOLE = ORDERED | {
    **_calls("np", 2, "left_shift right_shift"),
    **dict.fromkeys(["floor", "ceil", "trunc"], "{0}"),
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "invert": "~{0}",
}
TO_RADIANS = "{0} * (TYPE(3.14159265358979323846) / 180)"
TO_DEGREES = "{0} * (180 / TYPE(3.14159265358979323846))"
CODE = {
    "b": WHOLE | {"invert": "!{0}", "absolute": "{0}"},
    "i": WHOLE,
    "u": WHOLE,
    "f": ORDERED
    | {
        **_calls("", 1, ELEMENTARY + " exp2 expm1 log2 log1p cbrt floor ceil trunc rint fabs"),
        **_calls("", 2, "arctan2 hypot copysign nextafter"),
        **dict.fromkeys(["deg2rad", "radians"], TO_RADIANS),
        **dict.fromkeys(["rad2deg", "degrees"], TO_DEGREES),
        "signbit": "::signbit({0})",
        "logaddexp": "np::logaddexp({0}, {1})",
        "reciprocal": "1 / {0}",
        "heaviside": "{0} == 0 ? {1} : np::isnan({0}) ? {0} : TYPE({0} > 0)",
    },
    "c": ANY_KIND
    | {
        **{
            name: f"np::own<TYPE>({call.format('np::standard({0})')})"
            for name, call in _calls("std", 1, ELEMENTARY).items()
        },
        **_calls("np", 1, "tan tanh arcsin arcsinh arccos arccosh"),
        "conjugate": "{{{0}.re, -{0}.im}}",
        "reciprocal": "np::divide(TYPE{{1, 0}}, {0})",
        "rint": "{{::rint({0}.re), ::rint({0}.im)}}",
    },
}
COSTLY = {*ELEMENTARY.split(), "power", "arctan2", "hypot"}
COMPARISONS: dict[np.ufunc, Any] = {
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
}
EXACT_POWERS: dict[object, np.ufunc] = {
    2: np.square,
    0.5: np.sqrt,
    -1: np.reciprocal,
    1: np.positive,
}


@functools.cache
def _loop(
    ufunc: np.ufunc, given: tuple[Any, ...], dtype: DType | None, casting: Any
) -> tuple[str, tuple[DType, ...], DType, int]:
    name = ufunc.__name__
    what = f"np.{name}" if getattr(np, name, None) is ufunc else f"the ufunc {name}"
    if what.startswith("the") or not any(name in codes for codes in CODE.values()):
        raise unsupported(what)
    signature = (None,) * ufunc.nin + (dtype,)
    *inputs, output = ufunc.resolve_dtypes((*given, None), signature=signature, casting=casting)
    for each in (*inputs, output):
        checked_type(each, f"{what} with numbers")
    if (code := CODE[inputs[0].kind].get(name)) is None:
        raise unsupported(f"{what} of {inputs[0]}", "Convert the array, or take its real part.")
    return code.replace("TYPE", C_TYPES[output]), tuple(inputs), output, 10 * (name in COSTLY)


def type_of(value: Input) -> Any:
    return getattr(value, "dtype", type(value))


def as_node(value: Input, dtype: DType, runtime: Runtime) -> Node:
    if isinstance(value, Node):
        return expressions.cast(value, dtype)
    number = value.astype(dtype) if isinstance(value, np.generic) else dtype.type(value)
    return expressions.scalar(number, runtime)


def apply(
    ufunc: np.ufunc,
    inputs: Sequence[Input],
    runtime: Runtime,
    dtype: DType | None = None,
    casting: str = "same_kind",
) -> Node:
    given = tuple([type_of(each) for each in inputs])
    code, types, output, weight = _loop(ufunc, given, dtype, casting)
    if ufunc in COMPARISONS and (known := _known_comparison(ufunc, inputs, types)) is not None:
        return known
    if ufunc is np.power and output.kind in "fc" and inputs[1] in EXACT_POWERS:
        return apply(EXACT_POWERS[inputs[1]], [as_node(inputs[0], output, runtime)], runtime)
    args = [
        value if type(value) is Node and value.dtype is each else as_node(value, each, runtime)
        for value, each in zip(inputs, types, strict=True)
    ]
    node = expressions.operation(code, output, args)
    node.weight += weight
    return node


def _known_comparison(
    ufunc: np.ufunc, inputs: Sequence[Input], types: Sequence[DType]
) -> Node | None:
    """NumPy compares integers with any int of Python's, also one that their type cannot hold."""
    for k, (value, dtype) in enumerate(zip(inputs, types, strict=True)):
        other = inputs[1 - k]
        if type(value) is int and dtype.kind in "iu" and isinstance(other, Node):
            limits = np.iinfo(dtype)
            if not limits.min <= value <= limits.max:
                truth = COMPARISONS[ufunc](*((value, 0) if k == 0 else (0, value)))
                answer = expressions.scalar(np.bool_(truth), other.runtime)
                return expressions.filled(answer, other.shape)
    return None
