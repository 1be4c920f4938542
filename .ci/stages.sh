# shellcheck shell=bash
# What .ci/run and .ci/full share. Both run from the top of the repository.

if [[ -d ../shared/reference ]]; then
  SPILLWAY_REFERENCE_DATA=$(realpath ../shared/reference)
  export SPILLWAY_REFERENCE_DATA
fi
export SPILLWAY_VTK_PYTHON=$PWD/build/readers/bin/python
export SPILLWAY_CRYPTOGRAPHY_PYTHON=$SPILLWAY_VTK_PYTHON
export SPILLWAY_OPENCV_PYTHON=$SPILLWAY_VTK_PYTHON

stage_times=()
trap 'printf "%s\n" "== Times" "${stage_times[@]}" "$(printf "%5d s  in all" $SECONDS)"' EXIT

# stage NAME COMMAND...
stage() {
  local began=$SECONDS
  echo "== $1"
  "${@:2}"
  stage_times+=("$(printf '%5d s  %s' $((SECONDS - began)) "$1")")
  echo "${stage_times[-1]}"
}

install() {
  scripts/install-packages build tiff test lint docs sanitize vectors browser "$@"
  scripts/python-tools >/dev/null
  # Other people's readers check our files. VTK's plotting dependencies are not needed for that.
  /usr/bin/python3 -m venv build/readers
  build/readers/bin/pip install --quiet --no-compile --no-deps 'vtk==9.7.*'
  build/readers/bin/pip install --quiet --no-compile 'cryptography==51.*' 'opencv-python-headless==4.13.*'
}

build() {
  scripts/build -DSPILLWAY_TESTS=ON -DSPILLWAY_WERROR=ON -DCMAKE_CUDA_ARCHITECTURES=90 \
    -DSPILLWAY_PYTHON_PACKAGE=ON "-DPython_EXECUTABLE=$(scripts/python-tools)"
}
