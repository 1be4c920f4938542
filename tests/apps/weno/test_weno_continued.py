"""A run that goes on from a snapshot in its own folder."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from flows import arguments, read

WAVE = {
    "grid": {"cells": [32], "upper": [1]},
    "initial": {"density": "1 + 0.1 * sin(2 * pi * x)", "pressure": 1, "velocity": [1]},
    "boundary": "periodic",
    "time": {"end": 0.5},
    "output": {"interval": 0.1, "picture": "density"},
}


def run(programs, start=None, *flags, ranks=1, **settings):
    if start:
        settings["initial_snapshot"] = f"out/{start}.vtkhdf"
    return programs.run("weno", *arguments(WAVE, settings), "-o", "out", *flags, ranks=ranks)


def files(last):
    """Of the snapshots up to that number. A file that is written again is a new file."""
    paths = [path for path in Path("out").glob("snapshot-*") if int(path.stem[9:]) <= last]
    return {path: (path.stat().st_ino, path.read_bytes()) for path in paths}


def series():
    listed = json.loads(Path("out/run.vtkhdf.series").read_text())["files"]
    assert all(read("out", 1, Path(each["name"]).stem).time == each["time"] for each in listed)
    return {Path(each["name"]).stem: round(each["time"], 9) for each in listed}


@pytest.mark.parametrize(
    ("start", "settings", "later"),
    [
        (3, {"time_end": 0.6}, [0.4, 0.5, 0.6]),
        (5, {"time_end": 1, "output_interval": 0.25}, [0.75, 1]),
        (2, {"time_end": 0.4, "output_interval": 0.05}, [0.25, 0.3, 0.35, 0.4]),
        (3, {"time_end": 0.7, "output": {"times": [0.1, 0.45, 0.7]}}, [0.45, 0.7]),
    ],
)
def test_the_past_stays_and_numbers_rise_with_time(programs, start, settings, later):
    run(programs)
    past = files(start)
    run(programs, f"snapshot-000{start}", "--force", ranks=2, **settings)
    assert files(start) == past
    times = [number / 10 for number in range(start + 1)] + later
    assert series() == {f"snapshot-000{number}": time for number, time in enumerate(times)}


def test_a_continued_run_can_resume(programs):
    run(programs)
    past = files(2)
    keep = ["--checkpoint", "kept", "--checkpoint-every", 40, "--resume"]
    run(programs, "snapshot-0002", *keep, "--force", time_end=0.6, output_interval=0.25)
    said = run(programs, "snapshot-0002", *keep, time_end=0.8, output_interval=0.25).stderr
    assert "resuming at step" in said
    assert files(2) == past
    assert list(series().values()) == [0, 0.1, 0.2, 0.25, 0.5, 0.75, 0.8]
    steps = read("out", 1).history["step"]
    np.testing.assert_array_equal(steps, np.arange(len(steps)))


@pytest.mark.parametrize("pressure", [1, 2])
def test_a_start_from_elsewhere_goes_on_only_in_a_folder_that_led_to_it(programs, pressure):
    run(programs, time_dt=0.005)
    Path("out").rename("first")
    run(programs, time_dt=0.005, initial_pressure=pressure)
    past = files(2)
    run(programs, None, "--force", initial_snapshot="first/snapshot-0002.vtkhdf")
    assert (files(2) == past) == (pressure == 1)
    assert read("out", 1, "snapshot-0002").pressure.mean() == pytest.approx(1, rel=1e-3)
    assert read("out", 1).history["time"][0] == min(series().values()) == (pressure - 1) * 0.2


def test_what_an_older_run_has_left_does_not_join_a_resumed_one(programs):
    run(programs)
    keep = ["--checkpoint", "kept", "--checkpoint-every", 10, "--resume"]
    settings = {"gas_gamma": 1.6, "output_interval": 0.4}
    run(programs, None, *keep, "--force", time_end=0.35, **settings)
    assert "earlier run's files" in run(programs, None, *keep, time_end=0.45, **settings).stderr
    assert series() == {"snapshot-0000": 0, "snapshot-0001": 0.4, "final": 0.45}


def test_a_run_with_checkpoints_warns_if_it_is_to_replace_its_start(programs):
    run(programs)
    said = run(programs, "final", "--force", "--checkpoint", "kept", time_end=0.6).stderr
    assert "Start from a copy" in said


@pytest.mark.parametrize(
    ("style", "number", "start", "cut"),
    [
        ({"lineterminator": "\n"}, "{:.15g}", "", 0),
        ({}, "{:.6E}", "\ufeff", 0),
        ({"quoting": csv.QUOTE_ALL}, "{:.9g}", "", 2),
        ({"delimiter": ";"}, "{:.15g}", "", 0),
        ({"delimiter": "\t", "lineterminator": "\r"}, "{:.15g}", "", 1),
    ],
)
def test_a_history_that_a_spreadsheet_has_saved_keeps_its_rows(programs, style, number, start, cut):
    run(programs)
    heading, *rows = csv.reader(Path("out/history.csv").read_text().splitlines())
    mark = "," if style.get("delimiter") == ";" else "."
    text = io.StringIO(newline="")
    cells = [[number.format(float(cell)).replace(".", mark) for cell in row] for row in rows]
    csv.writer(text, **style).writerows([heading, *cells])
    saved = (start + text.getvalue()[: -cut or None]).encode()
    Path("out/history.csv").write_bytes(saved)

    run(programs, "final", "--force", time_end=0.6)
    assert Path("out/history.csv").read_bytes().startswith(saved)
    with open("out/history.csv", newline="") as file:
        found = list(csv.reader(file, delimiter=style.get("delimiter", ",")))[1:]
    assert all(("." if mark == "," else ",") not in cell for row in found for cell in row)
    table = np.char.replace(found, ",", ".").astype(float)
    np.testing.assert_array_equal(table[:, 0], np.arange(len(table)))
    assert table[-1, 1] == 0.6


def test_a_history_that_cannot_be_continued_is_refused_and_kept(programs):
    run(programs)
    heading, *rows = Path("out/history.csv").read_text().splitlines(keepends=True)
    words = [*arguments(WAVE, {"initial_snapshot": "out/snapshot-0002.vtkhdf"}), "-o", "out"]
    for cause, content in (
        ("rising order", "".join([heading, *rows[::-1]]).encode()),
        ("not text in UTF-8", "".join([heading, *rows]).encode("utf-16")),
    ):
        Path("out/history.csv").write_bytes(content)
        programs.fails(cause, "weno", *words, "--force")
