"""Arrays against NumPy: views, assignment, types, refusals, and what a loop costs."""

import math
import pickle

import numpy as np
import pytest
from harness import assert_same, like_numpy, numbers

import spillway as sw

INNER = (slice(1, -1),) * 3


@pytest.fixture(autouse=True)
def runtime():
    with sw.Runtime(device_memory="256MiB", threads=2) as runtime:
        yield runtime


def by_rolls(u, old):
    return 0.4 * u + 0.1 * sum(np.roll(u, s, axis) for axis in range(3) for s in (-1, 1)), old


def around(p):
    sides = slice(None, -2), slice(2, None)
    return sum(p[(*INNER[:k], side, *INNER[k + 1 :])] for k in range(3) for side in sides)


def by_padding(u, old):
    return 0.4 * u + 0.1 * around(np.pad(u, 1, "wrap")), old


def in_place_with_a_hot_wall(u, old):
    u[INNER] = 0.4 * u[INNER] + 0.1 * around(u)
    u[0] = 1
    return u, old


def in_two_buffers(u, old):
    old[INNER] = 0.4 * u[INNER] + 0.1 * around(u)
    return old, u


def as_a_wave(u, old):
    return 2 * u - old + 0.1 * by_rolls(u, old)[0], u


LOOPS = [by_rolls, by_padding, in_place_with_a_hot_wall, in_two_buffers, as_a_wave]


def run(step, u, steps):
    old = u.copy()
    for _ in range(steps):
        u, old = step(u, old)
    return u


@pytest.mark.parametrize("step", LOOPS)
def test_a_loop_out_of_core_has_numpys_bits_and_takes_few_trips(step):
    start = numbers((400, 40, 64))
    budget = "64MiB" if sw.runtime().device == "cuda" else "4MiB"
    with sw.Runtime(device_memory=budget, tile_planes=8, fuse="on") as runtime:
        assert_same(run(step, sw.asarray(start), 12), run(step, start.copy(), 12))
        assert runtime.statistics().bytes_to_device < 6 * start.nbytes


@pytest.mark.parametrize("step", LOOPS)
def test_a_loop_is_fused(step):
    with sw.Runtime(dry_run=1, gpu="h100") as runtime:
        run(step, sw.fromfunction(lambda i, j, k: i, (512, 512, 512)), 64).compute()
        assert runtime.forecast().fused_steps >= 60


def test_views_see_assignments_and_copies_do_not():
    def program(a):
        rows, turned, copy, doubled = a[2:9:3], a.T, a.copy(), a * 2
        a[2] = 5
        rows[1] += 1
        turned[::-2, 0] = a[7, :4]
        return a, rows, turned, copy, doubled

    like_numpy(program, numbers((10, 8)))


def test_the_parts_of_complex_numbers_are_views():
    def program(z):
        real = z.real
        z.imag[1:] = 3
        real *= 2
        z[0] = 1j
        return z, real, z[3], z.imag[2]

    like_numpy(program, numbers((6,), np.complex64))


def test_an_overlapping_assignment_reads_the_old_cells():
    def program(a):
        a[1:] += a[:-1]
        a[:50] = a[25:75]
        a[a < 0] = 7
        return a

    like_numpy(program, numbers((200,), np.int32))


