"""Every function of NumPy's that the package has, against NumPy. It compiles many kernels."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, like_numpy, numbers

import spillway as sw
from spillway import _ufuncs

ROUNDED = {
    *_ufuncs.ELEMENTARY.split(),
    *["exp2", "expm1", "log2", "log1p", "cbrt", "arctan2", "hypot", "power", "float_power"],
    "logaddexp",
} - {"sqrt"}
SPECIAL = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-40, 1e-310, 1e30, np.inf, -np.inf, np.nan]


@pytest.fixture(autouse=True)
def runtime():
    with sw.Runtime(device_memory="256MiB", threads=2) as runtime:
        yield runtime


def operands(dtype):
    """Every pair of some awkward numbers, and random ones."""
    if dtype.kind == "f":
        awkward = np.array(SPECIAL, dtype)
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype)
        awkward = np.array([0, 1, 2, 7, 8, 31, 32, 63, 64, -1, -7]).astype(dtype)
        awkward = np.append(awkward, np.array([limits.min, limits.max], dtype))
    else:
        awkward = np.array([0, 1, -2, -300 + 1j] if dtype.kind == "c" else [0, 1], dtype)
    pairs = np.repeat(awkward, len(awkward)), np.tile(awkward, len(awkward))
    return [np.append(each, numbers((2000,), dtype, k)) for k, each in enumerate(pairs)]


def results_of(names, dtype):
    """Several share a kernel, whose rows are their results."""
    a, b = operands(dtype)
    groups: dict[np.dtype, list] = {}
    for name in names:
        ufunc = getattr(np, name)
        given = [a, abs(b) // 2 if name == "power" and dtype.kind == "i" else b][: ufunc.nin]
        if name == "power" and dtype.kind == "i":
            given[1] = np.maximum(given[1], 0)
        try:
            theirs = ufunc(*given)
        except TypeError:
            continue
        if theirs.dtype != np.float16 and not (name == "signbit" and dtype.itemsize == 1):
            ours = ufunc(*map(sw.asarray, given))
            assert ours.dtype == theirs.dtype, name
            groups.setdefault(theirs.dtype, []).append((name, ours, theirs, given))
    for group in groups.values():
        for start in range(0, len(group), 8):
            some = group[start : start + 8]
            row, rows = sw.arange(len(some))[:, None], some[0][1]
            for k, each in enumerate(some):
                rows = np.where(row == k, each[1], rows)
            for (name, _, theirs, given), ours in zip(some, np.asarray(rows), strict=True):
                yield name, ours, theirs, given


@pytest.mark.parametrize("kind", ["?", "i1", "u2", "i4", "i8", "u8", "f4", "f8"])
@np.errstate(all="ignore")
def test_real_ufuncs_have_numpys_bits_or_are_within_4_ulps(kind):
    dtype = np.dtype(kind)
    for name, ours, theirs, given in results_of(_ufuncs.CODE[dtype.kind], dtype):
        if name in ROUNDED and theirs.dtype.kind == "f":
            exact = getattr(np, name)(
                *(each.astype(theirs.dtype).astype(np.longdouble) for each in given)
            )
            finite = np.isfinite(theirs)
            np.testing.assert_array_equal(ours[~finite], theirs[~finite], name)
            size = np.maximum(abs(theirs), 1) if name == "logaddexp" else abs(theirs)
            assert (abs(ours - exact) <= 4 * np.spacing(size))[finite].all(), name
        elif name in ("fmax", "fmin"):  # NumPy's choice between two zeros varies.
            np.testing.assert_array_equal(ours, theirs, name)
        else:
            np.testing.assert_array_equal(ours, theirs, name)
            assert_same(ours, theirs)


@pytest.mark.parametrize("kind", ["c8", "c16"])
@np.errstate(all="ignore")
def test_complex_ufuncs_are_within_16_ulps_of_their_size(kind):
    for name, ours, theirs, given in results_of(_ufuncs.CODE["c"], np.dtype(kind)):
        if theirs.dtype.kind == "b":
            np.testing.assert_array_equal(ours, theirs, name)
            continue
        exact = getattr(np, name)(*(each.astype(np.clongdouble) for each in given))
        size = abs(theirs) if name in ("multiply", "divide") else np.maximum(abs(theirs), 1)
        assert (abs(ours - exact) <= 16 * np.spacing(size))[np.isfinite(theirs)].all(), name


def test_signed_and_unsigned_integers_compare_by_value():
    a, b = operands(np.dtype("i8"))
    like_numpy(lambda a, b: (a < b) + 2 * (a >= b) + 4 * (b == a) + 8 * (b <= a), a, b.view("u8"))


def assigned(a, key, value):
    a[key] = value
    return a


def copied_to(a):
    np.copyto(a, 3, where=a > 0)
    return a


CALLS = {
    "powers": lambda a: a**2 + abs(a) ** 0.5 + a**-1,
    "divmod": lambda a: divmod(a, 0.3),
    "out and where": lambda a: np.multiply(a, 2, out=a, where=a > 0),
    "dtype": lambda a: np.add(a, 1, dtype=np.float32),
    "truncation": lambda a: (a * 100).astype(np.int16) + (a * 100).astype(np.int64),
    "clip": lambda a: (np.clip(a, -0.5, a[0]), a.clip(max=0), np.clip(a.astype("i1"), -999, 1)),
    "round": lambda a: a.round(2) + np.round(a * 1000, -1),
    "nan_to_num": lambda a: np.nan_to_num(np.where(a > 1, np.nan, 1 / np.floor(a))),
    "isclose": lambda a: np.isclose(a, a.round(5)),
    "isclose of bytes": lambda a: np.isclose((abs(a) * 4).astype("u1"), 5, atol=2),
    "mixed bounds": lambda a: np.clip(a.astype("f4"), 0.1, np.float64(0.3)),
    "powers of integers": lambda a: ((a > 0) ** 2, np.power((a > 0) + 1, -1, dtype=float)),
    "triangles": lambda a: np.tril(a, 1) - np.triu(a),
    "roll": lambda a: np.roll(np.roll(a, (100, -2), (2, 0)), 40, 2),
    "fftshift": lambda a: np.fft.fftshift(a) - np.fft.ifftshift(a, 1),
    "flips": lambda a: np.flip(a) + np.flipud(a) + np.fliplr(a),
    "moveaxis": lambda a: np.moveaxis(a, 0, -1) + np.swapaxes(a, 0, 1).transpose(0, 2, 1),
    "units": lambda a: np.expand_dims(a[:, 1:2].squeeze(), 0).reshape(6, 90, 1),
    "one cell": lambda a: a + a[1:2, 2:3, 3:4],
    "a line": lambda a: a[:, 3, 4] * a[2, :6, 0],
    "broadcast": lambda a: tuple(np.broadcast_arrays(a[0, 0], 2, a[:, :, :1])),
    "long stride": lambda a: a[..., 3::80] + a[..., ::-70],
    "stack": lambda a: np.stack(np.unstack(a), 2),
    "hstack": lambda a: (np.hstack([a[0], np.ones((7, 2), "f4")]), np.vstack([a[0, 0], a[1, 1]])),
    "meshgrid": lambda a: tuple(np.meshgrid(a[0, 0], a[0, :, 0])),
    "constants": lambda a: np.pad(
        a, [(1, 2), (0, 1), (3, 40)], constant_values=[(1, 2), (3, 4), (5, 6)]
    ),
    "far pad": lambda a: np.pad(np.pad(a[0], 20, "reflect"), 3, "symmetric"),
    "diff": lambda a: np.diff(a, 2, 1, prepend=0, append=a),
    "gradient": lambda a: np.gradient(a.astype("f4"), 0.1, 2, np.float64(3), edge_order=2),
    "uneven gradient": lambda a: np.gradient(a, np.arange(7.0) ** 2, axis=1, edge_order=2),
    "empty": lambda a: (a[:0] + 1, a[:0].sum(0), a[:0].sum(), a[:, :0].max(0), a[:0].prod(0)),
    "extremes": lambda a: (a.max(), a.min((0, 2)), np.ptp(a, 1, keepdims=True)),
    "places": lambda a: (a.argmax(), a.argmin(1), np.where(a > 2, np.nan, a).argmin()),
    "truth": lambda a: ((a > 2).any(1), (a > -9).all(), np.count_nonzero(a > 0, (0, 1))),
    "nan extremes": lambda a: np.nanmax(np.where(a > 0, np.nan, a), 2),
    "integer sums": lambda a: (np.add.reduce(a.astype("i1")), a.astype("i1").sum(dtype="u1")),
    "scans": lambda a: (a.cumsum(0), np.cumprod(a, 2), (a > 0).cumsum(1), a.prod(0)),
    "rows": lambda a: assigned(assigned(a, (slice(None), 2), a[0, 0]), np.s_[::2, :, 5], [1] * 7),
    "copyto": copied_to,
    "like": lambda a: np.full_like(a, 2.5, "i4") + np.ones_like(a) + np.zeros(90, like=a),
    "histogram": lambda a: np.histogram(a, 17) + np.histogram(a.astype("f4"), 1000, (-1, 0.3)),
    "uneven histogram": lambda a: np.histogram(a.astype("i1"), [-2, 0, 0, 1, 5], density=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_has_numpys_bits(name):
    like_numpy(CALLS[name], numbers((6, 7, 90)))


def walls_and_a_source(u, old):
    inner = (slice(1, -1),) * u.ndim
    u[inner] = 0.5 * u[inner] + 0.2 * (u[(slice(2, None), *inner[1:])] + u[(*inner[1:], slice(-2))])
    u[..., -1], u[:2], u[(70,) * u.ndim] = 1, 2, 3
    return u, old


def a_border_deeper_than_the_reach(u, old):
    old[2:-1] = 2 * u[2:-1] - old[2:-1] + 0.1 * (u[1:-2] - u[3:])
    return old, u


def a_wall_on_a_periodic_axis(u, old):
    u = 0.3 * (np.roll(u, 1, -1) + np.roll(u, -1, 0) + np.roll(u, 2, 0))
    u[..., 0] = 1
    return u, old


@pytest.mark.parametrize("shape", [(300, 100, 200), (700, 600), (5000,)])
@pytest.mark.parametrize(
    "step", [walls_and_a_source, a_border_deeper_than_the_reach, a_wall_on_a_periodic_axis]
)
def test_fused_steps_keep_their_borders_in_blocks_at_faces_and_away_from_them(shape, step):
    def loop(u, old):
        for _ in range(19):
            u, old = step(u, old)
        return u

    for planes in (None, 90):
        with sw.Runtime(device_memory="512MiB", fuse="on", tile_planes=planes):
            like_numpy(loop, numbers(shape), numbers(shape, seed=1))


@pytest.mark.parametrize("shape", [(256, 256, 512), (2**23, 4), (2**25,)])
@pytest.mark.parametrize(
    "call",
    [
        np.flip,
        lambda a: a.cumsum(0),
        lambda a: np.roll(a, len(a) // 3, 0),
        lambda a: np.concatenate([a[::2], a[: len(a) // 4]]),
        lambda a: a - a.max(0),
    ],
)
def test_calls_that_reach_far_work_on_four_times_the_budget(shape, call):
    with sw.Runtime(device_memory="32MiB"):
        like_numpy(call, numbers(shape, "f4"))


@pytest.mark.parametrize("kind", ["f4", "i2", "c16"])
@pytest.mark.parametrize("axis", [None, (0, 2)])
def test_moments_agree_with_numpys_in_long_double(kind, axis):
    host = numbers((6, 7, 90), kind)
    holed = np.where(host.real > 1, np.nan, host) if kind != "i2" else host
    for function, cells in [
        *((each, host) for each in (np.sum, np.mean, np.var, np.std, np.linalg.norm)),
        *((each, holed) for each in (np.nansum, np.nanmean, np.nanstd)),
    ]:
        ours = function(sw.asarray(cells), axis=axis)
        assert ours.dtype == function(cells, axis=axis).dtype
        exact = function(cells.astype(np.result_type(kind, np.longdouble)), axis=axis)
        np.testing.assert_allclose(np.asarray(ours), exact, 2e-7 if kind == "f4" else 1e-14)


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.arange(7),
        lambda xp: xp.arange(0.3, 90, 0.7),
        lambda xp: xp.arange(0.3, 90, 0.7, np.float32),
        lambda xp: xp.arange(250, 3, -7, np.uint8),
        lambda xp: xp.arange(3, 3),
        lambda xp: xp.linspace(-1, 2.3, 77),
        lambda xp: xp.linspace(np.float32(1), 9, 13, False),
        lambda xp: xp.linspace(-9, 9, 7, dtype=int),
        lambda xp: xp.indices((3, 4)) * 2,
        lambda xp: xp.eye(4, 6, 1, "f4"),
        lambda xp: xp.fromfunction(lambda i, j: i * 10 + j, (3, 4)),
        lambda xp: xp.full((2, 3), [1, 2, 3]) + xp.full(3, -0.0),
    ],
)
def test_creation_has_numpys_bits(make):
    assert_same(make(sw), make(np))


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.fft.fft(a, axis=0),
        lambda a: np.fft.ifft(a, 17, 1, "ortho"),
        lambda a: np.fft.rfft(a, 9),
        lambda a: np.fft.irfft(a),
        lambda a: np.fft.fft2(a),
        lambda a: np.fft.irfftn(np.fft.rfftn(a), a.shape, (0, 1, 2)),
    ],
)
def test_transforms_out_of_core_agree_with_numpys(kind, call):
    pytest.importorskip("scipy")
    host = numbers((12, 10, 15), kind)
    with sw.Runtime(device_memory="256MiB", tile_planes=3):
        ours, theirs = np.asarray(call(sw.asarray(host))), call(host)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert abs(ours - theirs).max() <= 16 * np.spacing(abs(theirs).max())


def test_the_manual_says_which_functions_of_the_array_api_work():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    table = manual[manual.index("## The array API standard") :]
    rows = re.findall(r"^\| \w[\w ]* \|(.*)\|(.*)\|$", table, re.MULTILINE)
    known = {name for codes in _ufuncs.CODE.values() for name in codes}
    listed = 0
    for row in rows:
        for works, cell in zip((True, False), row, strict=True):
            for name in re.findall(r"`([\w.]+)`", cell):
                function = np
                for part in name.split("."):
                    function = getattr(function, part)
                ufunc = isinstance(function, np.ufunc) and function.__name__ in known
                assert (
                    ufunc or function in sw._dispatch.FUNCTIONS or name in sw.__all__
                ) == works, name
                listed += 1
    assert listed > 130
