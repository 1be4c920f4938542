"""sw.ndimage against SciPy, streamed. It compiles many kernels."""

import inspect

import numpy as np
import pytest
from harness import assert_same, numbers

import spillway as sw

ndimage = pytest.importorskip("scipy.ndimage")

WEIGHTS = numbers((2, 3, 4))
CROSS = ndimage.generate_binary_structure(3, 1)
EXACT = [
    ("gaussian_filter", (1.1,), {}),
    ("gaussian_filter", ([0, 9, 0.7],), {"mode": ["wrap", "mirror", "constant"], "cval": -0.5}),
    ("gaussian_filter", (2,), {"axes": 1, "radius": 3, "output": np.float32, "mode": "nearest"}),
    ("correlate", (WEIGHTS,), {"origin": (-1, 0, 1), "mode": "constant", "cval": 3}),
    ("convolve", (WEIGHTS[0],), {"axes": (0, 2), "mode": "wrap"}),
    ("convolve1d", ([1, 2, 4, 8],), {"axis": 0, "origin": 1}),
    ("sobel", (1,), {}),
    ("laplace", (), {"mode": "mirror"}),
    ("minimum_filter", ((2, 1, 5),), {"origin": (-1, 0, 2)}),
    ("maximum_filter", (), {"footprint": CROSS, "mode": "constant", "cval": 9}),
    ("minimum_filter", (), {"footprint": CROSS, "mode": "constant", "cval": -1}),
    ("median_filter", (3,), {}),
    ("median_filter", ((1, 2, 5),), {"mode": "nearest"}),
]


@pytest.fixture(autouse=True)
def runtime():
    with sw.Runtime(device_memory="256MiB", tile_planes=5, threads=2) as runtime:
        yield runtime


@pytest.mark.parametrize("kind", ["u2", "f4"])
@pytest.mark.parametrize(("name", "arguments", "options"), EXACT)
def test_a_filter_has_scipys_bits(kind, name, arguments, options):
    host = numbers((14, 20, 70), kind)
    ours = getattr(sw.ndimage, name)(sw.asarray(host), *arguments, **options)
    assert_same(ours, getattr(ndimage, name)(host, *arguments, **options))


def test_a_uniform_filter_is_exact_for_integers_and_rounds_for_floats():
    whole, real = numbers((30, 40), "i2"), numbers((30, 40))
    assert_same(sw.ndimage.uniform_filter(whole, (4, 7)), ndimage.uniform_filter(whole, (4, 7)))
    ours = np.asarray(sw.ndimage.uniform_filter(real, 5))
    np.testing.assert_allclose(ours, ndimage.uniform_filter(real, 5), atol=1e-14)


def test_derivatives_of_a_gaussian_go_into_an_output():
    host, output = numbers((30, 40), "c16"), sw.empty((30, 40), complex)
    assert sw.ndimage.gaussian_filter(host, 1.5, (1, 2), output) is output
    np.testing.assert_allclose(
        np.asarray(output), ndimage.gaussian_filter(host, 1.5, (1, 2)), atol=1e-15
    )


@pytest.mark.parametrize("count", [1, 2, 5, 8, 49, 125])
def test_a_median_of_any_size_is_the_middle_value(count):
    host = numbers((3, 400), "u1")
    assert_same(sw.ndimage.median_filter(host, (1, count)), ndimage.median_filter(host, (1, count)))


@pytest.mark.parametrize("name", sw.ndimage.__all__)
def test_the_signature_is_scipys(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        return [(p.name, p.default, p.kind) for p in signature.parameters.values()]

    assert parameters(sw.ndimage) == parameters(ndimage)


def test_bad_filters_are_refused():
    a = sw.ones((9, 9))
    for words, call in [
        ("no mode", lambda: sw.ndimage.sobel(a, mode="bounce")),
        ("one for each of 2 axes", lambda: sw.ndimage.gaussian_filter(a, (1, 2, 3))),
        ("1 to 4096", lambda: sw.ndimage.gaussian_filter(a, 1e9)),
        ("map_overlap", lambda: sw.ndimage.median_filter(a, 10**6)),
        ("size or a footprint", lambda: sw.ndimage.minimum_filter(a)),
    ]:
        with pytest.raises(sw.Error, match=words):
            call()
