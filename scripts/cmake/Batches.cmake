# nvcc takes ten seconds over the headers alone, and CMake 3.25 makes no unity batches for it.

# Adds files that hold kernels to a target, as one translation unit.
function(spillway_kernel_batch target name)
  set(batch ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
  string(JOIN "" includes ${ARGN})
  file(CONFIGURE OUTPUT ${batch} CONTENT "${includes}")
  spillway_kernel_sources(${target} ${batch})
  set_source_files_properties(${batch} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
