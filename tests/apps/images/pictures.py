"""Images for the tests, and the corners and features that the programs find in them."""

import csv
import json
import struct
import zlib
from pathlib import Path

import numpy as np


def scene(rows=90, columns=130, seed=0, top=255):
    """Overlapping rectangles with some noise."""
    chance = np.random.default_rng(seed)
    image = np.zeros((rows, columns))
    for _ in range(rows * columns // 300 + 3):
        y, x = chance.integers(-9, rows), chance.integers(-9, columns)
        image[max(y, 0) : y + chance.integers(9, 40), max(x, 0) : x + 25] = chance.random()
    image = top * (0.9 * image + 0.1 * chance.random(image.shape))
    return image.astype(np.uint8 if top < 256 else np.uint16)


def write_pgm(name, image):
    header = f"P5\n{image.shape[1]} {image.shape[0]}\n{np.iinfo(image.dtype).max}\n"
    Path(name).write_bytes(header.encode() + image.astype(image.dtype.newbyteorder(">")).tobytes())
    return name


def png_of(image, interlaced=False, claim=None):
    """Pillow writes neither interlaced files nor colours of 16 bits."""
    image = np.atleast_3d(image).astype(image.dtype.newbyteorder(">"))
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
    passes = [*adam7, (1, 0, 2, 1)] if interlaced else [(0, 0, 1, 1)]
    rows = [b"\0" + row.tobytes() for y, x, dy, dx in passes for row in image[y::dy, x::dx]]
    kind = [0, 4, 2, 6][image.shape[2] - 1]
    size = claim or image.shape[1::-1]
    header = struct.pack(">IIBBBBB", *size, 8 * image.itemsize, kind, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def rows_of(name="corners.csv"):
    with open(name, newline="", encoding="utf-8") as file:
        heading, *rows = csv.reader(file)
    assert heading == ["file", "x", "y", "response"]
    return rows


def corners_in(programs, *arguments, **how):
    """A row for each: x, y and the response."""
    programs.run("corners", *arguments, "-o", "corners.csv", "--force", **how)
    return np.array([row[1:] for row in rows_of()], float).reshape(-1, 3)


def features_of(programs, *arguments, **how):
    programs.run("srm", *arguments, "-o", "features.npy", "--force", **how)
    return np.load("features.npy"), json.loads(Path("features.names.json").read_text())
