#!/bin/bash
# A run longer than the time limit. Shortly before the limit it writes a checkpoint and goes back
# into the queue, as often as it takes.
# Usage: sbatch [--nodes N] slurm/requeue.sbatch CHECKPOINT_DIR heat|weno ARGUMENT...
#SBATCH --job-name=spillway
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --time=4:00:00
#SBATCH --requeue
# The seconds that it may take to stop and write a checkpoint:
#SBATCH --signal=B:USR1@600
set -euo pipefail
# shellcheck source=slurm/site.sh
source "${SPILLWAY_SITE:-slurm/site.sh}"

if (($# < 2)); then
  echo "error: give a folder for checkpoints, then heat or weno and its arguments." >&2
  exit 2
fi
folder=$1
shift

# Launchers change the exit status, so the program's status file decides. What an earlier job wrote
# there must not count, or a run that cannot start would be requeued for ever.
if [[ -f $folder/status ]]; then sed -i '1s/^stopped$/running/' "$folder/status"; fi

# The signal goes through this shell, since mpirun on one node starts no step that Slurm could signal.
launch "$@" --checkpoint "$folder" --resume &
launcher=$!
trap 'interrupted=1 && { kill -USR1 "$launcher" || true; }' USR1
for ((interrupted = 1; interrupted; )); do
  interrupted=0 status=0
  wait "$launcher" || status=$?
done
if [[ -f $folder/status && $(head -n 1 "$folder/status") == stopped ]]; then
  echo "Requeueing job $SLURM_JOB_ID."
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
