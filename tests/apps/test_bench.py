import json
import math
from pathlib import Path


def test_every_part_runs_and_reports_beside_its_baseline(programs):
    table = programs.run("bench", "--quick", "--json", "figures.json", "all").stdout
    report = json.loads(Path("figures.json").read_text())
    assert set(report["skipped"]) <= {"python", "python-files"}  # They need the package installed.
    assert len(report["figures"]) >= 17
    for figure in report["figures"]:
        assert figure["name"] in table
        assert figure["value"] > 0
        if "baseline" in figure:
            assert math.isclose(figure["ratio"], figure["value"] / figure["baseline"]["value"])


def test_an_unknown_part_is_refused(programs):
    programs.fails("is not one of all, start-up", "bench", "haet", status=2)


def test_the_parts_for_several_ranks(programs):
    programs.run("bench", "--quick", "--json", "figures.json", ranks=2)
    names = [figure["name"] for figure in json.loads(Path("figures.json").read_text())["figures"]]
    assert len(names) == 8
    assert names[1].endswith("on each of 2 ranks")
    programs.fails("needs several ranks", "bench", "scaling", status=2)
    programs.fails("Run it on one rank", "bench", "heat", status=2, ranks=2)
