"""What the tests of whole programs share. CTest sets SPILLWAY_BUILD and MPIEXEC."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

BUILD = Path(os.environ["SPILLWAY_BUILD"])


class Job:
    """A program in the background. What it says goes to a file beside the test's folder."""

    def __init__(self, command, folder, ranks, env):
        self.log = folder.with_name(folder.name + ".log")
        self.size = ranks
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.process.poll() is None, self.log.read_text()
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.002)

    def until_it_says(self, words):
        self.until(lambda: words in self.log.read_text())

    def ranks(self):
        """Process ids by rank, as far as they have started."""
        if self.size == 1:
            return {0: self.process.pid}
        found = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError, KeyError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.process.pid:
                    entries = stat.with_name("environ").read_bytes().split(b"\0")
                    variables = dict(entry.partition(b"=")[::2] for entry in entries)
                    found[int(variables[b"OMPI_COMM_WORLD_RANK"])] = int(stat.parent.name)
        return found

    def kill(self):
        for pid in self.ranks().values():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def end(self, seconds=60):
        """The exit status and all that it said."""
        return self.process.wait(seconds), self.log.read_text()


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

    @contextlib.contextmanager
    def job(self, name, *arguments, ranks=1, env=None):
        command = self.command(name, *arguments, ranks=ranks)
        job = Job(
            command, self.folder, ranks, {**os.environ, "SPILLWAY_THREADS": "2", **(env or {})}
        )
        try:
            yield job
        finally:
            if job.process.poll() is None:
                job.kill()
                job.process.terminate()
                job.end()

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


@pytest.fixture
def reference():
    if "SPILLWAY_REFERENCE_DATA" not in os.environ:
        pytest.skip("SPILLWAY_REFERENCE_DATA does not name the folder of reference data")
    return Path(os.environ["SPILLWAY_REFERENCE_DATA"])


@pytest.fixture
def on_gpu(programs):
    return json.loads(programs.run("info", "--json").stdout)[0]["device"] == "cuda"
