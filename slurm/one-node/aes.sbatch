#!/bin/bash
# Usage: sbatch slurm/one-node/aes.sbatch encrypt|decrypt|verify IN [OUT] ...
#SBATCH --job-name=aes
#SBATCH --output=%x-%j.log
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --time=0:30:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch aes "$@"
