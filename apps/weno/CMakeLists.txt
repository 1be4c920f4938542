find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # Before 0.8 it has no namespace.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

add_library(weno-kernels STATIC
  bodies/solids.cpp bodies/stl.cpp bodies/surface.cpp
  case/bodies.cpp case/boundary.cpp case/case.cpp case/columns.cpp case/document.cpp case/names.cpp case/output.cpp
  case/parser.cpp case/stretch.cpp case/values.cpp
  cpu/kernels.cpp
  output/canvas.cpp output/grid_file.cpp output/history.cpp output/measurements.cpp output/past.cpp
  output/picture.cpp output/results.cpp output/series.cpp output/snapshot.cpp
  solver/clock.cpp solver/flow.cpp solver/footprint.cpp solver/line_sums.cpp solver/readings.cpp solver/simulation.cpp
  solver/sizing.cpp solver/spectrum.cpp solver/stage.cpp solver/time_means.cpp)
spillway_kernel_batch(weno-kernels launches solver/derived.cu solver/regrid.cu solver/start.cu)
if(SPILLWAY_HAS_CUDA)
  set(gpu_files gpu/diffusion.cu gpu/stars.cu gpu/sweep.cu gpu/tasks.cu)
  spillway_kernel_sources(weno-kernels ${gpu_files})
  set_source_files_properties(${gpu_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(weno-kernels PRIVATE WENO_HAS_CUDA)
endif()
set_target_properties(weno-kernels PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
target_include_directories(weno-kernels PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(weno-kernels PUBLIC app-common PRIVATE yaml-cpp::yaml-cpp)
spillway_warnings(weno-kernels)
spillway_forbid_spills(weno-kernels)

# The CPU's loops for one instruction set. The widest that a processor has is chosen at run time.
function(add_cpu_loops vectors)
  add_library(weno-${vectors} OBJECT cpu/loops.cpp)
  target_compile_definitions(weno-${vectors} PRIVATE WENO_VECTORS=${vectors})
  target_compile_options(weno-${vectors} PRIVATE ${ARGN})
  target_include_directories(weno-${vectors} PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_link_libraries(weno-${vectors} PRIVATE spillway::spillway)
  spillway_warnings(weno-${vectors})
  target_sources(weno-kernels PRIVATE $<TARGET_OBJECTS:weno-${vectors}>)
  string(TOUPPER ${vectors} name)
  target_compile_definitions(weno-kernels PRIVATE WENO_HAS_${name})
endfunction()

add_cpu_loops(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_cpu_loops(avx2 -mavx2 -mfma)
  if(NOT SPILLWAY_SANITIZE)
    add_cpu_loops(avx512 -mavx512f -mavx512dq -mfma)
  endif()
endif()

add_program(weno main.cpp)
target_link_libraries(spillway-weno PRIVATE weno-kernels)
install(DIRECTORY cases DESTINATION ${CMAKE_INSTALL_DATADIR}/spillway)
