"""spillway-parsec blackscholes against the formula in double precision and PARSEC's own prices."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

RUN = ("parsec", "blackscholes", 2, "in.txt", "out.txt")
GOOD = "42.00 40.00 0.1000 0.00 0.20 0.50 C 0.00 4.76"


def exact(spot, strike, rate, volatility, years, kind):
    sign, cash = (1 if kind == "C" else -1), strike * math.exp(-rate * years)
    spread = volatility * math.sqrt(years)
    if spread == 0:
        return max(sign * (spot - cash), 0)
    d = math.log(spot / cash) / spread + spread / 2
    shares, paid = (math.erfc(-sign * x / math.sqrt(2)) / 2 for x in (d, d - spread))
    return sign * (spot * shares - cash * paid)


def options(count):
    low, high = [5, 5, -0.02, 0.01, 0.01], [150, 150, 0.15, 0.9, 3]
    numbers = np.random.default_rng(1).uniform(low, high, (count, 5)).round(3).tolist()
    return [(*row, "CP"[i % 2]) for i, row in enumerate(numbers)]


def text_of(rows):
    lines = (f"{s} {k} {r} 0.00 {v} {t} {kind} 0.00 0" for s, k, r, v, t, kind in rows)
    return "\n".join([str(len(rows)), *lines, ""])


def priced(programs, text, *flags, **how):
    Path("in.txt").write_bytes(text.encode())
    programs.run(*RUN, "--force", *flags, **how)
    return Path("out.txt").read_text()


def test_prices_are_within_parsec_s_tolerance_and_in_its_format(programs):
    rows = options(20_000)
    count, *prices = priced(programs, text_of(rows)).splitlines()
    assert count == "20000"
    assert all(re.fullmatch(r"(0|[1-9]\d*)\.\d{18}", price) for price in prices)
    assert np.array(prices, float) == pytest.approx([exact(*row) for row in rows], abs=1e-4)


def test_parsec_s_own_input_gives_its_reference_prices(programs, reference):
    text = (reference / "parsec" / "in_1000.txt").read_text()
    expected = [float(line.split()[-1]) for line in text.splitlines()[1:]]
    assert np.array(priced(programs, text).split()[1:], float) == pytest.approx(expected, abs=1e-4)


def test_options_at_the_limits_have_their_limits_prices(programs):
    rows = [
        (spot, strike, rate, volatility, years, kind)
        for spot, strike in ((100, 100), (1000, 990), (1e12, 1e-9), (1e-9, 1e12))
        for rate, volatility, years in ((0, 0, 0), (0.05, 0, 1), (0.005, 1e4, 1e4), (-1, 0.2, 50))
        for kind in "CP"
    ]
    prices = np.array(priced(programs, text_of(rows)).split()[1:], float)
    assert prices == pytest.approx([exact(*row) for row in rows], rel=1e-5, abs=1e-4)
    assert priced(programs, "0\n", ranks=2) == "0\n"


def test_ranks_budgets_devices_and_ways_of_saving_give_the_same_bytes(programs):
    text = text_of(options(3000))
    expected = priced(programs, text)
    windows = "\ufeff" + text.replace(" ", "\t").replace("\n", " \r\n").replace("P", "p")
    loose = "\n\n " + text.replace("\n", "\n \n\n+").replace(" ", "  ").replace("C", "c")[:-5]
    tight = ("--device-memory", "64KiB")
    assert priced(programs, windows, *tight, ranks=3) == expected
    assert priced(programs, loose, *tight) == expected
    assert priced(programs, text.replace("\n", "\r"), ranks=4) == expected
    assert priced(programs, text, "--device=cpu") == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (GOOD.replace("0.20", "0,20"), 'the volatility, "0,20", is not a number'),
        (GOOD.replace("42.00", "nan"), 'the spot price, "nan", is not a number'),
        (GOOD.replace("40.00", "0"), 'the strike, "0", is not between'),
        (GOOD.replace("0.50", "-1"), 'the time, "-1", is not between'),
        (GOOD.replace("C", "X"), 'the type, "X", is neither C nor P'),
        (GOOD[:-5], "an option has 9 columns, and this line has 8"),
        (GOOD + " 1", "an option has 9 columns, and this line has more"),
        (GOOD + "0" * 50_000, "the line is past the limit of 4096 bytes"),
    ],
    ids=range(8),
)
def test_the_first_bad_line_is_named(programs, line, cause):
    lines = ["1502", "", *[GOOD] * 1000, line, *[GOOD] * 500, "later"]
    Path("in.txt").write_bytes("\r\n".join(lines).encode())
    ranks = 3 if "volatility" in cause else 1
    programs.fails(f'"in.txt", line 1003: {cause}', *RUN, "--device-memory=64KiB", ranks=ranks)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"\n3\n{GOOD}\n{GOOD}\n".encode(), "line 2: the count is 3, but the file has 2 options"),
        (f"0\n{GOOD}".encode(), "line 1: the count is 0, but the file has 1 option"),
        (f"{GOOD}\n".encode(), "is not the number of options"),
        (f"1\n{GOOD}".encode("utf-16"), "is UTF-16"),
        (b"", "does not begin with the number of options"),
    ],
    ids=range(5),
)
def test_a_wrong_count_is_named(programs, content, cause):
    Path("in.txt").write_bytes(content)
    programs.fails(cause, *RUN)


def test_dividends_are_warned_of_and_the_input_is_never_replaced(programs):
    Path("in.txt").write_text("1\n" + GOOD.replace("C 0.00", "C 1.50"))
    assert "dividends" in programs.run(*RUN).stderr
    programs.fails("both as the input and as the output", *RUN[:-1], "in.txt", "--force", status=2)
    programs.fails("takes NTHREADS INPUT OUTPUT", *RUN[:-1], status=2)
