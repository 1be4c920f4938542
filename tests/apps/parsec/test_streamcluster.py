"""spillway-parsec streamcluster against PARSEC's serial answer and clusters that are known."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest


def centres_in(path="out.txt"):
    """Their ids, weights and places."""
    records = [part.split("\n") for part in Path(path).read_text().split("\n\n")[:-1]]
    ids, weights, places = zip(*records, strict=True)
    return (
        np.array(ids, int),
        np.array(weights, float),
        np.array([p.split() for p in places], float),
    )


def cost_of(points, places):
    return np.min([((points - place) ** 2).sum(1) for place in places], axis=0).sum()


def parsec_s_points(count, dimensions):
    libc = ctypes.CDLL(None)
    libc.srand48(1)
    numbers = np.array([libc.lrand48() for _ in range(count * dimensions)], np.float32)
    return (numbers / np.float32(2**31 - 1)).reshape(count, dimensions)


def blobs(sizes, dimensions, offset=0):
    """Writes them in order, which is the worst for a stream, and returns them and their means."""
    chance = np.random.default_rng(5)
    groups = [
        (offset + chance.normal(0, 30, dimensions) + chance.normal(0, 1, (size, dimensions)))
        .astype("f")
        .astype(float)
        for size in sizes
    ]
    np.vstack(groups).astype("f").tofile("in.raw")
    return np.vstack(groups), np.array([group.mean(0) for group in groups])


def cluster(programs, *numbers, flags=(), **how):
    programs.run(
        "parsec", "streamcluster", *numbers, "in.raw", "out.txt", 2, "--force", *flags, **how
    )
    return centres_in()


def test_the_cost_is_within_two_percent_of_the_serial_program_s(programs, reference):
    _, _, theirs = centres_in(reference / "parsec" / "streamcluster_simsmall.out")
    _, weights, ours = cluster(programs, len(theirs), len(theirs), 32, 4096, 4096, 1000)
    points = parsec_s_points(4096, 32)
    assert (len(ours), weights.sum()) == (len(theirs), 4096)
    assert cost_of(points, ours) == pytest.approx(cost_of(points, theirs), rel=0.02)


def test_made_up_points_are_those_of_lrand48_in_parsec_s_format(programs):
    ids, weights, places = cluster(programs, 10, 20, 3, 12, 5, 1000)
    assert (ids.tolist(), weights.tolist()) == (list(range(12)), [1] * 12)
    assert places == pytest.approx(parsec_s_points(12, 3), abs=6e-7)
    assert re.fullmatch(r"(\d+\n1\.000000\n(\d\.\d{6} ){3}\n\n){12}", Path("out.txt").read_text())


@pytest.mark.parametrize(
    ("chunk", "kept", "offset"), [(10**6, 99, 0), (900, 1000, 1e5), (500, 1, 0)]
)
def test_separate_clusters_of_any_size_are_found_exactly(programs, chunk, kept, offset):
    sizes = [2000, 3, 700, 40, 1, 1500, 256, 500]
    points, means = blobs(sizes, 13, offset)
    ids, weights, places = cluster(programs, 8, 8, 13, 0, chunk, kept)
    assert weights.tolist() == sizes
    assert np.searchsorted(np.cumsum(sizes), ids, "right").tolist() == list(range(8))
    assert cost_of(points, places) == pytest.approx(cost_of(points, means), rel=1e-3)


def test_one_huge_value_costs_the_other_centres_no_precision(programs):
    points, means = blobs([5000] * 3, 4)
    np.vstack([points, [[1e15, 0, 0, 0]]]).astype("f").tofile("in.raw")
    assert cluster(programs, 4, 4, 4, 0, 10**6, 9)[2][:3] == pytest.approx(means, abs=1e-5)


def test_ranks_budgets_and_devices_give_the_same_bytes(programs, on_gpu):
    scale = 20 if on_gpu else 1
    blobs([3000 * scale] * 3, 40)
    numbers = (4, 6, 40, 0, 5000 * scale, 100)
    cluster(programs, *numbers)
    expected = Path("out.txt").read_bytes()
    tight = ("--device-memory", 2**18 * scale, "--host-memory", 2**18 * scale)
    for flags, ranks in ((tight, 1), ((), 3), (("--device=cpu",), 1)):
        cluster(programs, *numbers, flags=flags, ranks=ranks)
        assert Path("out.txt").read_bytes() == expected


def test_the_most_centres_work_and_equal_points_make_one(programs):
    assert len(cluster(programs, 256, 256, 2, 600, 600, 1000)[0]) == 256
    np.zeros((50, 2), "f").tofile("in.raw")
    result = programs.run("parsec", "streamcluster", 2, 4, 2, 0, 9, 9, "in.raw", "zero.txt", 1)
    assert "only 1 different point" in result.stderr
    assert Path("zero.txt").read_text() == "0\n50.000000\n0.000000 0.000000 \n\n"


def test_bad_input_is_named(programs):
    def fails(cause, *numbers, status=1):
        programs.fails(cause, "parsec", "streamcluster", *numbers, "in.raw", "o", 1, status=status)

    np.array([1, 2, 3, 4, np.nan, 6], "f").tofile("in.raw")
    fails("points 2 to 2: a coordinate is not a number", 1, 2, 2, 0, 2, 9)
    fails("has 24 bytes, and a point of 4 float32 values takes 16", 1, 2, 4, 0, 2, 9)
    fails("K1 and K2 must be in order", 3, 2, 2, 0, 2, 9, status=2)
    fails('CHUNK: "many" is not a whole number', 1, 2, 2, 0, "many", 9, status=2)
    fails("takes K1 K2 D N", 1, 2, status=2)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("text", ["1.5,2\n", "x;y\r\n" + "0,125;7,5e-3\r\n" * 99, "1 2 3 4 " * 99])
def test_text_is_not_taken_for_floats(programs, text, encoding):
    Path("in").write_bytes(text.encode(encoding))
    programs.fails('"in" is text', "parsec", "streamcluster", 1, 2, 1, 0, 99, 9, "in", "o", 1)


def test_a_npy_file_is_not_taken_for_floats_but_printable_floats_are(programs):
    words = ["parsec", "streamcluster", 1, 1, 2, 0, 99, 9, "in.npy", "out.txt", 1]
    np.save("in.npy", np.ones((50, 2), "f"))
    programs.fails("is a .npy file", *words)
    Path("in.npy").write_bytes(b"AAAA" * 100)
    programs.fails("End its name in .txt", *words[:-2], "photo.jpg", 1, status=2)
    programs.run(*words)
    assert centres_in()[2] == pytest.approx(12.078431)
