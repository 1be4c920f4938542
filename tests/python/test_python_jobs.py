"""Whole programs: on several ranks, failing, interrupted, and with a cold or a warm cache."""

import json
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import assert_same, numbers, run_script, script_command, variables

README = (Path(__file__).parents[2] / "README.md").read_text()
START = numbers((12, 10, 14))
STEP = "0.4 * u + 0.1 * sum(np.roll(u, s, axis) for axis in range(3) for s in (-1, 1))"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("start.npy", START)


def heat(steps):
    u = START
    for _ in range(steps):
        u = eval(STEP, {"np": np, "u": u})
    return u


def succeeds(text, ranks=1, **more):
    done = run_script(text, ranks, **more)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_readmes_example_runs(ranks):
    zarr = pytest.importorskip("zarr")
    zarr.create_array("start.zarr", data=START, chunks=(5, 4, 14))
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    said = succeeds(example, ranks).stderr.splitlines()
    assert [line for line in said if "share one GPU" not in line] == []
    assert_same(zarr.load("end.zarr"), heat(1000))


def test_ranks_may_collect_garbage_at_different_times():
    succeeds(
        f"""
        import gc
        gc.disable()
        u = sw.load("start.npy")
        for step in range(60):
            cycle = [u]
            cycle.append(cycle)
            u = {STEP}
            if step % 7 == sw.runtime().rank:
                gc.collect()
            if step % 10 == 9:
                u.compute()
        sw.save(u, "end.tif")
        """,
        3,
    )
    assert_same(pytest.importorskip("tifffile").imread("end.tif"), heat(60))


FAULTS = {
    "in the program": "fail()",
    "in a tile": "np.asarray(sw.map_overlap(lambda tile: fail() or tile, u, 1, dtype=float))",
    "in a block": "with sw.Runtime():\n    fail()\n    sw.runtime().wait()",
    "with no runtime": "sw.runtime().close()\nfail()\nsw.runtime()",
}


@pytest.mark.parametrize("where", FAULTS)
def test_an_exception_on_one_rank_ends_all_with_its_traceback(where):
    done = run_script(
        'u = sw.load("start.npy")\nrank = sw.runtime().rank\n'
        "def fail():\n    if rank == 1:\n        raise KeyError('planted')\n"
        f"{FAULTS[where]}\nsw.save(u, 'end.npy')",
        2,
    )
    assert done.returncode != 0
    assert "in fail" in done.stderr
    assert "KeyError: 'planted'" in done.stderr
    assert not Path("end.npy").exists()


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("if sw.runtime().rank == 0:\n    np.asarray(sw.ones(9))", "different calls"),
        ("(sw.load('start.npy') * sw.runtime().rank).sum()", "differs between the ranks"),
        ("sw.asarray([1, sw.runtime().rank])", "differs between the ranks"),
    ],
)
def test_ranks_that_differ_are_told(program, words):
    done = run_script(program, 2)
    assert done.returncode != 0
    assert words in done.stderr


def test_ranks_that_differ_in_a_file_or_a_constant_are_told():
    zarr = pytest.importorskip("zarr")
    for rank in range(2):
        zarr.create_array(f"{rank}.zarr", data=np.ones((2, 3, 4, 5)))
    done = succeeds(
        """
        import zarr
        rank = sw.runtime().rank
        for call in [
            lambda a: sw.load(f"{rank}.zarr"),
            lambda a: sw.load(zarr.open(f"{rank}.zarr"))[0],
            lambda a: sw.load("0.zarr")[rank],
            lambda a: sw.save(a, f"{rank}.tif"),
            lambda a: sw.save(a[0], zarr.open("0.zarr"), index=(0, rank)),
            lambda a: np.pad(a, 1, constant_values=rank).sum(),
            lambda a: np.histogram(a, [0, 1 + rank]),
            lambda a: sw.map_overlap(abs, a, 1, "constant", cval=rank).compute(),
        ]:
            with sw.Runtime():
                try:
                    call(sw.load("start.npy"))
                except sw.UsageError as error:
                    if rank == 0:
                        print("differs between the ranks" in str(error))
        """,
        2,
    )
    assert done.stdout.split() == ["True"] * 8


