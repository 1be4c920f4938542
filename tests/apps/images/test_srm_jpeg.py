"""spillway-srm's models for JPEG against the authors' extractors, numpy and libjpeg."""

import csv
import os
from pathlib import Path

import jpeg_models
import numpy as np
import pytest
from pictures import features_of, scene
from PIL import Image

ALL = ("--model", "ccjrm,dctr,gfr")


def save(name, pixels, **how):
    Image.fromarray(pixels).save(name, "JPEG", **how)
    return name


def made_up(name, rows, columns, table):
    """Writes a file of random coefficients, and returns them."""
    shape = (-(-rows // 8), -(-columns // 8), 8, 8)
    spread = 9 / (1 + jpeg_models.K + jpeg_models.N)
    plane = jpeg_models.plane_of(np.random.default_rng(rows).laplace(0, spread, shape).astype(int))
    Path(name).write_bytes(jpeg_models.jpeg_of(plane, table, rows, columns))
    return plane


def standard_table(quality):
    with Image.open(save("table.jpg", scene(8, 8), quality=quality)) as picture:
        return np.reshape(picture.quantization[0], (8, 8))


def test_photographs_give_the_reference_s_features(programs, reference):
    names = [reference / "jpeg" / name for name in ("seal1", "otter1")]
    features, _ = features_of(programs, *(f"{name}.jpg" for name in names), *ALL)
    for row, name in zip(features, names, strict=True):
        parts = [np.fromfile(f"{name}.{model}.f32", "<f4") for model in ALL[1].split(",")]
        np.testing.assert_allclose(row, np.concatenate(parts), rtol=0, atol=1e-7)
    _, beside = features_of(programs, save("a.jpg", scene()), "--model", "ccjrm")
    with open(reference / "jpeg" / "submodels.tsv") as file:
        table = list(csv.reader(file, delimiter="\t"))[1:]
    assert [(each["name"], each["length"], each["offset"]) for each in beside["submodels"]] == [
        (row[0] + ending, int(row[1]), int(row[column]))
        for ending, column in (("", 2), ("_ref", 3))
        for row in table
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "quality", "dctr_step", "gfr_step"),
    [(25, 25, 95, 0.8, 0.5), (43, 139, 40, 10, 4.625), (137, 32, 100, 0.2, 0.125)],
)
def test_odd_sizes_give_numpy_s_features(programs, rows, columns, quality, dctr_step, gfr_step):
    table = standard_table(quality)
    plane = made_up("a.jpg", rows, columns, table)
    (row,), _ = features_of(programs, "a.jpg", "--model", "jrm,dctr,gfr")
    expected = [
        jpeg_models.jrm(plane),
        jpeg_models.dctr(plane, table, dctr_step),
        jpeg_models.gfr(plane, table, gfr_step),
    ]
    np.testing.assert_allclose(row, np.concatenate(expected), rtol=0, atol=1e-7)


def test_calibration_is_libjpeg_s_decoding_and_encoding(programs):
    shapes = [(25, 25), (32, 41), (71, 150), (140, 36)]
    for i, shape in enumerate(shapes):
        stark = np.clip(3 * scene(*shape, i).astype(int) - 200, 0, 255).astype("B")
        with Image.open(save(f"a{i}.jpg", stark, quality=30 + 23 * i)) as picture:
            cropped = np.array(picture)[4:-4, 4:-4]
            padded = np.pad(cropped, [(0, max(25 - n, 0)) for n in cropped.shape], "edge")
            save(f"b{i}.jpg", padded, qtables=picture.quantization)
    calibrated, _ = features_of(programs, *(f"a{i}.jpg" for i in range(4)), "--model", "ccjrm")
    plain, _ = features_of(programs, *sorted(Path().glob("*.jpg")), "--model", "jrm")
    np.testing.assert_array_equal(calibrated[:, :11255], plain[:4])
    # Cropped, the first has too few blocks to be a file of its own.
    np.testing.assert_array_equal(calibrated[2:, 11255:], plain[6:])
    assert np.isfinite(calibrated).all()


def test_every_way_to_store_one_luminance_gives_the_same_features(programs):
    grey = scene(37, 51)
    colour = Image.merge("YCbCr", [Image.fromarray(scene(37, 51, seed)) for seed in range(3)])
    save("0.jpg", grey)
    save("1.jpg", grey, progressive=True)
    save("2.jpg", grey, optimize=True, comment="text", exif=b"Exif\0\0" + bytes(5000))
    for subsampling in range(3):
        colour.save(f"3{subsampling}.jpg", subsampling=subsampling, progressive=subsampling > 0)
    Path("4.jpg").write_bytes(Path("0.jpg").read_bytes() + b"a trailer")
    features, _ = features_of(programs, ".", *ALL)
    assert len(features) == 7
    assert (features == features[0]).all()


def test_models_are_joined_in_the_order_given(programs):
    save("a.jpg", scene(40, 50))
    order = ["gfr", "srmq1", "dctr"]
    (joined,), beside = features_of(programs, "a.jpg", "--model", "GFR, srmq1,dctr")
    assert beside["model"] == ",".join(order)
    listed = iter(beside["submodels"])
    for model in order:
        (row,), alone = features_of(programs, "a.jpg", "--model", model)
        for own, prefixed in zip(alone["submodels"], listed, strict=False):
            assert prefixed["name"] == f"{model}_{own['name']}"
            np.testing.assert_array_equal(
                joined[prefixed["offset"] :][: prefixed["length"]],
                row[own["offset"] :][: own["length"]],
            )
    assert len(joined) == 17000 + 12753 + 8000


def test_ranks_budgets_and_devices_give_the_same_bytes(programs):
    shapes = [(25, 25), (130, 321), (260, 40), (33, 1000)]
    names = [save(f"{i}.jpg", scene(*shape, i), quality=90) for i, shape in enumerate(shapes)]
    expected = features_of(programs, *names, *ALL)[0].tobytes()
    for flags, ranks in ((("--device-memory", "512KiB"), 1), (("--device=cpu",), 3)):
        assert features_of(programs, *names, *ALL, *flags, ranks=ranks)[0].tobytes() == expected
    tall = (save("tall.jpg", scene(1000, 70)), "--model", "dctr")
    tight = features_of(programs, *tall, "--device-memory", "256KiB")[0]
    assert tight.tobytes() == features_of(programs, *tall)[0].tobytes()


def test_another_table_takes_the_nearest_quality_with_a_warning_or_the_one_given(programs):
    table = standard_table(75)
    table[7, 7] += 1
    plane = made_up("a.jpg", 32, 32, table)
    words = ["a.jpg", "a.jpg", "table.jpg", "--model", "dctr,gfr"]
    save("table.jpg", scene())
    said = programs.run("srm", *words, "-o", "f.npy", ranks=2).stderr
    assert said.count("quantisation table") == 1
    assert '"a.jpg" has no standard quantisation table' in said
    assert "quality, 75. So it is with 1 more" in said
    np.testing.assert_allclose(
        np.load("f.npy")[0, :8000], jpeg_models.dctr(plane, table, 4), atol=1e-7
    )
    features, beside = features_of(programs, *words, "--quality", 2, "--gfr-step", 1.5)
    expected = [jpeg_models.dctr(plane, table, 100), jpeg_models.gfr(plane, table, 1.5)]
    np.testing.assert_allclose(features[0], np.concatenate(expected), atol=1e-7)
    assert (beside["quality"], beside["gfr_step"]) == (2, 1.5)


def test_bad_files_are_named_and_the_others_are_done(programs):
    good = Path(save("good.jpg", scene())).read_bytes()
    Image.fromarray(scene()).save("picture.jpg", "PNG")
    Image.fromarray(scene()).convert("CMYK").save("inks.jpg")
    save("tiny.jpg", scene(24, 99))
    made_up("zero.jpg", 32, 32, np.zeros(64, int))
    layered = Path(save("scans.jpg", scene(), progressive=True)).read_bytes()
    # A refinement of the first AC coefficient that ends the band in all 204 blocks at once.
    empty_scan = b"\xff\xda\0\x08\x01\x01\0\x01\x01\0\x26\x7f"
    codes = b"\xff\xc4\0\x14\x10\x01" + bytes(15) + b"\x70"
    frame = good.index(b"\xff\xc0") + 5
    Path("scans.jpg").write_bytes(
        layered[:-2] + codes + empty_scan.replace(b"\x26", b"\x4c") * 300 + b"\xff\xd9"
    )
    Path("huge.jpg").write_bytes(good[:frame] + b"\xf0\0\xf0\0" + good[frame + 4 :])
    Path("cut.jpg").write_bytes(good[: len(good) // 2])
    Path("empty.jpg").touch()
    os.mkfifo("pipe.jpg")
    causes = {
        "picture.jpg": "is no JPEG",
        "inks.jpg": "is a JPEG in RGB or CMYK",
        "tiny.jpg": "is too small",
        "zero.jpg": "has a quantisation step of 0",
        "scans.jpg": "has more scans than the limit",
        "huge.jpg": "claims 61440 x 61440 pixels",
        "cut.jpg": "is truncated",
        "empty.jpg": "is empty",
        "pipe.jpg": "",
        "missing.jpg": "",
    }
    result = programs.start("srm", *causes, "good.jpg", *ALL, "-o", "f.npy", ranks=2)
    assert result.returncode == 1
    for name, cause in causes.items():
        assert result.stderr.count(f'"{name}" {cause}'.strip()) == 1, result.stderr
    assert np.isnan(np.load("f.npy")[:-1]).all()
    np.testing.assert_array_equal(np.load("f.npy")[-1:], features_of(programs, "good.jpg", *ALL)[0])


def test_wrong_flags_are_refused(programs):
    for cause, *words in (
        ("dctr is named twice", "--model", "dctr,DCTR"),
        ('"" is not one of srm', "--model", "dctr,"),
        ("--quality is for", "--model", "jrm", "--quality", 75),
        ("--gfr-step is for", "--model", "dctr", "--gfr-step", 1),
        ("give 1 to 100", "--model", "dctr", "--quality", 0),
    ):
        programs.fails(cause, "srm", "a.jpg", "-o", "f.npy", *words, status=2)
