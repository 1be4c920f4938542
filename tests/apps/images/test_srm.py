"""spillway-srm against the authors' extractor, and against itself however it is run."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
from pictures import features_of, scene, write_pgm


def test_photographs_give_the_reference_s_features_in_every_bit(programs, reference):
    names = [reference / "srm" / name for name in ("seal1", "otter1", "seal1_crop_203x77")]
    features, beside = features_of(programs, *(f"{name}.pgm" for name in names))
    assert (features.shape, features.dtype) == ((3, 34671), np.float32)
    for row, name in zip(features, names, strict=True):
        np.testing.assert_array_equal(row, np.fromfile(f"{name}.srm.f32", "<f4"))
    with open(reference / "srm" / "submodels.tsv") as file:
        table = list(csv.reader(file, delimiter="\t"))[1:]
    listed = [
        [each["name"], str(each["length"]), str(each["offset"])] for each in beside["submodels"]
    ]
    assert listed == [row[:3] for row in table]


def test_made_up_images_give_the_digests_of_the_reference_s_features(programs):
    r, c = np.mgrid[:16, :24]
    write_pgm("flat.pgm", np.full((16, 24), 7, "B"))
    write_pgm("bowl.pgm", ((r * r + 3 * c * c + r * c) // 8 % 256).astype("B"))
    features, _ = features_of(programs, "flat.pgm", "bowl.pgm")
    assert [hashlib.sha256(row.tobytes()).hexdigest() for row in features] == [
        "6aa28d59f248af2281d38e8adcd9c1974fb0772803ada516593b6dc64e042936",
        "f30fadeab108ca75aaa69e7c612e1f2ddaaf6e40dc69842a27c561076862b31f",
    ]


def test_srmq1_is_the_submodels_of_the_smallest_step(programs):
    (whole,), beside = features_of(programs, write_pgm("a.pgm", scene()))
    chosen = [each for each in beside["submodels"] if each["name"].endswith("_q1")]
    expected = np.concatenate([whole[each["offset"] :][: each["length"]] for each in chosen])
    (small,), beside = features_of(programs, "a.pgm", "--model", "SRMQ1")
    assert (len(small), len(beside["submodels"]), beside["model"]) == (12753, 39, "srmq1")
    np.testing.assert_array_equal(small, expected)


def test_ranks_budgets_and_devices_give_the_same_bytes(programs):
    shapes = [(8, 8), (260, 500), (129, 130), (9, 1000), (700, 8)]
    names = [write_pgm(f"{i}.pgm", scene(*shape, i)) for i, shape in enumerate(shapes)]
    expected, beside = features_of(programs, *names)
    first = beside["submodels"][0]
    np.testing.assert_allclose(expected[:, : first["length"]].sum(1), 4, rtol=1e-5)
    for flags, ranks in ((("--device-memory", "256KiB"), 1), ((), 3), (("--device=cpu",), 1)):
        assert features_of(programs, *names, *flags, ranks=ranks)[0].tobytes() == expected.tobytes()


def test_rows_follow_the_arguments_and_a_folder_s_names(programs):
    Path("my folder/inner.png").mkdir(parents=True)
    inside = [f"my folder/{name}" for name in ("10.pgm", "9.PGM", "B.pgm", "a.pgm", "\u00e9.pgm")]
    order = ["z.pgm", *inside, "a.pgm"]
    for seed, name in reversed(list(enumerate(order))):
        write_pgm(name, scene(12, 12, seed))
    for name in ("notes.txt", "._a.pgm"):
        Path("my folder", name).write_text("no image")
    features, beside = features_of(programs, "z.pgm", "my folder", "a.pgm", ranks=2)
    assert (beside["files"], beside["failed"]) == (order, [])
    np.testing.assert_array_equal(features, features_of(programs, *order[::-1])[0][::-1])
    for _ in range(2):
        programs.run("srm", "my folder", "-o", "my folder/features.npy", "--force")
    assert len(np.load("my folder/features.npy")) == len(inside)


def test_sixteen_bits_and_tiny_images_are_refused_by_name(programs):
    images = {"deep.pgm": scene(top=65535), "tiny.pgm": scene(7, 99), "good.pgm": scene()}
    result = programs.start("srm", *(write_pgm(*each) for each in images.items()), "-o", "f.npy")
    assert result.returncode == 1
    assert '"deep.pgm" is a 16-bit image' in result.stderr
    assert '"tiny.pgm" is too small' in result.stderr
    assert [each["row"] for each in json.loads(Path("f.names.json").read_text())["failed"]] == [
        0,
        1,
    ]
    programs.fails("exists. Pass --force", "srm", "good.pgm", "-o", "f.npy")
    Path("f.npy").unlink()
    programs.fails('"f.names.json" exists', "srm", "good.pgm", "-o", "f.npy")
