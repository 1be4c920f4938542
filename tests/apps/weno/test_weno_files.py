"""What spillway-weno reads and writes."""

import json
import os
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from flows import CASES, arguments, centres, from_files, read, solve


def ramp(axes, **more):
    return {
        "grid": {"cells": [7, 5, 3][:axes], "lower": [1, 2, 3][:axes], "upper": [2, 4, 6][:axes]},
        "initial": {
            "density": "x + 10 * y + 100 * z",
            "velocity": ["x + 3 * y", "-x", "2 * z"][:axes],
            "pressure": "x * x",
        },
        "boundary": "outflow",
        "time": {"steps": 0},
        **more,
    }


def pixels_in(path):
    data = Path(path).read_bytes()
    width, height, depth, kind = struct.unpack(">IIBB", data[16:26])
    assert (data[:8], depth, kind) == (b"\x89PNG\r\n\x1a\n", 8, 2)
    packed, at = b"", 8
    while at < len(data):
        (size,) = struct.unpack(">I", data[at : at + 4])
        packed += data[at + 8 : at + 8 + size] if data[at + 4 : at + 8] == b"IDAT" else b""
        at += size + 12
    return width, height, zlib.decompress(packed)


@pytest.mark.parametrize(
    ("axes", "ending"),
    [(1, ""), (2, ""), (3, ""), (2, "vtkhdf"), (3, "vtkhdf"), (2, "xdmf"), (3, "xdmf")],
)
def test_vtk_finds_each_value_at_its_place(programs, axes, ending):
    python = os.environ.get("SPILLWAY_VTK_PYTHON", sys.executable)
    if subprocess.run(
        [python, "-c", "import vtkmodules"], capture_output=True, check=False
    ).returncode:
        pytest.skip("SPILLWAY_VTK_PYTHON does not name a Python with vtk")
    # With a kink at a face, each centre is still the middle of its cell.
    stretch = {"grid_stretch": {"y": "s < 0.4 ? s : 3 * s - 0.8"}} if ending else {}
    solve(programs, ramp(axes), gas_constant=287, time_start=2.5, **stretch)
    script = Path(__file__).with_name("read_with_vtk.py")
    found = subprocess.run(
        [python, script, f"out/final.{ending or 'vtkhdf'}"], capture_output=True, check=True
    )
    assert found.stderr == b""
    cells, fields = json.loads(found.stdout)
    assert ending == "xdmf" or fields == {"TimeValue": 2.5, "gamma": 1.4, "gas_constant": 287}
    assert len(cells) == np.prod([7, 5, 3][:axes])
    for cell in cells:
        x, y, z = cell["centre"][:axes] + [0] * (3 - axes)
        assert cell["density"] == pytest.approx([x + 10 * y + 100 * z])
        assert cell["velocity"] == pytest.approx([x + 3 * y, -x, 2 * z][:axes] + [0] * (3 - axes))
        assert cell["pressure"] == pytest.approx([x * x])


def test_a_snapshot_has_vtkhdfs_layout(programs):
    solve(programs, ramp(2))
    with h5py.File("out/final.vtkhdf") as file:
        attributes = file["VTKHDF"].attrs
        assert attributes["Type"] == np.bytes_("ImageData")
        assert list(attributes["WholeExtent"]) == [0, 7, 0, 5, 0, 1]
        assert list(attributes["Origin"]) == [1, 2, 0]
        assert list(attributes["Spacing"][:2]) == [1 / 7, 0.4]
        shapes = {name: cells.shape for name, cells in file["VTKHDF/CellData"].items()}
        assert shapes == {"density": (1, 5, 7), "velocity": (1, 5, 7, 3), "pressure": (1, 5, 7)}


def test_the_series_lists_each_snapshot_with_its_time(programs):
    solve(programs, ramp(1, time={"end": 0.025}, output={"interval": 0.01}), gas_constant=287)
    series = json.loads(Path("out/run.vtkhdf.series").read_text())
    assert series["file-series-version"] == "1.0"
    assert series["files"] == [
        *({"name": f"snapshot-000{n}.vtkhdf", "time": n / 100} for n in range(3)),
        {"name": "final.vtkhdf", "time": 0.025},
    ]
    with h5py.File("out/final.vtkhdf") as file:
        assert file["spillway"].attrs["gas_constant"] == 287


def test_history_has_volume_means(programs):
    result = solve(programs, ramp(3, time={"steps": 7}, output={"history": 3}))
    assert (
        Path("out/history.csv")
        .read_text()
        .startswith("step,time,dt,mass,energy,kinetic_energy,enstrophy\n0,0,0,")
    )
    assert list(result.history["step"]) == [0, 3, 6, 7]
    assert result.history["enstrophy"][0] == pytest.approx((3 + 1) ** 2 / 2)
    last, q = result.history[-1], result.conserved()
    kinetic = (q[1:4] ** 2).sum(axis=0) / q[0] / 2
    found = [last[name] for name in ("time", "mass", "energy", "kinetic_energy")]
    assert found == pytest.approx(
        [result.time, q[0].mean(), q[4].mean(), kinetic.mean()], rel=1e-13
    )


def test_taylor_green_starts_with_its_known_energy_enstrophy_and_decay(programs):
    history = solve(programs, "taylor-green", 3, grid_cells=[32] * 3, time_steps=4).history
    assert history["kinetic_energy"][0] == pytest.approx(0.125, rel=1e-12)
    assert history["enstrophy"][0] == pytest.approx(0.375, rel=2e-4)
    assert (0.125 - history["kinetic_energy"][-1]) / history["time"][-1] == pytest.approx(
        0.75 / 1600, rel=0.15
    )


