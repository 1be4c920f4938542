#!/bin/bash
# Usage: sbatch [--nodes N] slurm/many-nodes/aes.sbatch encrypt|decrypt|verify IN [OUT] ...
# Its files must be in a folder that all nodes see.
#SBATCH --job-name=aes
#SBATCH --output=%x-%j.log
#SBATCH --nodes=2
#SBATCH --gpus-per-node=1
#SBATCH --time=0:30:00
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

launch aes "$@"
