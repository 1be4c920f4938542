import pytest


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("--steps is required", "a.npy b.npy"),
        ("--stpes", "a.npy b.npy --steps 1 --stpes 1"),
        ('--steps: "1.5"', "a.npy b.npy --steps 1.5"),
        ('--alpha: "0,1"', "a.npy b.npy --steps 1 --alpha 0,1"),
        ("periodic, clamp, mirror, zero", "a.npy b.npy --steps 1 --edge wrap"),
        ("one to three extents", "b.npy --steps 1 --shape 4,4,4,4"),
        ("limit of 1 PiB", "b.npy --steps 1 --shape 9999999,9999999,9999999"),
        ("an input and an output", "a.npy --steps 1"),
        ("--shape and an output", "--shape 4 --steps 1"),
        ("an input and an output", "a.npy b.npy --steps 1 --shape 4"),
        ('--device-memory: "lots"', "a.npy b.npy --steps 1 --device-memory lots"),
        ("nccl needs GPUs", "a.npy b.npy --steps 1 --transport nccl --device cpu"),
        ("--weights has 2 numbers", "a.npy b.npy --steps 1 --weights 3,1"),
        ('--weights: "3,0"', "a.npy b.npy --steps 1 --weights 3,0"),
        ('--timeout: "soon"', "a.npy b.npy --steps 1 --timeout soon"),
        ("--resume needs --checkpoint", "a.npy b.npy --steps 1 --resume"),
        ("--checkpoint-every needs", "a.npy b.npy --steps 1 --checkpoint-every 5"),
        ("1 or more steps", "a.npy b.npy --steps 1 --checkpoint c --checkpoint-every 0"),
        ("--ranks requires --dry-run", "a.npy b.npy --steps 1 --ranks 4"),
        ("--ranks: give 1 to", "a.npy b.npy --steps 1 --dry-run --ranks 0"),
        ("a100, h100, h200", "b.npy --shape 9 --steps 1 --dry-run --gpu v100"),
    ],
)
def test_wrong_usage_has_status_2(programs, cause, arguments):
    programs.fails(cause, "heat", *arguments.split(), status=2)


def test_ranks_say_it_once(programs):
    programs.fails("is required", "heat", status=2, ranks=3)
    programs.fails(
        "SPILLWAY_HOST_MEMORY", "info", status=2, ranks=2, env={"SPILLWAY_HOST_MEMORY": "x"}
    )
    assert programs.run("heat", "--help", ranks=2).stdout.count("Usage:") == 1


def test_asking_for_cuda_never_falls_back(programs):
    programs.fails("no GPU", "info", "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""})


def test_a_lone_run_needs_none_of_the_folders_that_runs_share(programs, monkeypatch):
    """Runs side by side would remove Open MPI's folder from under one another."""
    monkeypatch.delenv("OMPI_MCA_ess_singleton_isolated", raising=False)
    monkeypatch.setenv("OMPI_MCA_orte_tmpdir_base", "/dev/null/nowhere")
    programs.run("heat", "a.npy", "--shape", "6,5", "--steps", 1)
    assert (programs.folder / "a.npy").exists()
