import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from lasting import FOR_EVER, assert_undisturbed, heat, steps_kept, weno

KILLS = int(os.environ.get("SPILLWAY_TEST_KILLS", "12"))
MOMENTS = ["resuming", "writing", "running", "starting"]


def is_writing_a_checkpoint(pid):
    """It then holds a file without a name in the folder."""
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if "/kept/#" in os.readlink(descriptor):
                return True
    return False


def kill_at_some_moment(job, dice, moment):
    job.until(lambda: len(job.ranks()) == job.size)
    ranks = job.ranks()
    if moment == "starting":
        time.sleep(dice.uniform(0, 0.3))
    else:
        job.until(lambda: any(word in job.log.read_text() for word in ("resuming", "beginning")))
        if moment != "resuming":  # These tries get further, however slow the machine is.
            newest = steps_kept()[-1:]
            job.until(lambda: steps_kept()[-1:] > newest)
        time.sleep(dice.uniform(0, 0.1))
    while moment == "writing":  # Holds rank 0 to be sure of where it is.
        job.until(lambda: is_writing_a_checkpoint(ranks[0]))
        os.kill(ranks[0], signal.SIGSTOP)
        if is_writing_a_checkpoint(ranks[0]):
            break
        os.kill(ranks[0], signal.SIGCONT)
    if moment in ("resuming", "running") and dice.random() < 0.5:
        os.kill(dice.choice(list(ranks.values())), signal.SIGKILL)
    else:
        job.kill()
    if moment == "starting":  # Open MPI's launcher can outlive ranks that die in MPI_Init.
        with contextlib.suppress(subprocess.TimeoutExpired):
            job.end(3)
        job.process.kill()
    code, said = job.end()
    assert code not in (0, 75), said
    assert "damaged" not in said


@pytest.mark.parametrize(("run", "kills"), [(weno, KILLS), (heat, 8)])
def test_killed_again_and_again_a_run_ends_in_the_same_bytes(programs, run, kills):
    dice = random.Random(kills)
    flags = ["--checkpoint", "kept", "--checkpoint-every", 2, "--resume"]
    ranks = 1
    for kill in range(kills):
        ranks = dice.choice([count for count in (1, 2, 3, 4) if count != ranks])
        tiles = dice.choice([[], [], ["--tile-planes", 5]])
        with programs.job(*run(FOR_EVER), *flags, *tiles, ranks=ranks) as job:
            kill_at_some_moment(job, dice, MOMENTS[kill % 4])
    last = steps_kept()[-1]
    assert last >= kills
    programs.run(*run(last + 9), *flags, ranks=5)
    assert_undisturbed(programs, run, last + 9)
