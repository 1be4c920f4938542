#!/bin/bash
# Usage: sbatch slurm/one-node/weno.sbatch case.yaml --output run
#SBATCH --job-name=weno
#SBATCH --output=%x-%j.log
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --time=4:00:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch weno "$@"
