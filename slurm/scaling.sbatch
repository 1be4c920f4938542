#!/bin/bash
# Weak and strong scaling of the flow solver on 1, 2, 4 and so on of the job's GPUs, beside the
# predicted rates. The table goes to the log, and the figures to scaling-JOB.json.
# Usage: sbatch [--nodes N] slurm/scaling.sbatch [FLAG...]
#SBATCH --job-name=scaling
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=0:20:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch bench scaling --json "scaling-$SLURM_JOB_ID.json" "$@"
