"""HDF5 and NetCDF-4 files that say more than their cells. Zero steps of heat copy an array."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

NAN = np.nan


def copied(programs, name, *flags, ranks=1):
    result = programs.run("heat", name, "out.npy", "--steps", 0, "--force", *flags, ranks=ranks)
    assert "as it is stored" not in result.stderr
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("stored", "attributes", "meant"),
    [
        (np.array([685, -32767, 0], np.int16), {"scale_factor": 0.01, "add_offset": 273.15,
                                      "_FillValue": np.int16(-32767)}, [280, NAN, 273.15]),
        (np.array([1, -9999.9, 3], ">f4"), {"missing_value": [-9999.9, 3]}, [1, NAN, NAN]),
        (np.array([5, -2, -1], np.int8), {"_Unsigned": "true", "_FillValue": np.int8(-1)},
         [5, 254, NAN]),
        (np.array([-1, 2, 3], np.int16),
         {"_Unsigned": np.bytes_("True"), "scale_factor": np.array([2], np.float32)},
         [131070, 4, 6]),
        (np.array([0, 7, 251], np.uint8), {"valid_range": [1, 250], "add_offset": -1},
         [NAN, 6, NAN]),
        (np.array([-2, 0, 9], np.int16),
         {"valid_range": [9.0, 10.0], "add_offset": 10, "scale_factor": 0.5},
         [9, 10, NAN]),
        (np.array([1, 2, NAN], np.float64), {"_FillValue": NAN, "_Unsigned": "false"}, [1, 2, NAN]),
    ],
)  # fmt: skip
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_packed_cells_are_unpacked(programs, stored, attributes, meant, compression):
    with h5py.File("in.nc", "w") as file:
        file.create_dataset("T", data=stored, compression=compression).attrs.update(attributes)
    np.testing.assert_allclose(copied(programs, "in.nc"), meant, rtol=1e-15)


@pytest.mark.parametrize(
    ("dtype", "fill"), [("f4", 9.969209968386869e36), ("i2", -32767), ("u4", 2**32 - 1)]
)
def test_cells_that_netcdf_never_wrote_are_missing(programs, dtype, fill):
    with h5py.File("in.nc", "w") as file:
        file.create_dataset("T", (3,), dtype, chunks=(1,), fillvalue=fill)[1] = 5
        file["x"] = [0, 1, 2]
        file["T"].dims[0].attach_scale(file["x"])
    np.testing.assert_array_equal(copied(programs, "in.nc", "--dataset", "T"), [NAN, 5, NAN])


def test_a_scale_that_is_no_number_is_refused(programs):
    with h5py.File("in.nc", "w") as file:
        file.create_dataset("T", data=[1, 2]).attrs["scale_factor"] = "0.01"
    programs.fails("scale_factor that is not one number", "heat", "in.nc", "o.npy", "--steps", 0)


def test_a_flow_starts_from_unpacked_cells(programs):
    with h5py.File("in.nc", "w") as file:
        file.create_dataset("rho", data=np.array([[100, 300]], np.int16)).attrs["scale_factor"] = (
            0.01
        )
    Path("case.yaml").write_text(
        "{grid: {cells: [2], upper: [1]}, initial: {density: {file: in.nc}, pressure: 1},"
        " boundary: slip, time: {steps: 0}}"
    )
    programs.run("weno", "case.yaml", "-o", "out")
    assert np.loadtxt("out/history.csv", delimiter=",", skiprows=1)[3] == 2


def test_leading_axes_of_one_cell_are_dropped_down_to_three(programs):
    cells = np.arange(60.0).reshape(3, 4, 5)
    for shape, found in (((1, 3, 4, 5), (3, 4, 5)), ((1, 1, 1, 12, 5), (1, 12, 5))):
        np.save("in.npy", cells.reshape(shape))
        assert np.array_equal(copied(programs, "in.npy", ranks=2), cells.reshape(found))


def make_virtual(name, source, shape=(3,)):
    layout = h5py.VirtualLayout(shape, "f8")
    layout[:] = h5py.VirtualSource(source, "u", shape)
    with h5py.File(name, "w") as file:
        file.create_virtual_dataset("u", layout)


def test_a_virtual_dataset_needs_all_its_sources(programs):
    os.mkdir("data")
    with h5py.File("data/part.h5", "w") as file:
        file["u"] = [1.0, 2, 3]
    make_virtual("data/inner.h5", "/moved/from/here/part.h5")
    make_virtual("data/all.h5", "inner.h5")
    assert list(copied(programs, "data/all.h5")) == [1, 2, 3]
    copy = ["heat", "data/all.h5", "new.npy", "--steps", 0]
    with h5py.File("data/part.h5", "r+") as file:
        file.move("u", "v")
    programs.fails('part.h5" has no dataset "u"', *copy)
    os.remove("data/part.h5")
    programs.fails('part.h5" is missing', *copy, ranks=2)


def test_a_file_that_is_written_in_place_keeps_all_but_its_cells(programs):
    notes = {"units": "K", "names": ["a", "\u00e9"], "edges": np.eye(2), "none": h5py.Empty("f")}
    with h5py.File("a.h5", "w") as file:
        cells = file.create_dataset(
            "run/1/T", data=np.array([[[[2, 4, 6]]]], np.int16), compression="gzip"
        )
        cells.attrs.update(notes | {"scale_factor": 0.5})
        file.attrs["author"] = np.bytes_("me")
        file.create_group("empty").attrs["scale_factor"] = 7
        file["latest"] = h5py.SoftLink("/run/1")
        file["second name"] = cells
    for _ in range(2):
        programs.run("heat", "a.h5", "./a.h5", "--steps", 0, "--force", ranks=2)
    with h5py.File("a.h5") as file:
        assert file["run/1/T"][...].tolist() == [[[[1, 2, 3]]]]
        assert file["latest/T"] == file["second name"] == file["run/1/T"]
        found = file["run/1/T"].attrs
        assert found.keys() == notes.keys()
        assert all(np.array_equal(found[key], value) for key, value in notes.items())
        assert (file.attrs["author"], file["empty"].attrs["scale_factor"]) == (b"me", 7)

    programs.run("heat", "--shape", 3, "a.h5", "--steps", 0, "--force")
    with h5py.File("a.h5") as file:
        assert (list(file), dict(file.attrs)) == (["data"], {})


def test_in_place_keeps_a_user_block_and_a_large_attribute_and_follows_a_link(programs):
    with h5py.File("a.h5", "w", libver=("v108", "v110"), userblock_size=512) as file:
        file.create_dataset("g/t", data=[1.0, 2, 6]).attrs["table"] = np.arange(20_000)
        file["link"] = h5py.SoftLink("/g/t")
    with open("a.h5", "r+b") as file:
        file.write(b"MATLAB 7.3")
    programs.run("heat", "a.h5", "a.h5", "--dataset", "link", "--steps", 1, "--force")
    assert Path("a.h5").read_bytes().startswith(b"MATLAB 7.3")
    with h5py.File("a.h5") as file:
        np.testing.assert_allclose(file["g/t"], [1.6, 2.3, 5.1])
        assert file["link"].attrs["table"][-1] == 19_999


def test_a_newer_format_is_not_taken_for_damage(programs):
    with h5py.File("a.h5", "w") as file:
        file["u"] = np.arange(3.0)
        offset = file["u"].id.get_offset()
    content = Path("a.h5").read_bytes()
    layout = b"\3\1" + offset.to_bytes(8, "little")  # Its message: version 3, and contiguous.
    for newer in (content.replace(layout, b"\11" + layout[1:]), content[:8] + b"\11" + content[9:]):
        Path("a.h5").write_bytes(newer)
        for flags in ([], ["--dataset", "u"]):
            programs.fails("newer format", "heat", "a.h5", "o.npy", "--steps", 0, *flags)


def test_tiny_chunks_take_no_more_memory_than_none(programs):
    cells = np.arange(60_000 * 4, dtype="f4").reshape(-1, 4)
    peaks = []
    make_virtual("virtual.h5", "in.h5", cells.shape)
    for name, chunks in (("in.h5", None), ("in.h5", (1, 4)), ("virtual.h5", (1, 4))):
        with h5py.File("in.h5", "w") as file:
            dataset = file.create_dataset("u", cells.shape, "f4", chunks=chunks)
            for first in range(0, len(cells), 2000):
                dataset[first : first + 2000] = cells[first : first + 2000]
        command = programs.command("heat", name, "out.npy", "--steps", 0, "--force")
        # AddressSanitizer would otherwise keep freed memory.
        keep_none = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=0"}
        with subprocess.Popen(command, env=keep_none) as process:
            peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss / 1024)
        assert np.array_equal(np.load("out.npy"), cells)
        os.remove("out.npy")
    assert max(peaks) < peaks[0] + 64  # In MiB. One read of all the chunks would take 375.