def test_a_loop_copies_a_numpy_operand_once(runtime):
    def program(u):
        for step in range(200):
            u = u * host
            u[0] = host[step // 100]
        return u

    host = np.sign(numbers((8, 8)))
    like_numpy(program, numbers((8, 8)))
    assert runtime.statistics().peak_host_bytes < 64 << 20


def test_a_numpy_operand_is_read_at_once():
    host = np.ones(5)
    a = sw.zeros(5) + host
    host[:] = 2
    assert_same(a, np.ones(5))


def test_types_follow_numpy_2():
    for kind in ("?", "u1", "i2", "u8", "f4", "c8"):
        host = np.ones(3, kind)
        for other in (1, 1.0, 1j, True, np.float64(1), np.int8(1), np.ones(3, "i4")):
            assert (sw.ones(3, kind) * other).dtype == (host * other).dtype
            assert (other / sw.ones(3, kind)).dtype == (other / host).dtype
    with pytest.raises(OverflowError):
        sw.ones(3, "u1") + 256
    with pytest.raises(TypeError, match="same_kind"):
        sw.ones(3, "i4").__iadd__(0.5)
    like_numpy(lambda a: (a < 256) & (a > -1), numbers((9,), "u1"))


def test_a_sum_is_exact():
    cells = np.concatenate([[1e100], numbers((999,)), [-1e100]])
    assert sw.asarray(cells).sum() == math.fsum(cells) != cells.sum()


def test_a_long_formula_is_cut_into_few_kernels():
    def program(a):
        for _ in range(1500):
            a = a * a * 0.25 + 0.5
        return a

    before = sw._compiler.kernel.cache_info().currsize
    like_numpy(program, np.linspace(0, 1, 9))
    assert sw._compiler.kernel.cache_info().currsize - before <= 6


def test_a_loop_that_looks_at_each_step_compiles_few_kernels():
    before = sw._compiler.kernel.cache_info().currsize
    a = sw.asarray(np.zeros(4))
    for step in range(40):
        a = a + 1
        assert a.max() == step + 1
    assert sw._compiler.kernel.cache_info().currsize - before <= 5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (np.sort, "numpy.sort"),
        (np.linalg.inv, "numpy.linalg.inv"),
        (lambda a: a @ a, "np.matmul"),
        (lambda a: a[a > 0], "np.where"),
        (lambda a: a[[0, 1]], "indexing by arrays"),
        (lambda a: a.reshape(16), "reshaping"),
        (lambda a: a[None, None], "4 axes"),
        (lambda a: np.roll(a, 1), "Give an axis"),
        (lambda a: np.pad(a, 1, "mean"), "'mean'"),
        (lambda a: a.sum(where=True), "where"),
        (lambda a: np.sqrt(a.astype("u1")), "float16"),
        (lambda a: np.add.outer(a, a), "np.add.outer"),
        (lambda a: np.ones((4, 4)).__iadd__(a), "np.asarray"),
        (lambda a: list(a[0]), "np.asarray"),
        (lambda a: sw.asarray([a[0], a[1]]), "np.stack"),
        (pickle.dumps, "sw.save"),
    ],
)
def test_what_is_unsupported_says_so_and_runs_nothing(runtime, call, words):
    with pytest.raises(sw.UnsupportedError, match=words):
        call(sw.ones((4, 4)))
    assert runtime.statistics().passes == 0


def test_mistakes_raise_what_numpy_does():
    a = sw.ones((4, 3))
    for error, call in [
        (IndexError, lambda: a[4]),
        (IndexError, lambda: a[0, 0, 0]),
        (IndexError, lambda: a[0.5]),
        (ValueError, lambda: a + a.T),
        (ValueError, lambda: bool(a)),
        (ValueError, lambda: a[:0].max()),
        (ValueError, lambda: a.astype(int) ** -1),
        (ValueError, lambda: a.__setitem__(0, a)),
        (ValueError, lambda: np.broadcast_to(a, (2, 4, 3)).fill(0)),
        (np.exceptions.AxisError, lambda: a.sum(2)),
    ]:
        with pytest.raises(error):
            call()


def test_an_array_larger_than_the_host_has_a_repr_and_is_not_gathered(runtime):
    a = sw.zeros((2**15, 2**15, 2**15), np.float32)
    assert repr(a) == "<spillway.Array (32768, 32768, 32768) float32, 128 TiB>"
    assert "128 TiB" in a._repr_html_()
    with pytest.raises(MemoryError, match=r"sw\.save"):
        np.asarray(a)


def test_an_array_ends_with_its_runtime():
    outer = sw.ones(3)
    with sw.Runtime(device_memory="64MiB"):
        inner = sw.asarray([1.0, 2, 3])
        with pytest.raises(sw.UsageError, match="two runtimes"):
            inner + outer
    with pytest.raises(sw.UsageError, match="after its Runtime has ended"):
        np.asarray(inner)


def test_dlpack_goes_both_ways(runtime):
    cells = numbers((5, 6), "f4")
    a = sw.from_dlpack(cells.T)
    assert_same(np.from_dlpack(a, device="cpu"), cells.T)
    if runtime.device == "cuda":
        torch = pytest.importorskip("torch")
        there = torch.from_dlpack(a)
        assert there.is_cuda
        assert_same(sw.from_dlpack(there.T * 2), cells * 2)
