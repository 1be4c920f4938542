"""Runs on many images as users start them: what is left out, turned, named or too large."""

import os
from pathlib import Path

import numpy as np
import pytest
from pictures import corners_in, png_of, rows_of, scene, write_pgm
from PIL import Image, ImageOps


def skip_without_tiff(programs):
    Path("probe.tif").write_bytes(b"II*\0")
    if "without libtiff" in programs.start("corners", "probe.tif", "-o", "probe.csv").stderr:
        pytest.skip("this build was made without libtiff")


def test_what_a_folder_holds_beside_images_is_named(programs):
    os.makedirs("scans/inner")
    for name in ("a.png", "b.jfif", "c.bmp", "d.gif", ".hidden.png"):
        Image.fromarray(scene()).save(f"scans/{name}")
    for program, output in (("corners", "scans/c.csv"), ("srm", "f.npy")):
        said = programs.run(program, "scans", "-o", output, ranks=2).stderr
        assert said.count("left out") == 1
        assert all(f'"scans/{name}"' in said for name in ("c.bmp", "d.gif", "inner"))
    assert {row[0] for row in rows_of("scans/c.csv")} == {"scans/a.png", "scans/b.jfif"}


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("L", None),
        ("I;16", "tiff_lzw"),
        ("I;16B", None),
        ("RGB", "tiff_adobe_deflate"),
        ("RGBA", "packbits"),
        ("P", None),
        ("1", "group4"),
    ],
)
def test_a_tiff_has_the_corners_of_its_pixels(programs, mode, compression):
    skip_without_tiff(programs)
    if mode.startswith("I"):
        pixels = scene(top=65535)
        picture = Image.frombytes(mode, (130, 90), pixels.astype(">u2" if "B" in mode else "<u2"))
    else:
        colours = Image.fromarray(np.dstack([scene(seed=seed) for seed in range(4)]))
        picture = colours if mode == "RGBA" else colours.convert("RGB").convert(mode)
        pixels = np.array(picture.convert("RGBA"))
    os.mkdir("scans")
    picture.save("scans/a.TIFF", compression=compression, strip_size=2000)
    Path("a.png").write_bytes(png_of(pixels))
    np.testing.assert_array_equal(corners_in(programs, "scans"), corners_in(programs, "a.png"))


def test_a_tiff_that_is_no_single_picture_is_named(programs):
    skip_without_tiff(programs)
    picture = Image.fromarray(scene())
    picture.save("pages.tif", save_all=True, append_images=[picture])
    picture.convert("F").save("floats.tif")
    picture.save("cut.tif")
    os.truncate("cut.tif", 5000)
    picture.save("stack.tif", description="ImageJ=1.54\nimages=3\n")
    picture.save("damaged.tif", compression="jpeg")
    with open("damaged.tif", "r+b") as file:
        file.seek(500)
        file.write(b"\xff\xd9" * 50)
    said = programs.start("corners", ".", "-o", "c.csv").stderr.replace('"./', '"')
    assert '"stack.tif" is a TIFF with several planes' in said
    assert '"damaged.tif" is a TIFF that cannot be read' in said
    assert '"pages.tif" is a TIFF with several pages' in said
    assert '"floats.tif" is a TIFF whose samples' in said
    assert '"cut.tif" is a TIFF that cannot be read' in said


@pytest.mark.parametrize(
    ("name", "orientation"), [*(("p.jpg", n) for n in range(1, 9)), ("p.png", 8), ("p.tif", 6)]
)
def test_a_photograph_is_taken_the_way_up_that_it_is_shown(programs, name, orientation):
    if name == "p.tif":
        skip_without_tiff(programs)
    exif = Image.Exif()
    exif[0x112] = orientation
    picture = Image.fromarray(scene())
    picture.save(name, exif=exif)
    if name == "p.jpg":
        picture = Image.open(name)
    np.save("stored.npy", picture)
    picture.getexif()[0x112] = orientation
    np.save("shown.npy", ImageOps.exif_transpose(picture))
    found = corners_in(programs, name, "--overlay", "ours.png")
    np.testing.assert_array_equal(
        found, corners_in(programs, "shown.npy", "--overlay", "shown.png")
    )
    assert Path("ours.png").read_bytes() == Path("shown.png").read_bytes()
    found = corners_in(programs, name, "--ignore-orientation")
    np.testing.assert_array_equal(found, corners_in(programs, "stored.npy"))


def test_an_output_is_not_named_as_another_format_and_replaces_no_image(programs):
    for name in ("a.jpg", "b.jpg"):
        Image.fromarray(scene()).save(name)
    write_pgm("no ending", scene())
    np.save("cover.npy", scene())
    for cause, *words in (
        ("End its name in .csv", "corners", "-o", "a.jpg"),
        ("End its name in .csv", "corners", "-o", "new.NPY"),
        ("End its name in .png", "corners", "-o", "c.csv", "--overlay", "o.jpg"),
        ("End its name in .npy", "srm", "-o", "f.csv"),
        ("is an image", "corners", "-o", "no ending"),
        ("is an image", "srm", "-o", "cover.npy"),
    ):
        programs.fails(cause, *words, "b.jpg", "--force", status=2)
    programs.run("corners", "b.jpg", "-o", "corners.txt", "--overlay", "overlay")


@pytest.mark.parametrize(("program", "output"), [("corners", "c.csv"), ("srm", "f.npy")])
def test_an_image_too_large_for_memory_is_named_and_the_others_are_done(programs, program, output):
    if b"__asan_init" in Path(programs.command(program)[0]).read_bytes():
        pytest.skip("AddressSanitizer cannot start under a limit on the address space")
    Path("huge.png").write_bytes(png_of(np.zeros((9, 9, 4), "u1"), True, claim=(32768, 32768)))
    images = ["huge.png", write_pgm("good.pgm", scene())]
    limit = ["bash", "-c", 'ulimit -v 3000000; exec "$@"', "bash"]
    result = programs.start(program, *images, "-o", output, "--device", "cpu", wrapper=limit)
    assert result.returncode == 1
    assert '"huge.png" has 32768 x 32768 pixels, and there is not enough memory' in result.stderr
    assert Path(output).stat().st_size > 100


def test_an_image_too_large_for_the_budget_is_named_and_the_others_are_done(programs):
    wide = write_pgm("wide.pgm", np.tile(scene(30), (1, 16000)))
    good = write_pgm("good.pgm", scene())
    alone = corners_in(programs, good)
    words = [good, wide, good, "-o", "c.csv", "--device-memory", "16MiB"]
    result = programs.start("corners", *words, ranks=2)
    assert result.returncode == 1
    assert result.stderr.count('"wide.pgm" is too large') == 1
    assert len(rows_of("c.csv")) == 2 * len(alone)
