import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import variables

BENCH = Path(os.environ["SPILLWAY_BUILD"], "bin/spillway-bench")


@pytest.mark.skipif(not BENCH.exists(), reason="the build has no programs")
def test_the_benchmarks_parts_for_python_run_and_check_their_results(tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [str(BENCH), "--quick", "--json", "figures.json", "python", "python-files"]
    subprocess.run(command, cwd=tmp_path, env=variables(PATH=path), check=True)
    report = json.loads((tmp_path / "figures.json").read_text())
    assert report["skipped"] == {}
    assert len(report["figures"]) >= 10
    assert all(figure["value"] > 0 for figure in report["figures"])
