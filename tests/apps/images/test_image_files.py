"""Images as users have them, good and bad."""

import io
import struct
import time
from pathlib import Path

import numpy as np
import pytest
from pictures import png_of, rows_of, scene, write_pgm
from PIL import Image


def saved(picture, kind, **how):
    file = io.BytesIO()
    picture.save(file, kind, **how)
    return file.getvalue()


def npy_of(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def luma(colours):
    return ((colours.astype(np.int64) @ [9798, 19235, 3735] + 16384) >> 15).astype(colours.dtype)


def forms(top):
    """Files, each with the grey image that it stands for."""
    grey = scene(41, 53, top=top)
    rgb = np.dstack([scene(41, 53, seed, top) for seed in (1, 2, 3)])
    big = grey.dtype.newbyteorder(">")
    digits = "\r\n".join("\t".join(map(str, row)) for row in grey)
    yield from (
        (content, grey)
        for content in (
            png_of(grey),
            png_of(np.dstack([grey, rgb[..., 0]]), interlaced=True),
            f"P5 # by a scanner\n# 7 7\n53\t41 #\n{top}\n".encode() + grey.astype(big).tobytes(),
            f"P5\r\n53 41\r\n{top}\r\n".encode() + grey.astype(big).tobytes(),
            f"\ufeffP2\r\n# caf\u00e9\r\n53 41\r\n{top}\r\n{digits}".encode(),
            npy_of(grey),
            npy_of(np.asfortranarray(grey.astype(big))),
        )
    )
    yield from (
        (content, luma(rgb))
        for content in (
            png_of(rgb, interlaced=True),
            png_of(np.dstack([rgb, grey])),
            f"P6\n53 41\n{top}\n".encode() + rgb.astype(big).tobytes(),
            npy_of(rgb),
            npy_of(np.asfortranarray(rgb)),
        )
    )
    if top > 255:
        return
    palette = Image.fromarray(rgb).quantize(16)
    yield saved(palette, "PNG", transparency=3), luma(np.array(palette.convert("RGB")))
    yield saved(Image.fromarray(grey > 99), "PNG"), (grey > 99).astype("B") * 255
    for picture, progressive in ((grey, False), (rgb, False), (rgb, True)):
        jpeg = saved(Image.fromarray(picture), "JPEG", progressive=progressive)
        decoded = Image.open(io.BytesIO(jpeg))
        decoded.draft("L", decoded.size)
        yield jpeg, np.array(decoded)


@pytest.mark.parametrize("top", [255, 65535])
def test_every_form_reads_as_its_grey_image(programs, top):
    for folder in ("given", "plain"):
        Path(folder).mkdir()
    for number, (content, grey) in enumerate(forms(top)):
        # The content decides, and not the ending.
        Path(f"given/{number:02} \u00e9t\u00e9.JPG").write_bytes(content)
        write_pgm(f"plain/{number:02}.pgm", grey)
    for folder in ("given", "plain"):
        programs.run("corners", folder, "-o", f"{folder}.csv", "--min-distance=0", "--window=2")
    given, plain = (
        [(row[0][6:8], row[1:]) for row in rows_of(f"{n}.csv")] for n in ("given", "plain")
    )
    assert len({number for number, _ in plain}) == len(list(forms(top)))
    assert given == plain


def test_a_jpeg_in_inks_has_the_corners_of_its_colours(programs):
    picture = Image.fromarray(scene())
    Path("inks.jpg").write_bytes(saved(picture.convert("CMYK"), "JPEG", quality=100))
    picture.save("grey.png")
    programs.run("corners", "inks.jpg", "grey.png", "-o", "corners.csv", "--max-corners=1")
    inks, grey = (np.array(row[1:], float) for row in rows_of())
    assert inks == pytest.approx(grey, rel=0.02)


def bad_files():
    grey = scene()
    png, jpeg = png_of(grey), saved(Image.fromarray(grey), "JPEG")
    size = jpeg.index(b"\xff\xc0") + 5
    return {
        "empty.png": (b"", "is empty"),
        "words.png": (b"hello", "is no PNG, JPEG"),
        "cut.png": (png[: len(png) // 2], "is truncated"),
        "flipped.png": (png[:99] + b"????" + png[103:], "is a damaged PNG"),
        "huge.png": (png_of(grey, claim=(10**6, 10**6)), "claims 1000000 x 1000000 pixels, past"),
        "boastful.png": (png_of(grey, True, (32000, 32000)), "is a damaged PNG"),
        "cut.jpg": (jpeg[: len(jpeg) // 2], "is truncated"),
        "huge.jpg": (jpeg[:size] + struct.pack(">HH", 65000, 65000) + jpeg[size + 4 :], "claims"),
        "cut.pgm": (b"P5 100 100 255 abc", "is truncated: its header claims 10000 bytes"),
        "huge.pgm": (b"P5 " + b"9" * 40 + b" 9999999999 255 ", "claims"),
        "none.pgm": (b"P5 0 9 255 ", "claims 0 x 9 pixels"),
        "header.pgm": (b"P5 12 x", "has no number for its height"),
        "digits.pgm": (b"P2 8 8 9 1 10", "has a pixel above its largest value"),
        "floats.npy": (npy_of(grey / 255), "holds float64"),
        "line.npy": (npy_of(grey.ravel()), "is no image"),
    }


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("program", ["corners", "srm"])
def test_each_bad_file_is_named_and_the_others_are_done(programs, program, ranks):
    bad = bad_files()
    for name, (content, _) in bad.items():
        Path(name).write_bytes(content)
    good = [write_pgm(name, scene()) for name in ("first.pgm", "last.pgm")]
    began = time.monotonic()
    result = programs.start(program, good[0], *bad, "missing", good[1], "-o", "out", ranks=ranks)
    assert time.monotonic() - began < 30
    assert result.returncode == 1
    for name, (_, cause) in bad.items():
        assert result.stderr.count(f'error: "{name}" {cause}') == 1, result.stderr
    assert '"missing": No such file' in result.stderr
    assert f"{len(bad) + 1} of {len(bad) + 3} images could not be read" in result.stderr
    if program == "corners":
        assert {row[0] for row in rows_of("out")} == set(good)
    else:
        features = np.load("out")
        assert np.isnan(features[1:-1]).all()
        assert (features[0] == features[-1]).all()


@pytest.mark.parametrize("program", ["corners", "srm"])
def test_without_a_good_image_nothing_is_written(programs, program):
    Path("folder").mkdir()
    programs.fails("is a folder with no images", program, "folder", "-o", "out")
    assert programs.start(program, "missing.png", "-o", "out").returncode == 1
    assert [path.name for path in Path().iterdir()] == ["folder"]
