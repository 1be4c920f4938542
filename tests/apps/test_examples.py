import numpy as np


def test_diffuse_matches_the_fourier_solution(programs):
    start = np.random.default_rng(4).random((40, 9, 11))
    np.save("start.npy", start)
    programs.run("example-diffuse", "--tile-planes", 8, ranks=2)
    cosines = np.ix_(*(np.cos(2 * np.pi * np.fft.fftfreq(n)) for n in start.shape))
    expected = np.fft.ifftn(np.fft.fftn(start) * (0.4 + 0.2 * sum(cosines)) ** 1000).real
    np.testing.assert_allclose(np.load("end.npy"), expected, 0, 1e-12)


def test_tiles_finds_a_curvature_of_two_everywhere(programs):
    assert programs.run("example-tiles", "--device-memory=6MiB", ranks=2).stdout == "1999996\n"


def test_diffuse_says_once_that_its_input_is_missing(programs):
    programs.fails('cannot open "start.npy"', "example-diffuse", ranks=2)


def test_jacobi_gives_the_bits_of_the_loop_that_it_replaces(programs):
    assert programs.run("example-jacobi", ranks=4).stdout == "same bits\n"
    assert (
        programs.run("example-jacobi", ranks=3, env={"SPILLWAY_TILE_PLANES": "8"}).stdout
        == "same bits\n"
    )
