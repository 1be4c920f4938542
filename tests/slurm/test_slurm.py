import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def test_the_job_scripts_on_a_real_slurm():
    trial = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "true"]
    if not all(shutil.which(name) for name in ("slurmctld", "slurmd", "sbatch", "munged", "ip")):
        pytest.skip("Slurm is missing; scripts/install-packages cluster installs it")
    if subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("the test cluster takes root, for its namespaces")
    inside = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    with_slurm = HERE.parents[1] / "scripts" / "with-slurm"
    subprocess.run([with_slurm, *inside, HERE / "jobs.py"], check=True)
