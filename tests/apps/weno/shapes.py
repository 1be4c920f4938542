"""Surfaces for bodies, and what a run says of them."""

import itertools
import struct
from pathlib import Path

import h5py
import numpy as np
from flows import table


def sphere(radius, halvings):
    """An octahedron's triangles, each cut into four so many times, facing outwards."""
    triangles = np.array(
        [np.diag(signs)[:: np.prod(signs)] for signs in itertools.product([1, -1], repeat=3)], float
    )
    for _ in range(halvings):
        a, b, c = triangles.swapaxes(0, 1)
        ab, bc, ca = a + b, b + c, c + a
        triangles = np.hstack([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]).swapaxes(0, 1)
        triangles /= np.linalg.norm(triangles, axis=2, keepdims=True)
    return radius * triangles


def box(low, high):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]])
    faces = [
        np.roll(np.c_[np.full(6, side), corners[:: 2 * side - 1]], axis, 1)
        for axis in range(3)
        for side in (0, 1)
    ]
    return np.where(np.reshape(faces, (12, 3, 3)), high, low)


def binary_stl(triangles, title=b"solid, as some writers start a binary file"):
    records = b"".join(struct.pack("<12x9f2x", *each.ravel()) for each in triangles)
    return title.ljust(80) + struct.pack("<I", len(triangles)) + records


def text_stl(triangles):
    lines = ["solid a part"]
    for each in np.asarray(triangles, "f"):
        corners = [f"    vertex {x:.8e} {y:.8e} {z:.8e}" for x, y, z in each]
        lines += [" facet normal 0 0 0", "  outer loop", *corners, "  endloop", " endfacet"]
    return "\n".join([*lines, "endsolid a part", ""])


def bodies_in(folder="out", name="final"):
    with h5py.File(Path(folder) / f"{name}.vtkhdf") as file:
        return np.squeeze(file["VTKHDF/CellData/body"])


def drag_in(name, folder="out"):
    forces = table(Path(folder) / "forces.csv")
    return forces["time"], forces[f"{name}_pressure_x"] + forces[f"{name}_viscous_x"]


def crossing(places, values, level):
    """Where the values first reach a level, from the side that they start on."""
    i = np.argmax((values - level) * (level - values[0]) >= 0)
    return places[i - 1] + (places[i] - places[i - 1]) * (level - values[i - 1]) / (
        values[i] - values[i - 1]
    )
