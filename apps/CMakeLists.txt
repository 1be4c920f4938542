find_package(CLI11 2.1 REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG 1.6 REQUIRED)

add_library(app-common STATIC common/endings.cpp common/keeper.cpp common/png.cpp
            common/prediction.cpp common/program.cpp common/progress.cpp common/run_status.cpp)
spillway_kernel_batch(app-common digest common/digest.cu)
target_include_directories(app-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(app-common PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(app-common PUBLIC spillway::spillway PRIVATE CLI11::CLI11 PNG::PNG)
spillway_warnings(app-common)
set_target_properties(app-common PROPERTIES UNITY_BUILD ON)

function(add_program name)
  add_executable(spillway-${name} ${ARGN})
  target_link_libraries(spillway-${name} PRIVATE app-common)
  spillway_warnings(spillway-${name})
  install(TARGETS spillway-${name} OPTIONAL)
endfunction()

# The kernels of a program, which the benchmark and the tests use too.
function(add_kernels name)
  add_library(${name}-kernels STATIC)
  spillway_kernel_batch(${name}-kernels ${name}-kernels ${ARGN})
  target_include_directories(${name}-kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}-kernels PUBLIC spillway::spillway)
  spillway_warnings(${name}-kernels)
  spillway_forbid_spills(${name}-kernels)
endfunction()

add_kernels(heat heat/heat.cu)
target_sources(heat-kernels PRIVATE heat/run.cpp)
target_link_libraries(heat-kernels PUBLIC app-common)
add_program(heat heat/main.cpp)
target_link_libraries(spillway-heat PRIVATE heat-kernels)

add_subdirectory(aes)
add_subdirectory(images)
add_subdirectory(weno)

add_kernels(corners corners/detect.cu)
add_program(corners corners/main.cpp corners/results.cpp)
target_link_libraries(spillway-corners PRIVATE corners-kernels images)

add_kernels(srm srm/counting.cu srm/pair_counting.cu srm/phase_counting.cu)
target_sources(srm-kernels PRIVATE srm/joint_counting.cpp)
add_program(srm srm/extraction.cpp srm/jrm.cpp srm/main.cpp srm/phases.cpp srm/spatial.cpp)
target_link_libraries(spillway-srm PRIVATE srm-kernels images nlohmann_json::nlohmann_json)

add_kernels(parsec parsec/particles.cu parsec/points.cu parsec/pricing.cu parsec/trials.cu)
add_program(parsec parsec/blackscholes.cpp parsec/fluidanimate.cpp parsec/main.cpp
                   parsec/option_text.cpp parsec/search.cpp parsec/streamcluster.cpp
                   parsec/swaptions.cpp)
target_link_libraries(spillway-parsec PRIVATE parsec-kernels)
set_target_properties(spillway-corners spillway-srm spillway-parsec PROPERTIES UNITY_BUILD ON)

add_program(info info/main.cpp)
target_link_libraries(spillway-info PRIVATE nlohmann_json::nlohmann_json)

add_program(trace trace/main.cpp)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(spillway-trace PRIVATE
                           SPILLWAY_RECORD_LIBRARY="${libraries}/libspillway-record.so")

add_library(timed-flows STATIC bench/figures.cpp bench/flow_run.cpp)
target_link_libraries(timed-flows PUBLIC weno-kernels app-common nlohmann_json::nlohmann_json)
spillway_warnings(timed-flows)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS weno/cases/channel.yaml)
file(READ weno/cases/channel.yaml channel)
file(CONFIGURE OUTPUT cases/channel.yaml.inc CONTENT [[R"yaml(@channel@)yaml"]] @ONLY)
target_include_directories(timed-flows PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cases)

add_program(check check/main.cpp check/trials.cpp)
target_link_libraries(spillway-check PRIVATE heat-kernels timed-flows)
target_compile_definitions(spillway-check PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
set_target_properties(timed-flows spillway-check PROPERTIES UNITY_BUILD ON)

add_program(bench
  bench/budget.cpp bench/child.cpp bench/cipher_files.cpp bench/flow.cpp
  bench/footprint.cpp bench/forecast.cpp bench/images.cpp bench/main.cpp bench/parsec.cpp
  bench/plain_files.cpp bench/plain_heat.cpp bench/python.cpp
  bench/ranks.cpp bench/stand_in.cpp bench/stencil.cpp bench/tracing.cpp)
spillway_kernel_batch(spillway-bench measures bench/ceilings.cu bench/cipher.cu bench/solvers.cu
                      bench/streaming.cu)
spillway_kernel_batch(spillway-bench fusion bench/fusion.cu)
spillway_kernel_batch(spillway-bench shapes bench/shape_jobs.cu bench/shapes.cu)
spillway_kernel_batch(spillway-bench patterns bench/patterns/patterns.cu)
if(SPILLWAY_HAS_CUDA)
  spillway_kernel_batch(spillway-bench tuned
    bench/patterns/tuned_rows.cu bench/patterns/tuned_stencils.cu bench/patterns/tuned_sums.cu)
endif()
spillway_forbid_spills(spillway-bench)
set_target_properties(spillway-bench PROPERTIES UNITY_BUILD ON)
target_link_libraries(spillway-bench PRIVATE heat-kernels aes-kernels corners-kernels parsec-kernels
                                             images JPEG::JPEG timed-flows)
if(NOT SPILLWAY_BENCH AND NOT SPILLWAY_TESTS)
  set_target_properties(spillway-bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
get_target_property(bench_folder spillway-bench RUNTIME_OUTPUT_DIRECTORY)
if(bench_folder AND (SPILLWAY_BENCH OR SPILLWAY_TESTS))
  configure_file(bench/python_jobs.py ${bench_folder}/spillway-bench.py COPYONLY)
  install(FILES ${bench_folder}/spillway-bench.py TYPE BIN)
endif()
add_dependencies(spillway-bench spillway-heat spillway-aes spillway-corners spillway-srm
                                spillway-parsec)

install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps)
