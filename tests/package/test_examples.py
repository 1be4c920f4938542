"""The examples, built against the installed package."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).parent.parent.parent
INSTALLED = Path(os.environ["SPILLWAY_BUILD"]) / "installed"
BUILT = Path(os.environ["SPILLWAY_BUILD"]) / "examples"


def example(name, needs=None):
    if needs and not (BUILT / name).exists():
        pytest.skip(f"it needs {needs}")
    return BUILT / name


def test_saxpy_adds_up(programs):
    result = programs.run(example("saxpy"), 3_000_000, "--device-memory=12MiB", ranks=2)
    assert float(result.stdout) == (2 * (np.arange(3_000_000) % 100) + 1).sum()


def test_diffuse_matches_the_fourier_solution(programs):
    start = np.random.default_rng(4).random((40, 9, 11))
    np.save("start.npy", start)
    programs.run(example("diffuse"), "--tile-planes", 8, ranks=2)
    cosines = np.ix_(*(np.cos(2 * np.pi * np.fft.fftfreq(n)) for n in start.shape))
    expected = np.fft.ifftn(np.fft.fftn(start) * (0.4 + 0.2 * sum(cosines)) ** 1000).real
    np.testing.assert_allclose(np.load("end.npy"), expected, 0, 1e-12)


def test_diffuse_says_once_that_its_input_is_missing(programs):
    programs.fails('cannot open "start.npy"', example("diffuse"), ranks=2)


def test_thrust_finds_the_places_that_numpy_does(programs):
    samples = np.random.default_rng(1).standard_normal(300_001, np.float32)
    np.save("samples.npy", samples)
    programs.run(example("thrust", "CUDA"), "--tile-planes", 40_000, ranks=2)
    expected = np.searchsorted([-2, -1, -0.5, 0, 0.5, 1, 2], samples)
    np.testing.assert_array_equal(np.load("classes.npy"), expected)


def test_kmeans_follows_lloyds_iterations_on_a_matrix_larger_than_the_budget(programs):
    random = np.random.default_rng(2)
    points = random.normal(size=(7, 40))[random.integers(7, size=250_000)]
    points = (points + random.normal(size=points.shape)).astype(np.float32)
    np.save("points.npy", points)
    result, report = programs.report(
        example("kmeans", "CUDA"), "points.npy", 7, 4, "--device-memory=12MiB", ranks=2
    )
    assert report["peak_device_bytes"] < points.nbytes / 2
    centres = points[:: len(points) // 7][:7].astype(np.float64)
    for _ in range(4):
        nearest = np.argmax(points @ centres.T - (centres**2).sum(axis=1) / 2, axis=1)
        centres = np.array([points[nearest == k].mean(axis=0, dtype=np.float64) for k in range(7)])
    np.testing.assert_allclose(np.loadtxt(result.stdout.splitlines()), centres, 0, 2e-3)


def test_poisson_converges_to_the_exact_solution_alike_everywhere(programs):
    said = programs.run(example("poisson"), 36).stdout
    iterations, error = said.split()
    assert 36 < int(iterations) < 4 * 36
    assert float(error) < 1e-11
    assert programs.run(example("poisson"), 36, "--tile-planes", 7, ranks=3).stdout == said


def test_chebyshev_reaches_the_same_solution_and_moves_far_less_out_of_core(programs):
    def uploaded(*method):
        flags = ["--tile-planes", 12, "--report", "report.json", "--force"]
        iterations, error = programs.run(example("poisson"), 36, *method, *flags).stdout.split()
        assert float(error) < 1e-11
        return json.loads(Path("report.json").read_text())["bytes_to_device"] / int(iterations)

    assert 20 * uploaded("chebyshev") < uploaded()


def test_wave_matches_greens_function_and_is_absorbed(programs):
    programs.run(example("wave"), 120, 80, 96, 300)
    traces = np.loadtxt("traces.txt")
    time = np.arange(1, 301)
    for receiver, distance in enumerate([8, 16]):
        phase = np.pi * (time - distance / 0.3 - 50) / 40
        rate = np.pi / 40 * (4 * phase**3 - 6 * phase) * np.exp(-(phase**2))
        exact = rate / (4 * np.pi * 0.3**2 * distance)
        np.testing.assert_allclose(traces[:, receiver], exact, 0, 0.06 * exact.max())
    energy = [np.square(np.load(f"wave-{step}.npy")).sum() for step in (100, 300)]
    assert energy[1] < 0.3 * energy[0]


def test_wave_takes_many_steps_a_pass_out_of_core_and_gives_the_same_bytes(programs):
    def outputs(*flags, ranks=1):
        _, report = programs.report(
            example("wave"), 900, 44, 60, 50, 25, "--force", *flags, ranks=ranks
        )
        return report, [
            Path(name).read_bytes() for name in ("traces.txt", "wave-25.npy", "wave-50.npy")
        ]

    _, expected = outputs()
    report, found = outputs("--device-memory=32MiB")
    assert report["bytes_to_device"] > 0
    assert report["passes"] <= 10
    assert found == expected
    assert outputs("--check-bounds", ranks=2)[1] == expected


def alike_everywhere(programs, program, *arguments, outputs, budget):
    """Runs it in core on one rank, and then in ways that must give the same bytes."""

    def run(*flags, ranks=1):
        result, report = programs.report(program, *arguments, "--force", *flags, ranks=ranks)
        return report, [result.stdout, *(Path(name).read_bytes() for name in outputs)]

    _, expected = run()
    assert run(ranks=2)[1] == expected
    assert run("--tile-planes", 6, ranks=3)[1] == expected
    report, found = run(f"--device-memory={budget}")
    assert report["bytes_from_device"] > 0
    assert found == expected
    return report, expected[0]


def solve_by_fft(load, eigenvalue):
    waves = np.ix_(*(2 * np.pi * np.fft.fftfreq(n) for n in load.shape))
    divisor = sum(eigenvalue(k) for k in waves)
    divisor[0, 0, 0] = np.inf
    return np.fft.ifftn(np.fft.fftn(load) / divisor).real


def test_multigrid_converges_to_the_fourier_solution(programs):
    load = np.random.default_rng(5).standard_normal((192, 64, 64))
    np.save("load.npy", load - load.mean())
    _, said = alike_everywhere(
        programs, example("multigrid"), "load.npy", 12, outputs=["solution.npy"], budget="12MiB"
    )
    residuals = np.array(said.split(), float)
    assert (residuals[1:] < 0.25 * residuals[:-1]).all()
    found = np.load("solution.npy")
    expected = solve_by_fft(load, lambda k: 2 - 2 * np.cos(k))
    np.testing.assert_allclose(found - found.mean(), expected, 0, 1e-7)


def test_spectral_matches_numpys_transforms(programs):
    program = example("spectral", "cuFFT or FFTW")
    load = np.random.default_rng(6).standard_normal((150, 96, 70))
    np.save("load.npy", load)
    if "without FFTW" in programs.start(program, "load.npy").stderr:
        pytest.skip("it needs FFTW or a GPU")
    alike_everywhere(programs, program, "load.npy", outputs=["solution.npy"], budget="12MiB")
    np.testing.assert_allclose(np.load("solution.npy"), solve_by_fft(load, np.square), 0, 1e-12)


def migrate_by_numpy(truth, smooth, steps):
    shape = np.array(smooth.shape)
    depths = [np.maximum(np.abs(np.arange(n + 24) - (n + 23) / 2) - (n - 1) / 2, 0) for n in shape]
    left = np.einsum("i,j,k", *(1 - 0.001 * depth**2 for depth in depths))
    rows, columns = np.mgrid[:40, :50].reshape(2, -1)
    receivers = (12, 12 + rows * shape[1] // 40, 12 + columns * shape[2] // 50)
    second = [-1 / 560, 8 / 315, -1 / 5, 8 / 5, -205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]
    x, y, z = (sum(w * np.eye(n + 24, k=d - 4) for d, w in enumerate(second)) for n in shape)

    def wave(model, points, series):
        squared = np.pad(model, 12, "edge") ** 2
        old = now = np.zeros(squared.shape)
        for values in series:
            laplace = np.tensordot(x, now, 1) + y @ now + now @ z
            old, now = now, left * (2 * now - left * old + squared * laplace)
            np.add.at(now, points, values)
            yield now[receivers], now[12:-12:2, 12:-12:2, 12:-12:2]

    phase = (np.pi * (np.arange(steps) - 30) / 24) ** 2
    shot = ((12, 12 + shape[1] // 2, 12 + shape[2] // 2), (1 - 2 * phase) * np.exp(-phase))
    heard = np.array([trace for trace, _ in wave(truth, *shot)])
    direct, down = zip(*((trace, p.copy()) for trace, p in wave(smooth, *shot)), strict=True)
    up = [p.copy() for _, p in wave(smooth, receivers, (heard - direct)[::-1])][::-1]
    return heard, sum(down[step] * up[step] for step in range(0, steps, 4))


def test_migrate_matches_numpy_and_images_the_reflector(programs):
    smooth = np.full((120, 30, 36), 0.35, np.float32)
    truth = smooth.copy()
    truth[14] = 0.42
    np.save("true.npy", truth)
    np.save("smooth.npy", smooth)
    arguments = ["true.npy", "smooth.npy", 140]
    report, _ = alike_everywhere(
        programs,
        example("migrate"),
        *arguments,
        outputs=["traces.npy", "image.npy"],
        budget="12MiB",
    )
    assert report["passes"] < 140
    traces, image = migrate_by_numpy(truth, smooth, 140)
    np.testing.assert_allclose(np.load("traces.npy"), traces, 0, 1e-5 * np.abs(traces).max())
    found = np.load("image.npy")
    np.testing.assert_allclose(found, image, 0, 1e-4 * np.abs(image).max())
    assert 4 + np.abs(found[4:, 7, 9]).argmax() == 14 // 2


def cavity_by_pushing(side, steps):
    """The same method the other way round: full populations are pushed, then walls are mended."""
    ways = np.array([c for c in np.ndindex(3, 3, 3) if np.abs(np.subtract(c, 1)).sum() < 3]) - 1
    weights = np.array([1 / 3, 1 / 18, 1 / 36])[np.abs(ways).sum(axis=1)][:, None, None, None]
    f = weights * np.ones((side,) * 3)
    place = np.indices((side,) * 3)
    for _ in range(steps):
        moved = np.array([np.roll(f[q], way, (0, 1, 2)) for q, way in enumerate(ways)])
        for q, way in enumerate(ways):
            origin = place - way[:, None, None, None]
            bounced = f[18 - q] + 0.6 * weights[q] * way[2] * (origin[0] == side)
            moved[q] = np.where(((origin < 0) | (origin >= side)).any(axis=0), bounced, moved[q])
        density = moved.sum(axis=0)
        velocity = np.tensordot(ways.T, moved, 1) / density
        along = np.tensordot(ways, velocity, 1)
        rest = (
            weights * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (velocity**2).sum(axis=0))
        )
        f = moved + (rest - moved) / (3 * 0.1 * side / 100 + 0.5)
    return velocity[2] / 0.1


def test_cavity_matches_numpy(programs):
    programs.run(example("cavity"), 20, 150, "--tile-planes", 6, ranks=2)
    found = np.load("cavity.npy")
    assert found.max() > 0.7
    assert found.min() < -0.1
    np.testing.assert_allclose(found, cavity_by_pushing(20, 150), 0, 2e-5)


@pytest.mark.parametrize(("name", "needs"), [("jacobi", None), ("jacobi-fortran", "Fortran")])
def test_jacobi_gives_the_bits_of_the_loop_that_it_replaces(programs, name, needs):
    assert programs.run(example(name, needs), ranks=4).stdout == "same bits\n"
    streamed = programs.run(example(name), ranks=3, env={"SPILLWAY_TILE_PLANES": "8"})
    assert streamed.stdout == "same bits\n"


def pkg_config(*question):
    (folder,) = INSTALLED.glob("lib*/**/pkgconfig")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(folder)}
    return shlex.split(
        subprocess.check_output(["pkg-config", *question, "spillway"], env=environment, text=True)
    )


def test_c_builds_with_pkg_config(programs):
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    source = SOURCE / "apps/examples/norm.c"
    subprocess.run(["mpicc", *strict, source, *pkg_config("--cflags", "--libs"), "-lm"], check=True)
    np.save("x.npy", np.arange(1000.0))
    result = programs.run(programs.folder / "a.out", "x.npy", ranks=2)
    assert float(result.stdout) == np.sqrt(999 * 1000 * 1999 / 6)
    programs.fails('cannot open "y.npy"', programs.folder / "a.out", "y.npy", ranks=2)
    assert Path(*pkg_config("--variable=fortran_module")).is_file()


def test_the_tutorial_and_the_readme_quote_the_examples():
    def bare(text):
        return re.sub(r"\s", "", text)

    code = bare("".join(path.read_text() for path in (SOURCE / "apps/examples").iterdir()))
    text = (SOURCE / "docs/tutorial.md").read_text() + (SOURCE / "README.md").read_text()
    quotes = re.findall(r"```(?:cpp|fortran)\n(.*?)```", text, re.DOTALL)
    assert len(quotes) >= 8
    assert [quote for quote in quotes if bare(quote) not in code] == []