def test_snapshots_fall_on_their_times_and_a_run_goes_on_from_one(programs):
    settings = {"grid_cells": [100], "time_end": 0.15, "output_interval": 0.05}
    whole = solve(programs, "sod", 1, **settings)
    assert [read("out", 1, f"snapshot-000{k}").time for k in range(4)] == [0, 0.05, 0.1, 0.15]
    rest = solve(
        programs, "sod", 1, output="rest", initial_snapshot="out/snapshot-0002.vtkhdf", **settings
    )
    names = ["final.vtkhdf", "history.csv", "run.vtkhdf.series"]
    assert sorted(os.listdir("rest")) == [*names, "snapshot-0002.vtkhdf", "snapshot-0003.vtkhdf"]
    assert rest.history["step"][-1] == whole.history["step"][-1]
    np.testing.assert_allclose(rest.density, whole.density, rtol=1e-11)


@pytest.mark.parametrize(("saved", "run"), [("float32", "float64"), ("float64", "float32")])
def test_a_snapshot_starts_a_run_of_the_other_precision_even_compressed(programs, saved, run):
    first = solve(programs, ramp(2, scheme={"precision": saved}))
    with h5py.File("out/final.vtkhdf") as source, h5py.File("packed.vtkhdf", "w") as packed:
        for name, cells in source["VTKHDF/CellData"].items():
            packed.create_dataset(f"VTKHDF/CellData/{name}", data=cells, compression="gzip")
    for start in ("packed.vtkhdf", "out/final.vtkhdf"):
        second = solve(
            programs, ramp(2, initial={"snapshot": start}), ranks=2, scheme_precision=run
        )
        np.testing.assert_allclose(second.conserved(), first.conserved(), rtol=1e-6)


def test_npy_files_of_any_type_and_order_are_found_beside_the_case(programs, monkeypatch):
    x, y = centres([7, 5], [1, 2], [2, 4])
    density = np.arange(1, 36).reshape(5, 7)
    Path("my flow").mkdir()
    monkeypatch.chdir("my flow")
    initial = from_files(density, [np.asfortranarray(x), y.astype(">f4")], x[None] * y)
    Path("case.yaml").write_text(json.dumps(ramp(2, initial=initial)))
    monkeypatch.chdir("..")
    programs.run("weno", "my flow/case.yaml", "--output", "a/b")
    result = read("a/b", 2)
    np.testing.assert_array_equal(result.density, density)
    np.testing.assert_allclose([*result.velocity, result.pressure], [x, y, x * y], rtol=1e-6)


def test_a_picture_has_the_slices_proportions_and_x_to_the_right(programs):
    case = ramp(3, output={"picture": {"field": "pressure", "slice": {"y": 3}}})
    run = programs.run("weno", *arguments(case, {}), "-o", "out")
    assert (
        f"out/final.png: pressure from {(15 / 14) ** 2:.6g} to {(27 / 14) ** 2:.6g}" in run.stdout
    )
    width, height, rows = pixels_in("out/final.png")
    assert (width, height) == (267, 801)
    assert list(rows[1:4]) == [16, 14, 56]  # No filter changes the first pixel, the lowest.


@pytest.mark.parametrize(
    ("field", "ends"), [("schlieren", (0, np.hypot(1, 10))), ("vorticity", (-4, 4))]
)
def test_pictures_of_derivatives(programs, field, ends):
    run = programs.run("weno", *arguments(ramp(2), {"output_picture": field}), "-o", "out")
    found = re.search(rf"{field} from (\S+) to (\S+)", run.stdout)
    assert found
    assert [float(end) for end in found.groups()] == pytest.approx(ends, rel=1e-5)


@pytest.mark.parametrize("path", sorted(CASES.glob("*.yaml")), ids=lambda path: path.stem)
def test_check_prints_a_case_that_checks_the_same_and_writes_nothing(programs, path):
    flags = ["--check", "--device-memory", "1GiB"]
    resolved = programs.run("weno", "--set", "scheme.order=7", path, *flags).stdout
    assert "order: 7" in resolved
    assert "prandtl: 0.7" in resolved
    assert ("short of that" in resolved) == (path.stem == "taylor-green")
    assert os.listdir() == []
    Path("again.yaml").write_text(resolved)
    assert programs.run("weno", "again.yaml", *flags).stdout == resolved


def test_a_run_that_goes_on_in_its_own_folder_keeps_its_history(programs):
    settings = {"grid_cells": [100], "time_start": 0, "output_interval": 0.05}
    Path("saved.yaml").write_text(
        programs.run("weno", *arguments("sod", settings), "--check").stdout
    )
    programs.run("weno", "saved.yaml", "-o", "out")
    whole = read("out", 1)
    again = programs.run(
        "weno",
        "saved.yaml",
        "-o",
        "out",
        "--force",
        "--set",
        "initial.snapshot=out/snapshot-0003.vtkhdf",
    )
    assert "earlier run" not in again.stderr
    history = read("out", 1).history
    np.testing.assert_array_equal(history["step"], whole.history["step"])
    np.testing.assert_allclose(history["dt"], whole.history["dt"], rtol=1e-9)