def test_more_frames_are_held_than_files_may_be_open_at_first():
    np.save("movie.npy", np.ones((200, 1, 2, 2)))
    done = succeeds(
        """
        from resource import RLIMIT_NOFILE, getrlimit, setrlimit
        setrlimit(RLIMIT_NOFILE, (128, getrlimit(RLIMIT_NOFILE)[1]))
        print(np.sum([np.asarray(frame) for frame in list(sw.load("movie.npy"))]))
        """
    )
    assert done.stdout == "800.0\n"


def test_ctrl_c_ends_a_pass_and_a_new_default_runtime_goes_on():
    program = """
        import time
        def slow(tile):
            print("running", flush=True)
            time.sleep(0.05)
            return tile
        try:
            sw.save(sw.map_overlap(slow, np.ones((9000, 4)), 0, dtype=float), "end.npy")
        except KeyboardInterrupt:
            print(np.asarray(sw.asarray([4, 2])))
        """
    environment = variables(SPILLWAY_TILE_PLANES="1")
    with subprocess.Popen(script_command(program), env=environment, stdout=subprocess.PIPE) as job:
        assert job.stdout is not None
        job.stdout.readline()
        job.send_signal(signal.SIGINT)
        assert job.communicate(timeout=20)[0].endswith(b"[4 2]\n")
    assert job.returncode == 0
    assert sorted(path.name for path in Path().iterdir()) == ["job.py", "start.npy"]


def test_runtimes_run_on_parts_of_mpi4pys_world():
    pytest.importorskip("mpi4py")
    done = succeeds(
        """
        from mpi4py import MPI
        half = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank // 2)
        with sw.Runtime(half, device_memory=64 << 20) as runtime:
            total = sw.asarray(np.full(10, runtime.ranks)).sum()
        totals = MPI.COMM_WORLD.gather(int(total))
        if totals:
            print(totals)
        """,
        3,
    )
    assert done.stdout == "[20, 20, 10]\n"


def test_a_checkpoint_resumes_on_other_ranks():
    program = f"""
        folder = sw.Checkpoints("checkpoints", "heat")
        step, arrays, state = folder.resume() or (0, {{"u": sw.load("start.npy")}}, [])
        u = arrays["u"]
        for _ in range(5):
            u = {STEP}
        folder.write(step + 5, {{"u": u}}, [*state, np.int64(sw.runtime().ranks)])
        sw.save(u, f"{{step + 5}} after {{state}}.npy")
        """
    succeeds(program, 2)
    succeeds(program)
    assert_same(np.load("10 after [2].npy"), heat(10))


def test_a_run_shows_its_progress_and_leaves_a_trace():
    pytest.importorskip("tqdm")
    done = succeeds(
        f"""
        with sw.Runtime(progress=True, trace="run.json"):
            u = sw.load("start.npy")
            for _ in range(30):
                u = {STEP}
            u.compute()
        """
    )
    assert "30/30" in done.stderr
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    assert any(event.get("name", "").startswith("stencil ") for event in events)


def test_a_dry_run_plans_and_writes_nothing():
    done = succeeds(
        """
        with sw.Runtime(dry_run=8, gpu="h100", host_memory="1TiB") as runtime:
            sw.save(sw.ones((4096, 4096, 4096)), "end.zarr")
            print(int(runtime.forecast().bytes_from_device) >> 30)
        """
    )
    assert done.stdout == "64\n"
    assert not Path("end.zarr").exists()


def test_a_job_that_looks_at_its_cells_and_has_checkpoints_runs_dry():
    done = succeeds(
        """
        with sw.Runtime(dry_run=2, gpu="h100"):
            folder, a = sw.Checkpoints("checkpoints"), sw.load("start.npy")
            folder.write(1, {"a": a})
            print(folder.resume(), a.max(), np.asarray(a[0, 0, :2]), np.histogram(a, 2)[0])
        """
    )
    assert done.stdout == "None 0.0 [0. 0.] [0 0]\n"
    assert not Path("checkpoints").exists()


def test_ranks_share_a_cold_cache_and_a_warm_one_needs_no_compiler(tmp_path):
    program, cache = "assert sw.load('start.npy').max() > 0", str(tmp_path / "new cache")
    assert "Set CXX" in run_script(program, SPILLWAY_CACHE=cache, CXX="absent").stderr
    succeeds(program, 3, SPILLWAY_CACHE=cache)
    succeeds(program, SPILLWAY_CACHE=cache, CXX="absent")
    assert len(list(Path(cache).glob("*.so"))) == 1
    assert "Set SPILLWAY_CACHE" in run_script(program, SPILLWAY_CACHE="start.npy/x").stderr
