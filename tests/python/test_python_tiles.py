"""sw.map_overlap, with SciPy on the CPU and with cupyx on a GPU."""

import functools

import numpy as np
import pytest
from harness import assert_same, numbers

import spillway as sw

ndimage = pytest.importorskip("scipy.ndimage")


def library_of(runtime):
    return pytest.importorskip("cupyx.scipy.ndimage") if runtime.device == "cuda" else ndimage


@pytest.mark.parametrize("machine", [{}, {"tile_planes": 3}, {"tile_planes": 4, "stream_axis": 1}])
@pytest.mark.parametrize("mode", ["reflect", "mirror", "nearest", "wrap", "constant"])
def test_tiles_give_what_the_whole_would(machine, mode):
    host = numbers((20, 90, 11), "u2")
    with sw.Runtime(device_memory="256MiB", **machine) as runtime:
        library, size = library_of(runtime), (3, 81, 1)
        ours = sw.map_overlap(
            lambda t: library.minimum_filter(t, size), host, (1, 40, 0), mode, cval=7
        )
        assert_same(ours, ndimage.minimum_filter(host, size, mode=mode, cval=7))


def test_temporaries_stay_inside_the_budget():
    host, sizes = numbers((200, 256, 256), "f4"), []

    def spoil(tile):
        sizes.append(tile.nbytes)
        tile *= 2
        return tile[1:-1].astype(np.float64)

    with sw.Runtime(device_memory="48MiB") as runtime:
        assert_same(
            sw.map_overlap(spoil, host, {0: 1}, dtype=float, temporaries=5), host * np.float64(2)
        )
        assert runtime.statistics().peak_device_bytes <= 48 << 20
    assert len(sizes) > 10
    assert 5 * 2 * max(sizes) <= 12 << 20


def test_pytorch_runs_on_the_tiles_stream():
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    host = numbers((300, 256, 256), "f4")

    def pool(tile):
        return torch.nn.functional.max_pool3d(torch.from_dlpack(tile)[None], 3, 1)[0]

    with sw.Runtime(device_memory="96MiB"):
        assert_same(sw.map_overlap(pool, host, 1), ndimage.maximum_filter(host, 3))


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda tile: tile[1:], sw.UsageError, "returned the shape"),
        (lambda tile: tile > 0, sw.UsageError, "dtype=np.bool"),
        (lambda tile: None, sw.UsageError, "not an array"),
        (lambda tile: 1 / 0, ZeroDivisionError, "division"),
        (lambda tile: sw.ones(3).sum(), sw.Error, "callbacks"),
    ],
)
def test_a_faulty_function_raises_where_the_result_is_wanted(function, error, words):
    with sw.Runtime(device_memory="64MiB"):
        result = sw.map_overlap(function, np.ones((8, 8)), 1, dtype=float)
        with pytest.raises(error, match=words):
            np.asarray(result)


def test_a_trial_finds_the_type_and_a_mistake_ends_nothing():
    with sw.Runtime(device_memory="64MiB"):
        a = sw.asarray(np.arange(9.0))
        with pytest.raises(sw.UsageError, match="returned the shape"):
            sw.map_overlap(lambda tile: tile[1:], a, 1)
        assert_same(sw.map_overlap(lambda tile: tile > 3, a, 1), np.arange(9) > 3)


FACTOR = 1


def scale(tile, again=1):
    return scale(tile, again - 1) if again else tile * FACTOR


def test_a_function_and_its_helpers_see_their_variables_as_they_were(monkeypatch):
    def inner(tile):
        return tile * factor

    with sw.Runtime(device_memory="64MiB") as runtime:
        results = []
        for factor in (2, 3):
            monkeypatch.setitem(globals(), "FACTOR", factor)
            for f in (inner, lambda t: inner(t), lambda t: scale(t), functools.partial(scale)):
                results.append((sw.map_overlap(f, np.ones(9), 0), factor))
        assert runtime.statistics().passes == 0
        for ours, theirs in results:
            assert_same(ours, np.full(9, float(theirs)))


def test_a_function_that_assigns_to_an_outer_variable_runs_at_once():
    cells = 0

    def note(tile):
        nonlocal cells
        cells += tile.size
        return tile

    with sw.Runtime(device_memory="64MiB"):
        sw.map_overlap(lambda tile: note(tile), np.ones(9), 0, dtype=float)
        assert cells == 9


@pytest.mark.parametrize("pure", [False, True])
def test_a_large_result_is_computed_again_only_if_the_function_is_pure(pure, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((96, 256, 256), "f4"))
    cells = []

    def count(tile):
        cells.append(tile.size)
        return tile

    with sw.Runtime(device_memory="40MiB"):
        a = sw.load(tmp_path / "in.npy")
        b = sw.map_overlap(count, a, 0, dtype="f4", pure=pure)
        for name in "xyz":
            sw.save(b, tmp_path / f"{name}.npy")
    assert sum(cells) == (2 if pure else 1) * a.size
