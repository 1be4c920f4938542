"""Parts of files with many axes, and HDF5's chunks, as numpy and h5py write and read them."""

import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

STACK = np.random.default_rng(5).integers(0, 30_000, (3, 2, 9, 7, 3))


def restacked(programs, name, cells, *flags, ranks=1):
    programs.run("restack", name, "out.npy", cells, *flags, ranks=ranks)
    return np.load("out.npy")[::-1]


@pytest.mark.parametrize(
    ("shape", "cells", "dtype", "order", "ranks"),
    [
        (STACK.shape, "volume", ">f4", "C", 3),
        (STACK.shape, "volume", ">i2", "F", 2),
        (STACK.shape, "pixels", "<u2", "C", 1),
        ((3, 2, 1, 27, 7), "plane", "<f8", "F", 1),
        ((3, 2, 189), "line", "<f4", "F", 2),
        ((3, 2, 1, 189), "plane", ">f8", "F", 2),
    ],
)
def test_parts_of_npy_in_any_order(programs, shape, cells, dtype, order, ranks):
    start = STACK.reshape(shape).astype(dtype, order=order)
    np.save("in.npy", start)
    assert np.array_equal(restacked(programs, "in.npy", cells, ranks=ranks), start)


@pytest.mark.parametrize("shape", [(3, 2, 150, 200), (700, 3, 2, 2)])
def test_parts_in_fortran_order_that_are_long_or_far_apart(programs, shape):
    start = np.asfortranarray(np.random.default_rng(1).random(shape))
    np.save("in.npy", start)
    assert np.array_equal(restacked(programs, "in.npy", "plane"), start)


@pytest.mark.parametrize("cells", ["volume", "pixels"])
@pytest.mark.parametrize(
    "how",
    [
        {"dtype": ">f8"},
        {"dtype": "<i2", "chunks": (1, 1, 4, 4, 3)},
        {"dtype": ">u2", "chunks": (2, 2, 4, 5, 2), "compression": "gzip", "shuffle": True},
        {"dtype": "<f8", "chunks": (2, 1, 16, 2, 4), "maxshape": (None,) * 5, "fletcher32": True},
        {"dtype": "<i4", "chunks": (2, 1, 4, 4, 2), "scaleoffset": 0},
    ],
)
def test_parts_of_hdf5(programs, how, cells):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=STACK, **how)
    assert np.array_equal(restacked(programs, "in.h5", cells, "--tile-planes", 1, ranks=2), STACK)


def test_parts_of_a_virtual_dataset_into_hdf5(programs):
    layout = h5py.VirtualLayout(STACK.shape, "i4")
    for t, frame in enumerate(STACK):
        with h5py.File(f"{t}.h5", "w") as file:
            source = file.create_dataset("u", data=frame, dtype="i4", compression="gzip")
            layout[t] = h5py.VirtualSource(source)
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("u", layout)
    programs.run("restack", "in.h5", "out.h5", "volume", ranks=3)
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["data"], STACK[::-1])


def test_a_stack_may_replace_its_input(programs):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=STACK, compression="gzip")
    programs.run("restack", "in.h5", "in.h5", "volume", ranks=2)
    with h5py.File("in.h5") as file:
        assert np.array_equal(file["data"], STACK[::-1])


@pytest.mark.parametrize("libver", ["earliest", ("v110", "v110")])
def test_chunks_that_are_missing_or_have_skipped_a_filter(programs, libver):
    with h5py.File("in.h5", "w", libver=libver) as file:
        how = {"chunks": (1, 1, 4, 4), "compression": "gzip", "shuffle": True, "fillvalue": 2.5}
        cells = file.create_dataset("u", (2, 1, 10, 8), "<f4", **how)
        cells[0, 0, 3:5, 1] = 7
        raw = np.arange(16, dtype="<f4").tobytes()
        cells.id.write_direct_chunk((1, 0, 0, 4), zlib.compress(raw), filter_mask=0b01)
        cells.id.write_direct_chunk((1, 0, 8, 0), raw, filter_mask=0b11)
    with h5py.File("in.h5") as file:
        assert np.array_equal(restacked(programs, "in.h5", "plane", ranks=2), file["u"])


@pytest.mark.parametrize("dtype", ["u1", "<f8"])
def test_filters_in_the_order_of_netcdf(programs, dtype):
    start = np.random.default_rng(2).integers(0, 256, (1, 2, 70, 90)).astype(dtype)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk((1, 1, 33, 45))
    creation.set_fletcher32()
    creation.set_shuffle()
    creation.set_deflate(1)
    with h5py.File("in.h5", "w") as file:
        kind, space = h5py.h5t.py_create(start.dtype), h5py.h5s.create_simple(start.shape)
        h5py.Dataset(h5py.h5d.create(file.id, b"u", kind, space, creation))[...] = start
    assert np.array_equal(restacked(programs, "in.h5", "plane"), start)


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"fletcher32": True}, "does not match its checksum"),
        ({"compression": 4}, "cannot be inflated"),
    ],
)
def test_a_damaged_chunk_ends_every_rank(programs, how, cause):
    with h5py.File("in.h5", "w") as file:
        cells = file.create_dataset("u", data=STACK, chunks=(1, 1, 3, 7, 3), **how)
        place = cells.id.get_chunk_info(5).byte_offset + 20
    content = bytearray(Path("in.h5").read_bytes())
    content[place] ^= 0x10
    Path("in.h5").write_bytes(content)
    cause = f'"in.h5" is damaged: a chunk {cause}'
    programs.fails(cause, "restack", "in.h5", "out.npy", "volume", ranks=3)


@pytest.mark.parametrize(("chunk", "streams"), [((8, 32, 32), True), ((64, 64, 64), False)])
def test_compressed_hdf5_streams_if_a_chunk_fits_the_budget(programs, chunk, streams):
    start = np.random.default_rng(4).integers(0, 99, (1, 1, 400, 64, 64), "u2")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=start, chunks=(1, 1, *chunk), compression=1, shuffle=True)
    budgets = ["--host-memory", "2MiB", "--tile-planes", 3]
    _, report = programs.report("restack", "in.h5", "out.npy", "volume", *budgets)
    assert np.array_equal(np.load("out.npy"), start)
    assert (report["bytes_to_scratch"] == 0) == streams
    assert report["peak_host_bytes"] <= 2 * 2**20
