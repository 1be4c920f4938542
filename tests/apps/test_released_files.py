"""What the first release wrote. tests/released/write-files shows how each file was made."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

FILES = Path(__file__).parents[1] / "released" / "files"


def bring(folder):
    """As a plain copy does it, this keeps no times."""
    shutil.copytree(FILES / folder, ".", dirs_exist_ok=True, copy_function=shutil.copy)


def history(folder):
    return np.loadtxt(Path(folder) / "history.csv", delimiter=",", skiprows=1)


def fields(path):
    with h5py.File(path) as file:
        return np.concatenate([cells[...].ravel() for cells in file["VTKHDF/CellData"].values()])


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_finished_heat_run_is_taken_further(programs, ranks):
    bring("heat")
    run = ["heat", "start.npy", "finished.npy", "--edge", "mirror", "--checkpoint", "finished"]
    assert "at step 3" in programs.run(*run, "--steps", 5, "--resume", ranks=ranks).stderr
    assert Path("finished.npy").read_bytes() == (FILES / "heat" / "finished.npy").read_bytes()
    programs.run(*run, "--steps", 9, "--resume")
    programs.run("heat", "start.npy", "whole.npy", "--edge", "mirror", "--steps", 9)
    assert Path("finished.npy").read_bytes() == Path("whole.npy").read_bytes()


def test_a_stopped_heat_run_is_finished_but_not_over_a_later_result(programs):
    bring("heat")
    run = ["heat", "--shape", "9,7", "--alpha", "1e-5", "--steps", 11]
    resume = [*run, "stopped.h5", "--checkpoint", "stopped", "--resume"]
    programs.run(*run, "stopped.h5")
    programs.fails("--force", *resume)
    os.rename("stopped.h5", "whole.h5")
    assert "at step 8" in programs.run(*resume).stderr
    with h5py.File("stopped.h5") as ours, h5py.File("whole.h5") as theirs:
        np.testing.assert_allclose(ours["data"], theirs["data"], rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("output", "kept", "settings", "step"),
    [
        ("run", "kept", [], 4),
        (
            "continued",
            "continued-kept",
            ["--set=initial.snapshot=run/snapshot-0001.vtkhdf", "--set=time.end=0.07"],
            5,
        ),
    ],
)
def test_a_flow_resumes_and_keeps_its_past(programs, output, kept, settings, step):
    bring("flow")
    run = ["weno", "case.yaml", "-o", output, *settings, "--checkpoint", kept, "--resume"]
    old = FILES / "flow" / output
    for ranks in (2, 1):
        assert f"at step {step}" in programs.run(*run, ranks=ranks).stderr
    # The scheme may change in its small terms, and the rest of the run with it.
    np.testing.assert_allclose(history(output)[:, :6], history(old)[:, :6], rtol=1e-4)
    np.testing.assert_allclose(
        fields(f"{output}/final.vtkhdf"), fields(old / "final.vtkhdf"), rtol=0, atol=1e-4
    )
    for name in ("snapshot-0001.vtkhdf", "snapshot-0002.vtkhdf"):
        assert Path(output, name).read_bytes() == (old / name).read_bytes()


def test_a_snapshot_and_its_history_are_continued(programs):
    bring("flow")
    start = "--set=initial.snapshot=run/snapshot-0001.vtkhdf"
    programs.run("weno", "case.yaml", "-o", "same", start, "--set=time.steps=0")
    np.testing.assert_allclose(
        fields("same/final.vtkhdf"), fields("run/snapshot-0001.vtkhdf"), rtol=1e-14
    )
    programs.run("weno", "case.yaml", "-o", "run", start, "--force")
    old = history(FILES / "flow" / "run")
    np.testing.assert_array_equal(history("run")[:3], old[:3])
    np.testing.assert_allclose(history("run")[:, :6], old[:, :6], rtol=1e-4)
    series = json.loads(Path("run/run.vtkhdf.series").read_text())
    assert [each["time"] for each in series["files"]] == [0, 0.02, 0.04, 0.05]


def test_an_encrypted_file_and_folder_open(programs):
    bring("cipher")
    numbers = "".join(f"{n}\n" for n in range(1, 5001))
    key = ["--key-file", "test.key"]
    programs.run("aes", "decrypt", "file.enc", "file", *key, "--context", "pinned")
    assert Path("file").read_text() == numbers
    programs.run("aes", "verify", "folder.enc", *key)
    programs.run("aes", "decrypt", "folder.enc", "folder", *key, ranks=2)
    found = {str(path): path.read_text() for path in Path("folder").rglob("*") if path.is_file()}
    assert found == {
        "folder/inner/numbers": numbers,
        "folder/note": "a short note\n",
        "folder/nothing": "",
    }


def assert_holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for ours, theirs in zip(new, old, strict=True):
            assert_holds(ours, theirs)
    else:
        assert new == pytest.approx(old)


def test_a_trace_gives_the_same_summary_and_a_page(programs):
    bring("records")
    summary = json.loads(programs.run("trace", "summary", "trace.json", "--json").stdout)
    old = json.loads(Path("summary.json").read_text())
    del old["findings"]  # They are advice, which may improve.
    assert_holds(summary, old)
    programs.run("trace", "view", "trace.json", "-o", "page.html")
    assert "heat" in Path("page.html").read_text()


def test_a_report_is_replaced_by_one_with_all_its_keys(programs):
    bring("records")
    old = json.loads(Path("report.json").read_text())
    _, new = programs.report("heat", "--shape", "4,4", "out.npy", "--steps", 1)
    assert new.keys() >= old.keys()
    assert new["version"] == old["version"]


def test_the_names_of_features_are_the_same(programs):
    bring("records")
    old = json.loads(Path("features.names.json").read_text())
    programs.run("srm", "image.pgm", "-o", "features.npy", "--model", "srmq1", "--force")
    assert_holds(json.loads(Path("features.names.json").read_text()), old)


def test_the_results_of_a_later_job_are_not_taken_for_an_old_runs(programs):
    for folder in ("heat", "flow"):
        bring(folder)
    heat = ["heat", "start.npy", "finished.npy", "--edge", "mirror", "--steps", 9]
    programs.run(*heat, "--alpha", 0.05, "--force")
    programs.fails("--force", *heat, "--checkpoint", "finished", "--resume")
    flow = ["weno", "case.yaml", "-o", "run"]
    programs.run(*flow, "--set=gas.viscosity=0.02", "--force")
    programs.fails("--force", *flow, "--checkpoint", "kept", "--resume")
    os.remove("run/run.vtkhdf.series")  # As if the first release had run that job too.
    programs.fails("--force", *flow, "--checkpoint", "kept", "--resume")


def test_an_old_runs_result_is_known_in_a_copy_that_made_it_newer(programs):
    bring("heat")
    os.utime("finished/status", (0, 0))
    run = ["heat", "start.npy", "finished.npy", "--edge", "mirror", "--steps", 9]
    assert "at step 3" in programs.run(*run, "--checkpoint", "finished", "--resume").stderr
