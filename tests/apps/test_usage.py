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
        ("an input and an output", "a.npy b.npy --steps 1 --shape 4"),
        ('--device-memory: "lots"', "a.npy b.npy --steps 1 --device-memory lots"),
        ("MPI only", "a.npy b.npy --steps 1 --transport nccl"),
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
