"""spillway-corners against the definition in numpy, OpenCV, and known geometry."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view as windows
from pictures import corners_in, rows_of, scene, write_pgm
from PIL import Image

ALL = ("--max-corners", 0, "--min-distance", 0, "--whole-pixels")


def responses_of(image, gradient, response, window):
    smooth, sign = ([1, 2, 1], [-1, 0, 1]) if gradient == "sobel" else ([1] * 9, range(-4, 5))
    mask = np.outer(smooth, np.sign(sign))
    around = windows(np.pad(image.astype(np.int64), len(smooth) // 2, "reflect"), mask.shape)
    gx, gy = ((around * each).sum((2, 3)) for each in (mask, mask.T))
    scale = (float(mask[mask > 0].sum()) * np.iinfo(image.dtype).max * window) ** 2
    reach = (window // 2, (window - 1) // 2)
    a, b, c = (
        windows(np.pad(product, reach, "reflect"), (window, window)).sum((2, 3)) / scale
        for product in (gx * gx, gx * gy, gy * gy)
    )
    if response == "harris":
        return (a * c - b * b - 0.04 * (a + c) ** 2).astype(np.float32)
    return np.linalg.eigvalsh(np.array([[a, b], [b, c]]).transpose(2, 3, 0, 1))[..., 0].astype("f")


def peaks_of(r, quality=0.01):
    inner = r[1:-1, 1:-1]
    y, x = np.nonzero((inner == windows(r, (3, 3)).max((2, 3))) & (inner > quality * r.max()))
    return np.array(sorted(zip(inner[y, x], y + 1, x + 1, strict=True))[::-1])[:, ::-1]


@pytest.mark.parametrize(
    ("gradient", "response", "window", "shape", "top"),
    [
        ("box", "klt", 9, (90, 130), 255),
        ("box", "harris", 31, (97, 65), 255),
        ("box", "harris", 9, (70, 70), 65535),
        ("box", "klt", 5, (7, 50), 255),
        ("sobel", "klt", 2, (33, 64), 65535),
        ("sobel", "harris", 6, (64, 33), 255),
    ],
)
def test_corners_are_the_peaks_of_the_defined_response(
    programs, gradient, response, window, shape, top
):
    image = scene(shape[0], shape[1], top=top)
    how = ("--gradient", gradient, "--response", response, "--window", window)
    found = corners_in(programs, write_pgm("a.pgm", image), *how, *ALL)
    expected = peaks_of(responses_of(image, gradient, response, window))
    assert found[:, :2].tolist() == expected[:, :2].tolist()
    assert found[:, 2] == pytest.approx(expected[:, 2], rel=1e-6)


def test_spacing_and_the_limit_are_greedy_also_over_many_bands(programs):
    image = scene(300, 400)
    peaks = peaks_of(responses_of(image, "sobel", "klt", 3), 1e-4)[:, :2]
    kept = peaks[:1]
    for peak in peaks:
        if np.hypot(*(kept - peak).T).min() >= 60.5:
            kept = np.vstack([kept, peak])
    how = (write_pgm("a.pgm", image), "--gradient=sobel", "--quality=1e-4", "--min-distance=60.5")
    for most in (1, len(kept) - 1, 0):
        found = corners_in(programs, *how, "--max-corners", most, "--whole-pixels")
        assert found[:, :2].tolist() == kept[: most or None].tolist()


@pytest.mark.parametrize("photograph", ["seal1.pgm", "otter1.pgm"])
def test_sobel_gives_opencv_s_corners_of_photographs(programs, reference, photograph):
    python = os.environ.get("SPILLWAY_OPENCV_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import cv2"], capture_output=True, check=False).returncode:
        pytest.skip("SPILLWAY_OPENCV_PYTHON does not name a Python with OpenCV")
    image = reference / "srm" / photograph
    settings = [("klt", 3, 500, 0.01, 10), ("harris", 5, 0, 0.01, 3), ("klt", 8, 200, 0.05, 0)]
    command = [python, Path(__file__).with_name("with_opencv.py"), image, json.dumps(settings)]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    flags = ("--response", "--window", "--max-corners", "--quality", "--min-distance")
    for setting, (places, responses) in zip(settings, theirs, strict=True):
        how = [word for pair in zip(flags, setting, strict=True) for word in pair]
        found = corners_in(programs, image, "--gradient", "sobel", *how)
        assert len(places) > 10
        # OpenCV rounds its sums to float32, so responses that close may change places.
        theirs_at = dict(zip(map(tuple, places), responses, strict=True))
        ours = [tuple(place) for place in np.rint(found[:, :2])]
        assert sorted(ours) == sorted(theirs_at)
        assert [theirs_at[place] for place in ours] == pytest.approx(responses, rel=1e-5)
        assert found[:, 2] == pytest.approx(responses, rel=1e-4)


def test_positions_follow_a_shift_of_less_than_a_pixel(programs):
    y, x = np.mgrid[:64, :64]
    for centre in [(31.0, 30.0), (31.3, 29.8), (30.6, 30.45)]:
        spot = np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 8)
        write_pgm("a.pgm", (65535 * spot).astype(np.uint16))
        found = corners_in(programs, "a.pgm", "--window", 11, "--response=harris")
        assert found[0, :2] == pytest.approx(centre, abs=0.1)


def test_ranks_budgets_and_devices_give_the_same_bytes(programs, on_gpu):
    y, x = np.mgrid[: 4000 if on_gpu else 400, :600]
    # The board has more equal corners than a small budget can list at once.
    images = (
        write_pgm("a.pgm", scene(400, 600)),
        write_pgm("b.pgm", ((y // 4 + x // 4) % 2).astype("B")),
    )
    how = (*images, "--max-corners", 0, "--min-distance", 0, "--gradient", "sobel")
    assert len(corners_in(programs, *how)) > 50_000
    expected = Path("corners.csv").read_bytes()
    tight = ("--device-memory", "8MiB" if on_gpu else "512KiB")
    for flags, ranks in (
        (tight, 1),
        ((), 4),
        ((*tight, "--tile-planes=7"), 3),
        (("--device=cpu",), 1),
    ):
        corners_in(programs, *how, *flags, ranks=ranks)
        assert Path("corners.csv").read_bytes() == expected


def test_flat_and_tiny_images_have_no_corners(programs):
    shapes = [(40, 40), (1, 1), (2, 50), (3, 3)]
    names = [write_pgm(f"{i}.pgm", np.full(shape, 9, "B")) for i, shape in enumerate(shapes)]
    assert len(corners_in(programs, *names, ranks=2)) == 0


def test_the_overlay_marks_each_corner_on_the_image(programs):
    image = scene()
    found = corners_in(programs, write_pgm("a.pgm", image), "--overlay", "marks.png", ranks=2)
    picture = np.array(Image.open("marks.png"))
    marked = picture[..., 0] != picture[..., 1]
    x, y = np.rint(found[:, :2]).astype(int).T
    assert marked[y, x].all()
    assert marked.mean() < 0.3
    assert (picture[..., 0] == image)[~marked].all()


def test_names_stay_text_in_the_table(programs):
    names = ['say "caf\u00e9", twice.PGM', "two\nlines.pgm", "=1+1.pgm", "@a.pgm", "\t=b.pgm", "-c"]
    for name in names:
        write_pgm(name, scene())
    programs.run("corners", "-o", "corners.csv", "--max-corners", 1, "--", *names)
    assert [row[0] for row in rows_of()] == names[:2] + ["./" + name for name in names[2:]]


def test_wrong_usage_loses_nothing(programs):
    run = ("corners", write_pgm("a.pgm", scene()), "-o")
    programs.fails("both as an image and as an output", *run, "a.pgm", "--force", status=2)
    programs.fails("--window: give 2 to 31", *run, "c.csv", "--window", 32, status=2)
    programs.fails("name the same file", *run, "c", "--overlay", "./c", status=2)
    programs.fails("is for one image", *run, "c.csv", "a.pgm", "--overlay", "o.png", status=2)
    programs.fails("among the images", "corners", ".", "-o", "c", "--overlay=a.pgm", status=2)
    Path("c.csv").write_text("mine")
    programs.fails("exists. Pass --force", *run, "c.csv", ranks=2)
