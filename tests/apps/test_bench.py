import json
import math
from pathlib import Path


def test_every_part_runs_and_reports_beside_its_baseline(programs):
    table = programs.run("bench", "--quick", "--json", "figures.json", "all").stdout
    report = json.loads(Path("figures.json").read_text())
    assert report["skipped"] == {}
    assert len(report["figures"]) >= 17
    for figure in report["figures"]:
        assert figure["name"] in table
        assert figure["value"] > 0
        if "baseline" in figure:
            assert math.isclose(figure["ratio"], figure["value"] / figure["baseline"]["value"])


def test_an_unknown_part_is_refused(programs):
    programs.fails("is not one of all, start-up", "bench", "haet", status=2)
