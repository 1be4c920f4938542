"""spillway-parsec fluidanimate against PARSEC's serial answer, and all pairs in numpy."""

import struct
from pathlib import Path

import numpy as np
import pytest

LOW = np.array([-0.065, -0.08, -0.065], "f")
HIGH = np.array([0.065, 0.1, 0.065], "f")


def read(name):
    """The particles per metre, and each particle's place, half-step velocity and velocity."""
    data = Path(name).read_bytes()
    per_metre, count = struct.unpack_from("<fi", data)
    return per_metre, np.frombuffer(data, "<f4", offset=8).reshape(count, 3, 3)


def write(name, per_metre, particles):
    header = struct.pack("<fi", per_metre, len(particles))
    Path(name).write_bytes(header + np.float32(particles).tobytes())
    return name


def animate(programs, frames, name, *flags, **how):
    programs.run("parsec", "fluidanimate", 2, frames, name, "out.fluid", "--force", *flags, **how)
    return read("out.fluid")[1]


def cells_of(per_metre, places):
    counts = ((HIGH - LOW) / (np.float32(1.695) / np.float32(per_metre))).astype(int)
    index = ((np.float32(places) - LOW) / ((HIGH - LOW) / np.float32(counts))).astype(int)
    index = np.clip(index, 0, counts - 1)
    return index, counts, np.ravel_multi_index(index.T[::-1], counts[::-1])


def frame(per_metre, particles):
    """In float64, with a search for pairs that knows nothing of cells."""
    order = np.argsort(cells_of(per_metre, particles[:, 0])[2], kind="stable")
    p, u, v = particles[order].astype(float).swapaxes(0, 1)
    index, counts, _ = cells_of(per_metre, p)
    h, mass, dt = 1.695 / per_metre, 1000 / per_metre**3, 0.001
    i, j = np.nonzero((p**2).sum(1) + (p**2).sum(1)[:, None] - 2 * p @ p.T < h * h)
    offset = p[i] - p[j]
    square = (offset**2).sum(1, keepdims=True)
    density = (
        np.bincount(i, (h * h - square[:, 0]) ** 3)[:, None] * mass * 315 / (64 * np.pi * h**9)
    )
    distance = np.sqrt(np.maximum(square, 1e-12))
    gap = h - distance
    push = 1.5 * offset * gap / distance * (density[i] + density[j] - 2000) + 0.4 * (v[j] - v[i])
    a = np.tile([0, -9.8, 0], (len(p), 1))
    np.add.at(a, i, push * gap * mass * 45 / (np.pi * h**6) / (density[i] * density[j]))
    walls = [(index == 0, LOW, 1), (index == counts - 1, HIGH, -1)]
    for near, wall, inwards in walls:
        depth = 0.0002 - inwards * (p + u * dt - wall)
        a += near * (depth > 1e-10) * (inwards * 30000 * depth - 128 * v)
    u, v = u + a * dt, u + a * dt / 2
    p = p + u * dt
    for near, wall, inwards in walls:
        out = near & (inwards * (p - wall) < 0)
        p, u, v = np.where(out, [2 * wall - p, -u, -v], [p, u, v])
    return np.stack([p, u, v], 1)


def check_frames(programs, name, frames):
    per_metre, expected = read(name)
    fullest = 0
    for _ in range(frames):
        fullest = max(fullest, np.bincount(cells_of(per_metre, expected[:, 0])[2]).max())
        expected = frame(per_metre, expected)
    gaps = np.abs(animate(programs, frames, name) - expected).max((0, 2))
    assert (gaps < [1e-6, 1e-4, 1e-4]).all(), gaps
    return fullest


def test_the_first_frame_has_the_serial_program_s_bytes(programs, reference):
    name = reference / "parsec" / "in_5K.fluid"
    result = programs.run("parsec", "fluidanimate", 1, 1, name, "out.fluid")
    assert Path("out.fluid").read_bytes() == name.with_name("out_5K_1.fluid").read_bytes()
    assert result.stdout.splitlines()[1:] == [
        f'Loading file "{name}"...',
        "Number of cells: 4725",
        "Number of particles: 4800",
        'Saving file "out.fluid"...',
    ]


