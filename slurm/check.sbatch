#!/bin/bash
# Tries the placement, the network, the results, the files and the scaling of a real allocation.
# The verdict goes to the log, and the findings to check-JOB.json.
# Usage: sbatch [--nodes N] slurm/check.sbatch [--folder DIR] [FLAG...]
#SBATCH --job-name=check
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=0:10:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch check --json "check-$SLURM_JOB_ID.json" "$@"
