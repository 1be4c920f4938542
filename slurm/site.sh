# shellcheck shell=bash
# All that differs from cluster to cluster. Edit it, or a copy, and source that before sbatch:
#   source slurm/site.sh && sbatch slurm/one-node/weno.sbatch case.yaml --output run

# export SBATCH_ACCOUNT=my-project
# export SBATCH_PARTITION=gpu
export SBATCH_GPUS_PER_NODE=4
export SBATCH_CPUS_PER_GPU=8
# export SBATCH_MEM_PER_GPU=100G

# Jobs find this file again by its name.
SPILLWAY_SITE=$(realpath "${BASH_SOURCE[0]}")
export SPILLWAY_SITE
export SPILLWAY_BIN=${SPILLWAY_BIN:-$(dirname "$SPILLWAY_SITE")/../build/bin}
export SPILLWAY_LAUNCHER=${SPILLWAY_LAUNCHER:-srun} # Or mpirun.

# Runs at the start of each job.
prepare_job() {
  # module load gcc/13 cuda/12.6 openmpi/4.1 hdf5 nccl
  # export SPILLWAY_SCRATCH=/local/$SLURM_JOB_ID
  export SPILLWAY_DEVICE=${SPILLWAY_DEVICE:-cuda} # A node without its GPUs is then an error.
}

# Usage: launch PROGRAM ARGUMENT...    Runs spillway-PROGRAM with one rank for each GPU of the job.
# The launcher takes the shell's place, and so gets its signals. To go on after it: (launch ...)
launch() {
  local gpus=${SLURM_GPUS_ON_NODE:?the job has no GPUs} program=$SPILLWAY_BIN/spillway-$1
  local ranks=$((gpus * SLURM_JOB_NUM_NODES)) cores=$((SLURM_CPUS_ON_NODE / gpus))
  shift
  prepare_job
  if [[ $SPILLWAY_LAUNCHER == mpirun ]]; then
    exec mpirun -n "$ranks" --map-by "ppr:$gpus:node" --oversubscribe --bind-to none "$program" "$@"
  else
    exec srun --mpi=pmix --kill-on-bad-exit=1 --ntasks="$ranks" --ntasks-per-node="$gpus" \
      --gpus-per-node="$gpus" --cpus-per-task="$cores" "$program" "$@"
  fi
}
