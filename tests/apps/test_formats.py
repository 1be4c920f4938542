"""Files as numpy and h5py write them. Zero steps of heat copy an array."""

from pathlib import Path

import h5py
import numpy as np
import pytest

CELLS = np.arange(5 * 6 * 7).reshape(5, 6, 7) % 101


def copied(programs, name, *flags, ranks=1):
    programs.run("heat", name, "out.npy", "--steps", 0, "--force", *flags, ranks=ranks)
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("dtype", "order", "version", "widened"),
    [
        ("<f8", "F", 1, "f8"),
        (">f8", "C", 2, "f8"),
        (">f4", "F", 3, "f4"),
        ("<f2", "C", 1, "f4"),
        (">i2", "F", 1, "f8"),
        ("<i8", "C", 3, "f8"),
        (">u4", "C", 2, "f8"),
        ("u1", "F", 1, "f8"),
        ("?", "C", 1, "f8"),
    ],
)
def test_npy_of_any_type_order_and_version(programs, dtype, order, version, widened):
    start = CELLS.astype(dtype, order=order)
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, start, (version, 0))
    result = copied(programs, "in.npy")
    assert result.dtype == widened
    assert np.array_equal(result, start)


def test_float32_is_widened_on_request(programs):
    np.save("in.npy", CELLS.astype("f4") / 7)
    result = copied(programs, "in.npy", "--dtype", "float64")
    assert result.dtype == "f8"
    assert np.array_equal(result, np.load("in.npy"))


@pytest.mark.parametrize("shape", [(2500, 1300), (130, 70, 150)])
def test_large_fortran_order_over_ranks_and_scratch(programs, shape):
    start = np.asfortranarray(np.random.default_rng(3).random(shape))
    np.save("in.npy", start)
    assert np.array_equal(copied(programs, "in.npy", "--host-memory", "2MiB", ranks=3), start)


def test_a_header_as_other_writers_spell_it(programs):
    header = b'{"shape":(2L,3L),"fortran_order":False,"descr":"=f8"}'
    cells = np.arange(6.0)
    Path("Données d'été.NPY").write_bytes(
        b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + cells.tobytes()
    )
    assert np.array_equal(copied(programs, "Données d'été.NPY"), cells.reshape(2, 3))


@pytest.mark.parametrize(
    "how",
    [
        {"dtype": "<f8"},
        {"dtype": ">i4"},
        {"dtype": "<f2"},
        {"dtype": ">f4", "chunks": (2, 4, 3), "compression": "gzip", "shuffle": True},
        {"dtype": "u1", "maxshape": (None, 6, 7), "fletcher32": True},
    ],
)
def test_hdf5_contiguous_or_chunked_behind_a_user_block(programs, how):
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        file.create_dataset("group/u", data=CELLS, **how)
    assert np.array_equal(copied(programs, "in.mat", ranks=2), CELLS)


def test_hdf5_links_and_unwritten_datasets(programs):
    with h5py.File("other.h5", "w") as file:
        file["u"] = CELLS
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        file["linked"] = h5py.ExternalLink("other.h5", "u")
        file.create_dataset("unwritten", (4, 3), "f8", fillvalue=2.5)
    assert np.array_equal(copied(programs, "in.h5", "--dataset", "linked"), CELLS)
    assert np.array_equal(
        copied(programs, "in.h5", "--dataset", "/unwritten"), np.full((4, 3), 2.5)
    )


def test_outputs_open_elsewhere_and_have_the_same_bytes_on_any_ranks(programs):
    np.save("in.npy", CELLS.astype("f4"))
    for name in ("out.npy", "out.raw", "one.h5"):
        programs.run("heat", "in.npy", name, "--steps", 0)
    programs.run("heat", "in.npy", "four.h5", "--steps", 0, ranks=4)
    assert Path("out.npy").read_bytes() == Path("in.npy").read_bytes()
    assert Path("out.raw").read_bytes() == CELLS.astype("f4").tobytes()
    assert Path("one.h5").read_bytes() == Path("four.h5").read_bytes()
    with h5py.File("four.h5") as file:
        assert file["data"].dtype == "f4"
        assert np.array_equal(file["data"], CELLS)


def test_the_output_dataset_can_be_named_for_any_input(programs):
    np.save("in.npy", CELLS)
    programs.run("heat", "in.npy", "out.h5", "--steps", 0, "--dataset", "fields/température")
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["fields/température"], CELLS)


def test_replacing_goes_through_a_link_and_keeps_the_mode(programs):
    np.save("real.npy", CELLS)
    Path("real.npy").chmod(0o640)
    Path("out.npy").symlink_to("real.npy")
    assert copied(programs, "out.npy").dtype == "f8"
    assert Path("out.npy").is_symlink()
    assert Path("real.npy").stat().st_mode & 0o777 == 0o640
