# What a project needs to compile kernels. Installed with the package.

# Enables CUDA as Spillway's headers need it. A macro, because a language is enabled per directory.
macro(spillway_enable_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "GPUs to compile for")
  endif()
  enable_language(CUDA)
  # CMake 3.25.1 does not know that nvcc has C++20.
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  endif()
endmacro()

# spillway_kernel_sources(<target> <file>...)
# Adds files that hold kernels: compiled as CUDA if Spillway has it, and as C++ otherwise.
# They are optimised even with no build type, unless the flags have an -O of their own.
function(spillway_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  get_target_property(has_cuda spillway::spillway SPILLWAY_HAS_CUDA)
  set(flags "${CMAKE_CXX_FLAGS}")
  if(has_cuda)
    set(flags "${CMAKE_CUDA_FLAGS}")
  endif()
  if(NOT flags MATCHES "(^|[ =,])-O")
    set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
                 $<$<CONFIG:>:-O3>)
  endif()
  if(NOT has_cuda)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
    return()
  endif()
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "Call spillway_setup() before spillway_kernel_sources(), in the top "
                        "CMakeLists.txt.")
  endif()
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CUDA)
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 20)
endfunction()

# Enables CUDA in the calling directory if Spillway has it.
macro(spillway_setup)
  get_target_property(_spillway_has_cuda spillway::spillway SPILLWAY_HAS_CUDA)
  if(_spillway_has_cuda)
    spillway_enable_cuda()
  endif()
endmacro()
