#!/bin/bash
# Usage: sbatch [--nodes N] slurm/many-nodes/weno.sbatch case.yaml --output run
# Its files must be in a folder that all nodes see.
#SBATCH --job-name=weno
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=4:00:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch weno "$@"
