# Sets SPILLWAY_HAS_CUDA from SPILLWAY_CUDA and from what is installed.

# Each release of CUDA refuses a g++ that is newer than it knows, deep inside CMake's own checks.
function(check_host_compiler cuda_release)
  if(CMAKE_CUDA_HOST_COMPILER OR DEFINED ENV{CUDAHOSTCXX} OR DEFINED ENV{NVCC_CCBIN}
     OR "${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS} $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}"
        MATCHES "allow-unsupported-compiler|ccbin")
    return()
  endif()
  set(first_for_13 12.4)
  set(first_for_14 12.8)
  set(first_for_15 13.0)
  execute_process(COMMAND gcc -dumpversion OUTPUT_VARIABLE gcc ERROR_QUIET) # The one that nvcc calls.
  string(REGEX MATCH "^[0-9]+" gcc "${gcc}")
  if(DEFINED first_for_${gcc} AND cuda_release VERSION_LESS first_for_${gcc})
    message(FATAL_ERROR "CUDA ${cuda_release} does not work with g++ ${gcc}, which needs CUDA "
                        "${first_for_${gcc}} or later. Take that, or g++ 12 with "
                        "CUDAHOSTCXX=g++-12, or build for the CPU with -DSPILLWAY_CUDA=OFF.")
  endif()
endfunction()

set(SPILLWAY_HAS_CUDA OFF)
if(SPILLWAY_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(SPILLWAY_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
                 PATH_SUFFIXES bin)
    set(nvcc ${SPILLWAY_NVCC})
  elseif(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
  else()
    set(nvcc $ENV{CUDACXX})
  endif()

  set(obstacle "nvcc was not found")
  if(nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
    string(REGEX MATCH "release ([0-9.]+)" banner "${banner}")
    set(cuda_release "${CMAKE_MATCH_1}")
    if(NOT cuda_release VERSION_GREATER_EQUAL 12.2)
      set(obstacle "${nvcc} is older than CUDA 12.2")
    else()
      set(SPILLWAY_HAS_CUDA ON)
      check_host_compiler(${cuda_release})
    endif()
  endif()

  if(SPILLWAY_HAS_CUDA)
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")
    spillway_enable_cuda()
  elseif(SPILLWAY_CUDA STREQUAL "AUTO")
    message(STATUS "Building for the CPU alone: ${obstacle}")
  else()
    message(FATAL_ERROR "SPILLWAY_CUDA is on, but ${obstacle}")
  endif()
endif()
