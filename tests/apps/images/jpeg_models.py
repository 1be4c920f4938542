"""JRM, DCTR and GFR as their papers define them, in plain numpy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

K, N = np.mgrid[:8, :8]
BASIS = np.cos((2 * N + 1) * K * np.pi / 16) / np.where(K == 0, 8**0.5, 2)

TWENTY = "01 02 03 04 05 10 11 12 13 14 20 21 22 23 30 31 32 40 41 50"
ELEVEN = "01 02 03 04 05 11 12 13 14 22 23"
MODES = [
    (TWENTY, lambda a, b: (a, b, a, b + 1)),
    (ELEVEN, lambda a, b: (a, b, a + 1, b + 1)),
    ("10 11 12 13 14 21 22 23 32", lambda a, b: (a, b, a - 1, b + 1)),
    ("01 02 03 04 10 11 12 13 20 21 22 30 31 40", lambda a, b: (a, b, a, b + 2)),
    ("01 02 03 04 05 12 13 14 23", lambda a, b: (a, b, b, a)),
    ("01 02 03 04 11 12 13 22", lambda a, b: (a, b, a + 2, b + 2)),
    ("20 21 22 23 24 31 32 33 42", lambda a, b: (a, b, a - 2, b + 2)),
    ("10 11 12 13 14 20 21 22 23 30 31 32 40 41 50", lambda a, b: (a, b, a - 1, b + 2)),
    (TWENTY, lambda a, b: (a, b, a, b + 8)),
    (ELEVEN, lambda a, b: (a, b, a + 8, b + 8)),
    (ELEVEN, lambda a, b: (a + 8, b, a, b + 8)),
    (TWENTY, lambda a, b: (a, b, b, a + 8)),
]


def jpeg_of(plane, steps, rows, columns):
    """A baseline file with just these coefficients, in Huffman codes of 4 and 8 bits."""
    zigzag = sorted(range(64), key=lambda i: (s := i // 8 + i % 8, i if s % 2 else -i))
    symbols = [0, 0xF0, *(16 * run + size for run in range(16) for size in range(1, 11))]

    def number(value):
        size = abs(value).bit_length()
        return size, f"{value + (value < 0) * (2**size - 1):0{size}b}" if size else ""

    bits, before = "", 0
    for block in blocks_of(plane).reshape(-1, 64)[:, zigzag].tolist():
        size, digits = number(block[0] - before)
        bits, before, run = f"{bits}{size:04b}{digits}", block[0], 0
        for value in block[1:]:
            if value != 0:
                size, digits = number(value)
                bits += (
                    "00000001" * (run // 16) + f"{symbols.index(run % 16 * 16 + size):08b}{digits}"
                )
            run = 0 if value else run + 1
        bits += "0" * 8 * (run > 0)
    bits += "1" * (-len(bits) % 8)
    segments = [
        (0xDB, [0, *np.ravel(steps)[zigzag].tolist()]),
        (0xC0, [8, *divmod(rows, 256), *divmod(columns, 256), 1, 1, 0x11, 0]),
        (0xC4, [0x00, 0, 0, 0, 12, *[0] * 12, *range(12)]),
        (0xC4, [0x10, *[0] * 7, len(symbols), *[0] * 8, *symbols]),
        (0xDA, [1, 1, 0, 0, 63, 0]),
    ]
    header = b"".join(bytes([255, code, 0, len(body) + 2, *body]) for code, body in segments)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    return b"\xff\xd8" + header + scan + b"\xff\xd9"


def blocks_of(plane):
    return plane.reshape(-1, 8, plane.shape[1] // 8, 8).swapaxes(1, 2)


def plane_of(blocks):
    return blocks.swapaxes(1, 2).reshape(8 * len(blocks), -1)


def table_of(u, v, limit):
    table = np.zeros((2 * limit + 1,) * 2)
    np.add.at(table, (np.clip(v, -limit, limit) + limit, np.clip(u, -limit, limit) + limit), 1)
    return table


def bins_of(table, signed):
    limit = len(table) // 2
    v, u = np.indices(table.shape) - limit
    kept = (u < 0) | (u == 0) & (v <= 0) if signed else (u >= 0) & (v >= 0)
    bins = (table + signed * table[::-1, ::-1])[kept]
    return bins / bins.sum()


def of_mode(plane, a, b, c, d, limit):
    u, v = plane[a::8, b::8], plane[c::8, d::8]
    rows, columns = np.minimum(u.shape, v.shape)
    return table_of(u[:rows, :columns], v[:rows, :columns], limit) / (rows * columns)


def of_step(plane, step):
    first = np.indices(plane.shape).reshape(2, -1).T
    second = first + step
    kept = ((second >= 0) & (second < plane.shape)).all(1)
    kept &= (first % 8).any(1) & (second % 8).any(1)
    if 8 not in np.abs(step):
        kept &= (first // 8 == second // 8).all(1)
    return table_of(plane[tuple(first[kept].T)], plane[tuple(second[kept].T)], 5)


def jrm(coefficients):
    sizes = np.abs(coefficients)

    def differences(*step):
        rows, columns = np.array(sizes.shape) - 8 * np.sign(step)
        return sizes[:rows, :columns] - sizes[step[0] :, step[1] :][:rows, :columns]

    h, v, d, ih, iv = (differences(*step) for step in [(0, 1), (1, 0), (1, 1), (0, 8), (8, 0)])
    parts = []
    for y, z, limit in (sizes, sizes, 3), (h, v, 2), (d, d, 2), (ih, iv, 2):
        for modes, pair in MODES:
            for mode in modes.split():
                both = sum(of_mode(each, *pair(*divmod(int(mode), 10)), limit) for each in (y, z.T))
                parts.append(bins_of(both, limit == 2))
    for steps in (
        [(0, 1), (1, 0)],
        [(1, 1)],
        [(-1, 1), (1, -1)],
        [(0, 8), (8, 0)],
        [(8, 8), (8, -8)],
    ):
        parts.append(bins_of(sum(of_step(sizes, step) for step in steps), False))
    for plane in h, v, d, ih, iv:
        for by in 1, 8:
            parts += [
                bins_of(of_step(plane, e), True) for e in [(0, by), (by, 0), (by, by), (-by, by)]
            ]
    return np.concatenate(parts)


def phase_histograms(coefficients, table, filters):
    """`filters` are in units of their steps."""
    windows = sliding_window_view(
        plane_of(BASIS.T @ (blocks_of(coefficients) * table) @ BASIS), (8, 8)
    )
    y, x = np.indices(windows.shape[:2]) % 8
    classes = 5 * np.minimum(y, 8 - y) + np.minimum(x, 8 - x)
    responses = np.tensordot(filters, windows, ([1, 2], [2, 3]))
    bins = 5 * classes + np.minimum(np.abs(responses) + 0.5 + 5.01e-6, 4).astype(int)
    counts = np.reshape([np.bincount(each.ravel(), minlength=125) for each in bins], (-1, 25, 5))
    return counts / counts.sum(2, keepdims=True)


def dctr(coefficients, table, step):
    filters = [np.outer(down, across) / step for down in BASIS for across in BASIS]
    return phase_histograms(coefficients, table, filters).ravel()


def gfr(coefficients, table, step):
    filters = []
    for phase, size, angle in np.ndindex(2, 4, 32):
        sigma = (2 + size) / 4
        turned = (N - 3.5 + 1j * (3.5 - K)) * np.exp(-1j * np.pi * angle / 32)
        g = np.exp(-(turned.real**2 + turned.imag**2 / 4) / (2 * sigma**2))
        g *= np.cos(2 * np.pi * 0.56 * turned.real / sigma + phase * np.pi / 2)
        filters.append((g - np.abs(g) * g.sum() / np.abs(g).sum()) / (step * (size + 1)))
    shares = phase_histograms(coefficients, table, filters).reshape(8, 32, 125)
    return ((shares[:, :17] + shares[:, -np.arange(17)]) / 2).ravel()
