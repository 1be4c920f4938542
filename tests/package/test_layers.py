import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent.parent


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("src/plan/new.cpp", "device/device.hpp"),
        ("src/comm/new.cpp", "../device/device.hpp"),
        ("src/unlisted/new.cpp", "vector"),
        ("apps/new.cu", "spillway/detail/host/call.hpp"),
        ("include/spillway/detail/kernel/new.hpp", "spillway/access.hpp"),
    ],
)
def test_an_include_against_the_table_is_the_only_complaint(tmp_path, file, header):
    for folder in ("apps", "docs", "include", "src"):
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(f'#include "{header}"\n')
    command = [sys.executable, SOURCE / "scripts/check_includes.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert [line.split(":")[0] for line in result.stderr.splitlines()[:-1]] == [file]
