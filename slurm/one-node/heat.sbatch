#!/bin/bash
# Usage: sbatch slurm/one-node/heat.sbatch start.npy end.npy --steps 1000
#SBATCH --job-name=heat
#SBATCH --output=%x-%j.log
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --time=1:00:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch heat "$@"
