"""Runs of heat and of the flow solver whose length a test can choose afterwards."""

from pathlib import Path

SOURCE = Path(__file__).parents[2]
FOR_EVER = 10**9


def heat(steps, output="out"):
    return ["heat", "--shape", "40,30,33", f"{output}.npy", "--steps", steps, "--edge", "mirror"]


def weno(steps, output="out"):
    """Its time step holds for three steps, and is cut short for snapshots."""
    settings = [
        "grid.cells=[31, 26]",
        "time.end=1e5",
        f"time.steps={steps}",
        "time.refresh=3",
        "output={interval: 0.37, history: 2}",
    ]
    case = SOURCE / "apps" / "weno" / "cases" / "isentropic-vortex.yaml"
    return ["weno", case, "--output", output, *(f"--set={setting}" for setting in settings)]


def results(output):
    """The bytes of all that a run wrote."""
    folder = Path(output)
    if not folder.is_dir():
        return {"result": folder.with_suffix(".npy").read_bytes()}
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def steps_kept(folder="kept"):
    return sorted(int(path.stem[5:]) for path in Path(folder).glob("step-*.checkpoint"))


def status(folder="kept"):
    return (Path(folder) / "status").read_text().splitlines()[0]


def assert_undisturbed(programs, run, steps, output="out"):
    programs.run(*run(steps, "undisturbed"), "--force")
    ours, theirs = results(output), results("undisturbed")
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