def test_later_frames_keep_the_pairs_of_crowded_cells(programs, reference):
    assert check_frames(programs, reference / "parsec" / "in_5K.fluid", 5) > 16


@pytest.mark.parametrize(("per_metre", "count"), [(13.1, 60), (30, 150), (70, 1200)])
def test_a_full_box_with_a_clump_and_particles_at_every_wall(programs, per_metre, count):
    chance = np.random.default_rng(count)
    particles = chance.normal(0, 0.3, (count, 3, 3))
    particles[:, 0] = chance.uniform(LOW - 0.002, HIGH + 0.002, (count, 3))
    particles[:50, 0] = chance.uniform(0.02, 0.035, (50, 3))
    particles[1, 0] = particles[0, 0]
    assert check_frames(programs, write("in.fluid", per_metre, particles), 4) > 16


def test_a_made_dam_breaks_and_spreads_over_the_floor(programs):
    programs.run("parsec", "make-fluid", 1000, "dam.fluid")
    per_metre, start = read("dam.fluid")
    assert (len(start), start[:, 0, 0].max() < 0, start[:, 1:].any()) == (1000, True, False)
    assert ((start[:, 0] > LOW) & (start[:, 0] < HIGH)).all()
    end = animate(programs, 1500, "dam.fluid")
    assert np.abs(end[:, 0, ::2].mean(0)).max() < 0.005
    level = 1000 / per_metre**3 / 0.13**2
    assert 0.3 * level < 2 * (end[:, 0, 1].mean() - LOW[1]) < 1.1 * level


def test_ranks_budgets_devices_and_restarts_give_the_same_bytes(programs):
    programs.run("parsec", "make-fluid", 3000, "dam.fluid")
    programs.run("parsec", "make-fluid", 3000, "again.fluid", ranks=3)
    assert Path("again.fluid").read_bytes() == Path("dam.fluid").read_bytes()
    expected = animate(programs, 60, "dam.fluid").tobytes()
    for flags, ranks in ((("--device-memory", "16MiB"), 1), ((), 3), (("--device=cpu",), 1)):
        assert animate(programs, 60, "dam.fluid", *flags, ranks=ranks).tobytes() == expected
    animate(programs, 23, "dam.fluid")
    assert animate(programs, 37, Path("out.fluid").rename("half.fluid")).tobytes() == expected
    assert "Saving" not in programs.run("parsec", "fluidanimate", 1, 1, "dam.fluid").stdout


def test_bad_input_is_named(programs):
    def fails(cause, *words, status=1, **how):
        programs.fails(cause, "parsec", "fluidanimate", 1, *words, status=status, **how)

    particles = np.zeros((5000, 3, 3))
    fails("a cell has more particles than the limit of 4096", 9, write("a", 204, particles), "o")
    fails("needs at least", 1, "a", "--device-memory", "256KiB")
    particles[17, 2, 1] = np.nan
    fails('"a", particle 17: a value is not a number', 1, write("a", 204, particles), "o", ranks=2)
    fails(
        "has blown up",
        9,
        write("a", 204, [[[0, 0, 0], [0, -1e6, 0], [0, 0, 0]], [[0, -1e6, 0]] * 3]),
        "o",
    )
    for per_metre in 13, 5001, np.nan:
        fails("particles per metre, and the limits are", 1, write("a", per_metre, particles[:9]))
    Path("a").write_bytes(Path("a").read_bytes()[:-1])
    fails("it claims 9 particles", 1, "a")
    Path("a").write_text("0.1 0.2 0.3\n" * 99)
    fails('"a" is no .fluid file', 1, "a")
    fails('"missing"', 1, "missing")
    fails("FRAMES must be 1 or more", 0, "a", status=2)
    fails("named both as the input and as the output", 1, "a", "a", "--force", status=2)
    fails("takes NTHREADS FRAMES INPUT [OUTPUT]", 1, status=2)
    programs.fails("between 1 and", "parsec", "make-fluid", 0, "o", status=2)
