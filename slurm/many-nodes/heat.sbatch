#!/bin/bash
# Usage: sbatch [--nodes N] slurm/many-nodes/heat.sbatch start.npy end.npy --steps 1000
# Its files must be in a folder that all nodes see.
#SBATCH --job-name=heat
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=1:00:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch heat "$@"
