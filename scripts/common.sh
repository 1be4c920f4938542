# shellcheck shell=bash disable=SC2034
# What the scripts share.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${SPILLWAY_BUILD_DIR:-$source_dir/build}")

# One job for each core, as far as there are 2 GiB of memory for it.
build_jobs() {
  local by_memory
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2097152) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < $(nproc) ? by_memory : $(nproc)))
}

# Runs a command whose compilers take their memory in huge pages, which makes them faster.
with_huge_pages() { GLIBC_TUNABLES=${GLIBC_TUNABLES:-glibc.malloc.hugetlb=1} "$@"; }

# Sets `python_settings` to what makes CMake build the Python package, if its tools can be had.
find_python_settings() {
  local python
  python_settings=()
  if python=$(SPILLWAY_BUILD_DIR=$build_dir "$source_dir/scripts/python-tools"); then
    python_settings=(-DSPILLWAY_PYTHON_PACKAGE=ON "-DPython_EXECUTABLE=$python")
  else
    echo "The Python package is left out, since its tools could not be installed." >&2
  fi
}

has_nvcc() { command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; }

has_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }
