"""What the tests of whole programs share. CTest sets SPILLWAY_BUILD and MPIEXEC."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

BUILD = Path(os.environ["SPILLWAY_BUILD"])


class Programs:
    """Runs the built programs in one test's folder."""

    build = BUILD

    def __init__(self, folder):
        self.folder = folder

    def command(self, name, *arguments, ranks=1):
        places = [BUILD / "bin" / f"spillway-{name}", BUILD / "bin" / name, BUILD / "tests" / name]
        program = next(place for place in places if place.exists())
        launcher = [os.environ["MPIEXEC"], "-n", ranks] if ranks > 1 else []
        return [str(word) for word in (*launcher, program, *arguments)]

    def start(self, name, *arguments, ranks=1, wrapper=(), env=None, timeout=300):
        return subprocess.run(
            [*wrapper, *self.command(name, *arguments, ranks=ranks)],
            cwd=self.folder,
            env={**os.environ, "SPILLWAY_THREADS": "2", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )

    def run(self, name, *arguments, **how):
        result = self.start(name, *arguments, **how)
        assert result.returncode == 0, result.stderr
        return result

    def report(self, name, *arguments, **how):
        result = self.run(name, *arguments, "--report", "report.json", **how)
        return result, json.loads((self.folder / "report.json").read_text())

    def fails(self, cause, name, *arguments, status=1, **how):
        """The run ends soon, says why once, and leaves the folder as it was."""
        before = self.files()
        began = time.monotonic()
        result = self.start(name, *arguments, **how)
        assert time.monotonic() - began < 10
        assert result.returncode == status, result.stderr
        assert result.stderr.count("error: ") == 1, result.stderr
        assert cause in result.stderr
        assert result.stdout == ""
        assert self.files() == before
        return result

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Programs(tmp_path)
