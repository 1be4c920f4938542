"""sw.load and sw.save, against the formats' own libraries."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, numbers

import spillway as sw

h5py = pytest.importorskip("h5py")
tifffile = pytest.importorskip("tifffile")
zarr = pytest.importorskip("zarr")

CELLS = numbers((11, 30, 17), "u2")
FIVE_AXES = numbers((2, 3, 4, 5, 6), "u2")


@pytest.fixture(autouse=True)
def runtime(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sw.Runtime(device_memory="64MiB", host_memory="16MiB", tile_planes=4) as runtime:
        yield runtime


def write_hdf5(cells, **options):
    with h5py.File("in.h5", "w", libver="earliest") as file:
        file.create_dataset("group/cells", data=cells, **options)
    return "in.h5"


def write_zarr(cells, name="in.zarr", **options):
    zarr.create_array(name, data=cells, **options)
    return name


def write_tiff(cells, **options):
    tifffile.imwrite("in.tif", cells, **{"photometric": "minisblack"} | options)
    return "in.tif"


def append_pages(cells):
    for page in cells:
        write_tiff(page, append=True)
    return "in.tif"


def write_folder(cells):
    Path("in").mkdir()
    Path("in/._z1.tif").write_text("what macOS leaves")
    for k, page in enumerate(cells):
        tifffile.imwrite(f"in/z{k / 4}.TIF", page)
    return "in"


def write_npy(cells):
    np.save("in.npy", cells)
    return "in.npy"


SOURCES = {
    "npy": write_npy,
    "npy in Fortran's order": lambda a: write_npy(np.asfortranarray(a.astype(">u2"))),
    "hdf5": lambda a: write_hdf5(a, chunks=True, compression="gzip"),
    "zarr 2": lambda a: write_zarr(a.astype(">u2"), zarr_format=2, order="F"),
    "zarr 3": lambda a: write_zarr(a, chunks=(2,) * a.ndim, shards=(8,) * a.ndim),
    "tiff": lambda a: write_tiff(a, byteorder=">"),
    "compressed tiff": lambda a: write_tiff(a, compression="zlib"),
    "h5py": lambda a: h5py.File(write_hdf5(a))["group/cells"],
    "memory map": lambda a: np.load(write_npy(a), mmap_mode="r"),
}


@pytest.mark.parametrize(
    "write", [*SOURCES.values(), append_pages, write_folder], ids=[*SOURCES, "pages", "folder"]
)
def test_a_source_is_read(write):
    assert_same(sw.load(write(CELLS)), CELLS)


@pytest.mark.parametrize("name", SOURCES)
def test_more_axes_are_indexed(name):
    stack = sw.load(SOURCES[name](FIVE_AXES))
    assert stack.shape == FIVE_AXES.shape
    assert_same(stack[1, -1], FIVE_AXES[1, -1])
    assert_same(list(stack[0])[1], FIVE_AXES[0, 1])
    with pytest.raises(ValueError, match="read-only"):
        stack[0, 0].fill(1)
    with pytest.raises(sw.UnsupportedError, match="leading"):
        stack[:, 0]


@pytest.mark.parametrize(
    "names",
    [
        [f"run3.{k}" for k in range(1, 13)],
        [f"tilt_{k}" for k in range(-30, 30, 5)],
        [f"tilt{k / 2:g}" for k in range(-5, 5)],
        [f"2024-03-15 scan-{k}" for k in range(12)],
    ],
)
def test_a_folder_is_in_the_order_of_its_numbers(names):
    for k, name in enumerate(names):
        tifffile.imwrite(f"{name}.tif", np.full((2, 2), k))
    assert np.asarray(sw.load("."))[:, 0, 0].tolist() == list(range(len(names)))


@pytest.mark.parametrize("names", [["z1.2", "z1.5", "z1.25"], ["z1", "z2", "dark"], ["z01", "z1"]])
def test_files_with_no_clear_order_are_loaded_as_a_list(names):
    paths = [f"{name}.tif" for name in names]
    for path, page in zip(paths, CELLS, strict=False):
        tifffile.imwrite(path, page)
    with pytest.raises(sw.FileError, match="Pass a list"):
        sw.load(".")
    assert_same(sw.load(paths), CELLS[: len(names)])


def test_parts_of_tensorstores_are_read_and_written():
    tensorstore = pytest.importorskip("tensorstore", reason="tensorstore is not installed")

    def opened(path):
        place = {"driver": "file", "path": path}
        return tensorstore.open({"driver": "zarr3", "kvstore": place}).result()

    part = sw.load(opened(write_zarr(FIVE_AXES))[:, 1:, :, 2:])[1, 1]
    sw.save(part, opened(write_zarr(FIVE_AXES[0] * 0, "out.zarr"))[1:, :, 2:], index=1)
    theirs = FIVE_AXES[0] * 0
    theirs[2, :, 2:] = FIVE_AXES[1, 2, :, 2:]
    assert_same(zarr.load("out.zarr"), theirs)


def test_a_frame_is_saved_by_its_index_and_not_into_a_copy():
    movie = np.zeros((3, *CELLS.shape), CELLS.dtype)
    with h5py.File(write_hdf5(movie), "a") as file:
        for target in (zarr.open_array(write_zarr(movie), mode="r+"), file["group/cells"]):
            with pytest.raises(sw.UsageError, match="index=k"):
                sw.save(CELLS, target[1])
            sw.save(CELLS, target, index=-2)
            assert_same(target[:], np.stack([movie[0], CELLS, movie[0]]))
    sw.save(CELLS, movie[1])
    assert_same(movie[1], CELLS)


@pytest.mark.parametrize("kind", ["u2", "c8"])
@pytest.mark.parametrize(
    ("name", "options", "read"),
    [
        ("out.npy", {}, np.load),
        ("out.h5", {}, lambda path: h5py.File(path)["data"][:]),
        ("out.zarr", {"chunks": (3, 7, 17)}, zarr.load),
        ("out.zarr", {"zarr_format": 2}, zarr.load),
        ("out.zarr", {"shards": (4, 8, 9)}, zarr.load),
        ("out.TIF", {}, tifffile.imread),
    ],
)
def test_a_file_is_written_and_replaced_only_if_asked(kind, name, options, read):
    cells = numbers(CELLS.shape, kind)
    sw.save(cells, name, **options)
    assert_same(read(name), cells)
    with pytest.raises(sw.FileError, match=r"exists.*overwrite=True"):
        sw.save(cells, name)
    sw.save(sw.load(name) + 1, name, overwrite=True, **options)
    assert_same(read(name), cells + 1)
    assert os.listdir() == [name]


@pytest.mark.parametrize("name", ["out.npy", "out.zarr", "out.tif"])
def test_a_failed_save_leaves_what_was_there(name):
    sw.save(CELLS, name)
    tiles = iter(range(2))
    with pytest.raises(StopIteration):
        sw.save(
            sw.map_overlap(lambda tile: tile + next(tiles), CELLS, 0, dtype="u2"),
            name,
            overwrite=True,
        )
    assert os.listdir() == [name]
    with sw.Runtime(device_memory="64MiB"):
        assert_same(sw.load(name), CELLS)


def test_a_store_that_is_replaced_under_an_array_raises():
    old = sw.load(write_zarr(CELLS))
    sw.save(CELLS + 1, "in.zarr", overwrite=True)
    with pytest.raises(sw.FileError, match="replaced"):
        np.asarray(old)


def test_cells_that_are_still_read_are_not_saved_over():
    with h5py.File(write_hdf5(CELLS), "a") as file:
        for source, target in [
            (file["group/cells"], file["group"]["cells"]),
            (write_zarr(CELLS), zarr.open("in.zarr", mode="r+")),
            (np.load(write_npy(CELLS), "r"), np.load("in.npy", "r+")),
        ]:
            with pytest.raises(sw.UsageError, match="still read"):
                sw.save(np.roll(sw.load(source), 3, 0), target)


def test_a_tiff_that_is_rewritten_under_an_array_raises():
    old = sw.load(write_tiff(CELLS))
    write_tiff(CELLS[:2])
    with pytest.raises(sw.FileError, match="has changed"):
        np.asarray(old)


def test_a_source_that_changes_between_two_readings_raises():
    source = np.load(write_npy(CELLS), "r+")
    a = sw.load(source)
    np.asarray(a)
    source[3] = 0
    with pytest.raises(sw.FileError, match="has changed"):
        np.asarray(a)


def test_half_floats_are_read_as_wider_ones():
    halves = numbers((3, 4, 5), "f2")
    for path in (write_npy(halves), write_tiff(halves)):
        with pytest.raises(sw.UnsupportedError, match=r"dtype=np\.float32"):
            sw.load(path)
        assert_same(sw.load(path, dtype="f4"), halves.astype("f4"))


def test_a_tiff_may_end_in_an_axis_of_one():
    assert_same(sw.load(write_tiff(CELLS[..., :1], compression="zlib")), CELLS[..., :1])


def test_netcdfs_packing_is_applied_if_asked():
    with h5py.File(write_hdf5(CELLS), "a") as file:
        file["group/cells"].attrs["scale_factor"] = 0.5
    assert_same(sw.load("in.h5", unpack=True), CELLS * np.float32(0.5))


def test_zarrs_packing_is_not_ignored_in_silence():
    write_zarr(CELLS, attributes={"scale_factor": 0.5})
    with pytest.warns(UserWarning, match="without regard to its scale_factor") as caught:
        sw.load("in.zarr")
    assert caught[0].filename == __file__


def test_a_look_at_a_large_array_moves_little_of_it():
    cells = numbers((160, 256, 256), "f4")
    with sw.Runtime(device_memory="64MiB") as runtime:
        a = sw.load(write_npy(cells))
        for key in np.s_[3, ::-1], np.s_[-1:-5:-1, 90:7:-2, ::-1], np.s_[5, 6, 7]:
            assert_same((a * 2)[key], (cells * 2)[key])
        assert a[-5:, ::2].max() == cells[-5:, ::2].max()
        assert runtime.statistics().bytes_to_device < cells.nbytes / 10


def test_bad_files_name_their_cause():
    group = zarr.open_group("two.zarr")
    group["a"], group["b/c"] = CELLS, CELLS + 1
    assert_same(sw.load("two.zarr", "b/c"), CELLS + 1)
    Path("empty").mkdir()
    Path("cut.tif").write_bytes(Path(write_tiff(CELLS)).read_bytes()[:3000])
    np.save("text.npy", np.array(["a"]))
    np.savez("both.npz", u=CELLS, v=CELLS)
    Path("old.nc").write_bytes(b"CDF\1" + bytes(28))
    for words, call in [
        ("a, b/c", lambda: sw.load("two.zarr")),
        ("no TIFF files", lambda: sw.load("empty")),
        ("missing.npy", lambda: sw.load("missing.npy")),
        ("cut.tif", lambda: sw.load("cut.tif")),
        ("text.npy", lambda: sw.load("text.npy")),
        ("one of: u, v", lambda: sw.load(np.load("both.npz"))),
        ("NetCDF-3", lambda: sw.load("old.nc")),
        ("np.stack", lambda: sw.load(["text.npy", "text.npy"])),
        ("index= is for", lambda: sw.save(CELLS, "out.zarr", index=0)),
        ("what format", lambda: sw.save(CELLS, "out.png")),
        ("array first", lambda: sw.save("out.npy", CELLS)),
        ("does not exist", lambda: sw.save(CELLS, "nowhere/out.zarr")),
        ("not replaced", lambda: sw.save(CELLS, "two.zarr", overwrite=True)),
        ("only an HDF5", lambda: sw.save(CELLS, "out.zarr", "raw")),
        ("one array", lambda: sw.load(write_zarr(CELLS), "raw")),
        ("would lose", lambda: sw.save(CELLS, write_hdf5(CELLS), "other", overwrite=True)),
        ("target is", lambda: sw.save(CELLS, np.empty(3))),
    ]:
        with pytest.raises(sw.Error, match=words):
            call()


def test_from_file_to_file_nothing_is_kept_although_variables_hold_it():
    ndimage = pytest.importorskip("scipy.ndimage")
    cells = numbers((256, 256, 512), "u2")
    theirs = ndimage.gaussian_filter(cells, 0.5)
    with sw.Runtime(device_memory="40MiB", host_memory="256MiB") as runtime:
        smooth = sw.ndimage.gaussian_filter(sw.load(write_npy(cells)), 0.5)
        sw.save(smooth[::2, ::2, ::2], "half.npy")
        traffic = runtime.statistics()
        assert (traffic.bytes_to_device, traffic.bytes_from_device) == (
            cells.nbytes,
            cells.nbytes / 8,
        )
        assert traffic.passes == 1
        assert_same(np.load("half.npy"), theirs[::2, ::2, ::2])
        assert_same(smooth, theirs)
