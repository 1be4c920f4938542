# All that a build needs, for a user without root. docs/building.md has the commands.
name: spillway
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=13
  - gxx_linux-64=13
  - cmake>=3.25
  - ninja
  - cuda-version=12.6
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-driver-dev
  - cuda-cccl
  - cuda-cupti-dev
  - nccl
  - openmpi
  - hdf5=*=nompi*
  - zlib
  - libhwloc
  - fmt
  - nlohmann_json
  - cli11
  - openssl
  - yaml-cpp
  - libpng
  - libjpeg-turbo
  - libtiff
