# Warnings for the project's own targets; users of the library do not inherit them.
function(spillway_warnings target)
  set(host -Wall -Wextra -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough)
  list(JOIN host "," through_nvcc)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host};-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${through_nvcc}>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SPILLWAY_WERROR})
endfunction()

# For targets with hot kernels. With SPILLWAY_WERROR, one that starts to spill fails the build.
function(spillway_forbid_spills target)
  if(SPILLWAY_WERROR)
    set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
                 ${PROJECT_SOURCE_DIR}/scripts/check-spills ${CMAKE_CUDA_COMPILER_LAUNCHER})
  endif()
endfunction()
