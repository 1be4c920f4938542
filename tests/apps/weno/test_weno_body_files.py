"""The ways to give a body's shape, and what is refused or warned of."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from flows import arguments, centres, solve
from shapes import binary_stl, bodies_in, box, drag_in, sphere, text_stl

BALL = "hypot(hypot(x - 0.03, y), z) - 0.5"


def stream(shape, steps=0, cells=(20, 20, 20), **body):
    axes = len(cells)
    return {
        "grid": {"cells": cells, "lower": [-1] * axes, "upper": [1] * axes},
        "gas": {"viscosity": 0.01},
        "initial": {"density": 1, "pressure": 1, "velocity": [0.4, 0, 0][:axes]},
        "boundary": "periodic",
        "bodies": [{"name": "ball", "shape": shape, "type": "no-slip", **body}],
        "time": {"steps": steps, "dt": 0.01},
    }


def saved(content, name="part.stl"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"file": name}


def test_a_sphere_has_the_same_drag_from_a_surface_an_array_and_an_expression(programs):
    solve(programs, stream(BALL, 12))
    expected, solid = drag_in("ball")[1], bodies_in()
    x, y, z = centres([20] * 3, -1, 1)
    np.save("ball.npy", np.sqrt((x - 0.03) ** 2 + y**2 + z**2) - 0.5)
    with h5py.File("ball.h5", "w") as file:
        file["distance"] = np.load("ball.npy").astype("f")
    placed = saved(binary_stl(sphere(500, 5))) | {"scale": 0.001, "offset": [0.03, 0, 0]}
    for shape in (placed, {"file": "ball.npy"}, {"file": "ball.h5", "dataset": "distance"}):
        solve(programs, stream(shape, 12), ranks=2)
        np.testing.assert_array_equal(bodies_in(), solid)
        np.testing.assert_allclose(drag_in("ball")[1][1:], expected[1:], rtol=0.01)


def test_every_way_to_save_a_surface_gives_the_same_forces(programs):
    triangles = sphere(0.6, 2)
    text = text_stl(triangles)
    mixed = triangles.copy()
    mixed[::3] = mixed[::3, ::-1]
    forces = []
    for content in (
        binary_stl(triangles),
        binary_stl(triangles[:, ::-1], b"\0") + b"\0\0",
        binary_stl([*mixed, np.zeros((3, 3))]),
        text,
        "\ufeff" + text.upper().replace("\n", "\r\n").replace("  ", "\t"),
        text_stl(triangles[:9]).replace("\n", "\r")
        + text_stl(triangles[9:]).replace(" 6.0", " +6.0"),
    ):
        solve(programs, stream(saved(content, "my part.STL"), 1))
        forces.append(drag_in("ball")[1])
    np.testing.assert_allclose(forces, [forces[0]] * len(forces), rtol=1e-6)


def test_boxes_that_overlap_pass_through_centres_and_end_at_a_face_are_one_solid(programs):
    low, high = [-0.5625, -0.3125, -1], [0.1875, 0.3125, 0.4375]
    parts = np.vstack([box(low, high), box([0, -0.5, -0.5], [3, 0.5, 0])])
    case = stream(saved(text_stl(parts)), 5, [16] * 3) | {"boundary": "slip"}
    assert np.isfinite(solve(programs, case).history["energy"]).all()
    x, y, z = centres([16] * 3, -1, 1)
    first = np.max([abs(x + 0.1875) - 0.375, abs(y) - 0.3125, z - 0.4375], axis=0)
    second = np.max([-x, abs(y) - 0.5, abs(z + 0.25) - 0.25], axis=0)
    decided = first != 0
    np.testing.assert_array_equal(bodies_in()[decided], (np.minimum(first, second) < 0)[decided])


@pytest.mark.parametrize(
    ("shape", "warning"),
    [
        ("hypot(x, y) - 0.3", ""),
        ("max(abs(x), abs(y)) - 0.31", ""),
        ("max(abs(y) - 0.25 * (x + 0.5), x - 0.7)", "thinner than the stencil, first in cell"),
        ("max(abs(y - 0.501) - 0.001, abs(x) - 0.5)", "at x = -0.475, y = 0.525"),
        ("hypot(x - 9, y) - 1", "this body has no cell"),
    ],
)
def test_thin_and_missing_parts_get_one_warning_and_run(programs, shape, warning):
    words = arguments(stream(shape, 3, [40, 40]), {})
    said = programs.run("weno", *words, "-o", "out", ranks=2).stderr
    assert said.count(warning or "bodies[0]") == (warning != "")


def test_a_run_with_bodies_resumes_to_the_same_bytes_and_only_with_the_same_shapes(programs):
    def run(steps, folder, *flags, **how):
        words = arguments(stream({"file": "part.stl"}, steps), {})
        return programs.start("weno", *words, "-o", folder, *flags, **how)

    saved(binary_stl(sphere(0.5, 2)))
    assert run(6, "whole").returncode == 0
    kept = ["--checkpoint", "kept", "--resume", "--force", "--checkpoint-every", 2]
    assert run(3, "out", *kept, ranks=2).returncode == run(6, "out", *kept).returncode == 0
    for name in ("final.vtkhdf", "forces.csv", "history.csv"):
        assert Path("out", name).read_bytes() == Path("whole", name).read_bytes()
    saved(binary_stl(sphere(0.51, 2)))
    assert "digest" in run(9, "out", *kept).stderr


def test_bad_surfaces_are_refused(programs):
    triangles = sphere(0.5, 1)
    text = text_stl(triangles)
    for cause, content in (
        ("is not a closed surface: it has a hole at the edge from (", binary_stl(triangles[1:])),
        ("it claims 32 triangles, and has 1000 bytes", binary_stl(triangles)[:1000]),
        ("not a finite number, in triangle 1", binary_stl(triangles * np.nan)),
        ("has no triangles", ""),
        ("its end, where STL has", text[: text.index("endloop", 999)]),
        ('has in line 4 "', text.replace(".", ",")),
        ('has in line 1 "v", where STL has "facet"', "v 0 0 0\nf 1 2 3\n"),
        ("is UTF-16", text.encode("utf-16")),
    ):
        words = arguments(stream(saved(content)), {})
        said = programs.fails(cause, "weno", *words, "--check").stderr
        assert 'bodies[0].shape.file: "part.stl"' in said


def test_bad_bodies_are_refused(programs):
    np.save("small.npy", np.ones((9, 9)))
    twice = stream(BALL)
    twice["bodies"] *= 2
    for cause, status, case in (
        ("and not a condition", 2, stream("x^2 + y^2 < 0.25")),
        ("cannot depend on t", 2, stream("x - t")),
        ("write a file as {file:", 2, stream("wing.stl")),
        ("needs a grid of three axes", 2, stream({"file": "a.stl"}, cells=[9, 9])),
        ("another body has this name", 2, twice),
        ("a name has up to 64", 2, stream(BALL, name="=1,2")),
        ('unknown key "temperature"', 2, stream(BALL, type="slip", temperature=1)),
        ("past the limit of 64", 2, twice | {"bodies": [{"shape": "x", "type": "slip"}] * 65}),
        ("but the grid needs (20, 20, 20)", 1, stream({"file": "small.npy"})),
        ("missing.stl", 1, stream({"file": "missing.stl"})),
    ):
        programs.fails(cause, "weno", *arguments(case, {}), "--check", status=status)
    for cause, case in (
        ("bodies[0]: the shape is not a number in cell (0, 0, 0)", stream("sqrt(x) - 0.5")),
        ("this shape is a mask", stream("x^2 + y^2 < 0.25 ? -1 : 0")),
        ("the bodies leave no gas", stream("x - 9")),
        ("bodies: the wall beside cell", stream(BALL, temperature="x")),
    ):
        result = programs.start("weno", *arguments(case, {}), "-o", "out")
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
