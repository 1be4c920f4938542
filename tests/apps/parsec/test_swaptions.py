"""spillway-parsec swaptions against PARSEC's serial answer, and the whole model in numpy."""

import re

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval

M = 2**31 - 1
LINE = re.compile(r"Swaption (\d+): \[SwaptionPrice: (\S+) StdError: (\S+)\] \n")
VOLATILITY = np.array(
    [
        np.full(10, 0.01),
        1e-6 * np.array([9048, 8187, 7408, 6703, 6065, 5488, 4966, 4493, 4066, 3679]),
        0.001 - 0.00025 * np.arange(10),
    ]
)
# The highest horizon of each row, the step of the expiry, and the payments as multiples of E and 1.
SCHEDULES = [
    (6.25, 2, [0, 1, 0, 1], [0, 1, 0, 0]),
    (7.25, 2, [0, 1, 0, 0], [0, 1, 0, 0]),
    (8.75, 1, [1, 1, 1, 0], [1, 1, 0, 0]),
    (14.5, 1, [1, 1, 0, 0], [1, 0, 0, 0]),
    (19.75, 1, [1, 0, 0, 0], [0, 0, 0, 0]),
]


def numbers_in(text):
    assert LINE.sub("", text) == ""
    return np.array(LINE.findall(text), float)


def uniform(seed, count):
    return np.array([seed := seed * 16807 % M for _ in range(count)]) * 4.656612875e-10


def moro(u):
    w = u - 0.5
    above = polyval(w * w, [2.50662823884, -18.61500062529, 41.39119773534, -25.44106049637])
    below = polyval(w * w, [1, -8.47351093090, 23.08336743743, -21.06224101826, 3.13082909833])
    series = [0.3374754822726147, 0.9761690190917186, 0.1607979714918209, 0.0276438810333863]
    series += [
        3.8405729373609e-3,
        3.951896511919e-4,
        3.21767881768e-5,
        2.888167364e-7,
        3.960315187e-7,
    ]
    tail = polyval(np.log(-np.log(np.minimum(u, 1 - u))), series)
    return np.where(np.abs(w) < 0.42, w * above / below, np.sign(w) * tail)


def priced(years, strike, stream, trials):
    step = years / 11
    run = -(-trials // 16) * 16
    shocks = moro(uniform(stream, 30 * run)).reshape(run, 10, 3) @ VOLATILITY
    drift = step / 2 * np.diff(VOLATILITY.cumsum(1) ** 2, prepend=0).sum(0)
    _, expiry, grown, lent = next(row for row in SCHEDULES if years <= row[0])
    rates, short = np.tile(0.1 + 0.01 * np.arange(11), (run, 1)), np.zeros(run)
    for j in range(expiry):
        short += rates[:, 0]
        rates = rates[:, 1:] + (drift * step + step**0.5 * shocks[:, j])[:, : 10 - j]
    swap = np.exp(-step * rates[:, :4].cumsum(1)) @ (np.exp(strike) * np.array(grown) - lent)
    values = np.maximum(swap - 1, 0) * np.exp(-step * short)
    variance = ((values**2).sum() - values.sum() ** 2 / trials) / (trials - 1)
    return values.sum() / trials, (variance / trials) ** 0.5 if variance >= 0 else np.nan


def test_simsmall_prints_what_the_serial_program_does(programs, reference):
    result = programs.run("parsec", "swaptions", "-ns", 16, "-sm", 10000, "-nt", 1)
    assert result.stderr == (reference / "parsec" / "swaptions_simsmall.out").read_text()
    assert result.stdout.splitlines()[1:] == [
        "Number of Simulations: 10000,  Number of threads: 1 Number of swaptions: 16"
    ]


def test_trials_are_rounded_up_as_in_the_serial_program(programs):
    result = programs.run("parsec", "swaptions", "-sm", 9, "-ns", 1, "-sm", 5)
    assert result.stderr == "Swaption 0: [SwaptionPrice: 22.0700566558 StdError: -nan] \n"


@pytest.mark.parametrize(("seed", "count", "trials"), [(1979, 400, 48), (-7, 20, 999)])
def test_every_horizon_gives_numpy_s_prices(programs, seed, count, trials):
    said = programs.run("parsec", "swaptions", "-sd", seed, "-ns", count, "-sm", trials).stderr
    first, *draws = uniform(seed, 2 * count + 1)
    years = 5 + 0.25 * np.floor(60 * np.array(draws[::2]))
    strikes = 0.1 + 0.1 * np.floor(49 * np.array(draws[1::2]))
    assert count < 400 or len(set(years)) == 60
    expected = [
        (i, *priced(years[i], strikes[i], int(M * first) + i, trials)) for i in range(count)
    ]
    np.testing.assert_allclose(numbers_in(said), expected, rtol=0, atol=1e-9)


def test_a_stream_of_zeros_has_no_price(programs):
    found = numbers_in(programs.run("parsec", "swaptions", "-sd", 0, "-ns", 2, "-sm", 32).stderr)
    assert np.isnan(found[:, 1:]).tolist() == [[True, True], [False, False]]


def test_ranks_budgets_and_devices_give_the_same_bytes(programs, on_gpu):
    scale = 40 if on_gpu else 1
    words = ["parsec", "swaptions", "-ns", 5, "-sm", 100_000 * scale]
    expected = programs.run(*words).stderr
    tight = ("--device-memory", 2**18 * scale, "--host-memory", 2**18 * scale)
    for flags, ranks in ((tight, 1), ((), 3), (("--device=cpu", "-nt", 3), 1)):
        assert programs.run(*words, *flags, "--log", "quiet", ranks=ranks).stderr == expected
    assert numbers_in(expected).shape == (5, 3)


def test_wrong_arguments_are_refused(programs):
    for cause, *words in (
        ("swaptions takes [-ns",),
        ("swaptions takes [-ns", "-ns"),
        ("swaptions takes [-ns", 16, "-sm", 16),
        ("-x", "-ns", 1, "-x", 1),
        ('-sm: "1e6" is not a whole number', "-sm", "1e6"),
        ("of 32 bits", "-sm", 2**31),
        ("must be 1 or more", "-sm", 0),
        ("between 1 and 1024", "-nt", 0),
    ):
        programs.fails(cause, "parsec", "swaptions", *words, status=2)
    programs.fails("-ns is a flag of swaptions", "parsec", "make-fluid", "-ns", 1, status=2)
