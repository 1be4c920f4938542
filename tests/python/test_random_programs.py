"""Random programs against NumPy. Under mpirun, every rank draws the same ones.

SPILLWAY_TEST_PROGRAMS is their number, and SPILLWAY_TEST_SEED picks others.
"""

import math
import operator
import os

import numpy as np
from harness import assert_same, numbers
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

import spillway as sw

TYPES = ["f8", "f8", "f4", "i4", "i8", "u1", "u2", "i1", "u8", "?"]
OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "ge", "eq", "and_", "xor"]
UNARY = [np.negative, np.abs, np.sqrt, np.square, np.sign, np.floor, np.isnan, np.logical_not]
SCALARS = [2, 3, 0, 0.5, -1.25, True, np.float32(0.1), np.int16(-7)]
MACHINES = [
    {},
    {"tile_planes": 1, "shuffle": 1},
    {"tile_planes": 3, "shuffle": 2, "fuse": "on"},
    {"tile_planes": 2, "stream_axis": 1},
]


def exact_sum(a, axis):
    if isinstance(a, sw.Array) or a.dtype.kind != "f":
        return a.sum(axis) + 0
    sums = np.apply_along_axis(
        lambda line: math.fsum(line) if np.isfinite(line).all() else line.sum(),
        axis,
        a.astype(np.float64),
    )
    return sums.astype(a.dtype) + 0


def steps_of_a_stencil(a, form, count):
    inner = (slice(1, -1),) * a.ndim

    def around(u):
        sides = slice(None, -2), slice(2, None)
        return sum(u[(*inner[:k], side, *inner[k + 1 :])] for k in range(u.ndim) for side in sides)

    u, old = a.astype(np.float64), a.astype(np.float64) * 0.5
    for _ in range(count):
        if form == "roll":
            u = 0.4 * u + 0.1 * sum(np.roll(u, s, k) for k in range(u.ndim) for s in (-1, 1))
        elif form == "pad":
            u = 0.4 * u + 0.1 * around(np.pad(u, 1, "edge"))
        elif form == "in place":
            u[inner] = 0.4 * u[inner] + 0.1 * around(u)
            u[0] = 1
        else:
            old[inner] = 2 * u[inner] - old[inner] + 0.1 * around(u)
            u, old = old, u
    return u


def assigning(key, update=None):
    def assign(a, b):
        a[key] = b if update is None else update(a[key], b)
        return a

    return assign


def draw_step(draw, pool):
    """What it is called, a function, and its arguments. A list stands for an array of the pool."""

    def pick(values):
        return values[draw(st.sampled_from(range(len(values))))]

    first = pick(pool[::-1])
    number = [pair is first for pair in pool].index(True)
    a = first[1]
    axis = draw(st.integers(0, a.ndim - 1))
    other = pick([*pool, *SCALARS[:3]] if draw(st.booleans()) else SCALARS)
    key = draw(basic_indices(a.shape, min_dims=1, max_dims=3, allow_newaxis=True))
    order = draw(st.permutations(range(a.ndim)))
    by = draw(st.integers(-3, 3) | st.integers(-50, 50))
    name = pick(OPERATORS)
    dtype = pick(["f4", "f8", "?"] if a.dtype.kind == "f" else TYPES)
    widths = [(draw(st.integers(0, 3)), draw(st.integers(0, 12))) for _ in a.shape]
    mode = pick(["wrap", "edge", "reflect", "symmetric", "constant"])
    fill = {"constant_values": (1, 0)} if mode == "constant" else {}
    form = pick(["roll", "pad", "in place", "wave"])
    edge_order = pick([1, 2])
    unary = pick(UNARY)
    binary = getattr(operator, name)
    steps = {
        "binary": (binary, first, other),
        "index": (lambda a: a[key], first),
        "roll": (lambda a: np.roll(a, by, axis), first),
        "assign a number": (lambda a: assigning(key)(a, 1), first),
        "assign": (lambda a, b: assigning(key)(a, b.astype(a.dtype)), first, pick(pool)),
        "assign a part": (lambda a: assigning(key)(a, np.roll(a, by, axis)[key]), first),
        "assign a new array": (lambda a: assigning(key)(a, numbers(a[key].shape, a.dtype)), first),
        "update": (assigning(key, operator.iadd), first, pick(SCALARS[:3])),
        "unary": (unary, first),
        "astype": (lambda a: a.astype(dtype), first),
        "copy": (lambda a: a.copy(), first),
        "transpose": (lambda a: a.transpose(order), first),
        "pad": (lambda a: np.pad(a, widths, mode, **fill), first),
        "with its roll": (lambda a: binary(a, np.roll(a, by, axis)), first),
        "with a slab": (lambda a: binary(a, a[(*[slice(None)] * axis, slice(-1, None))]), first),
        "where": (lambda a, b: np.where(a > 0, a, b), first, other),
        "clip": (lambda a: np.clip(a, 1, 100), first),
        "concatenate": (lambda a: np.concatenate([a, np.flip(a), a * a], axis), first),
        "sum": (lambda a: exact_sum(a, axis), first),
        "max": (lambda a: a.max(axis, keepdims=by > 0) + 0, first),
        "argmin": (lambda a: a.argmin(axis), first),
        "cumsum": (lambda a: np.cumsum(a, axis), first),
        "diff": (lambda a: np.diff(a, axis=axis), first),
        "gradient": (lambda a: np.gradient(a, 0.3, axis=axis, edge_order=edge_order), first),
        "stencil": (lambda a: steps_of_a_stencil(a, form, 5), first),
    }
    chosen = pick(list(steps))
    note(f"{chosen} of array {number}, {a.shape} {a.dtype}: {key} {axis=} {by=} {order} {name}")
    return steps[chosen]


@seed(int(os.environ.get("SPILLWAY_TEST_SEED", 0)))
@settings(
    max_examples=int(os.environ.get("SPILLWAY_TEST_PROGRAMS", 12)),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # To shrink would compile thousands of kernels.
)
@given(st.data())
def test_a_random_program_gives_numpys_bits(tmp_path, data):
    draw = data.draw
    shape = tuple(draw(st.lists(st.sampled_from([12, 7, 40, 3, 1, 70]), min_size=1, max_size=3)))
    machine = draw(st.sampled_from(MACHINES))
    with (
        sw.Runtime(device_memory="512MiB", threads=2, **machine) as runtime,
        np.errstate(all="ignore"),
    ):
        starts = [numbers(shape[k:], draw(st.sampled_from(TYPES)), k) for k in range(len(shape))]
        pool = [[sw.asarray(a), a] for a in starts[::-1]]
        for _ in range(7):
            function, *arguments = draw_step(draw, pool)
            ours, theirs = ([a[k] if isinstance(a, list) else a for a in arguments] for k in (0, 1))
            try:
                trial = function(*(a.copy() if isinstance(a, np.ndarray) else a for a in theirs))
            except (TypeError, ValueError, OverflowError):
                continue
            if trial.dtype == np.float16 or not 0 < trial.size < 1e6:
                continue
            result = [function(*ours), function(*theirs)]
            if trial.ndim == 0:
                assert_same(*result)
            else:
                pool.append(result)
        for array, expected in pool[::-1]:
            if draw(st.booleans()):
                path = runtime._from_first(lambda: str(tmp_path / "saved.npy"))
                sw.save(array, path, overwrite=True)
                assert_same(np.load(path), expected)
            else:
                assert_same(array, expected)
