find_package(GTest 1.11 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)

# Oversubscribed ranks must yield, and Open MPI starts twice as fast if it need not look around.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0
  OMPI_MCA_ess_singleton_isolated=1 # A lone rank's helper would outlive it, into the next run.
  ASAN_OPTIONS=detect_leaks=0) # Open MPI leaks from modules that it has unloaded by then.

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE spillway::spillway GTest::gtest fmt::fmt)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  spillway_warnings(${name})
endfunction()

function(add_mpi_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/with-mpi-folder ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "${mpi_environment};MPIEXEC=${MPIEXEC_EXECUTABLE};SPILLWAY_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

add_test_program(unit-tests
  base/box_test.cpp base/exact_sum_test.cpp base/machine_test.cpp base/options_test.cpp
  base/patience_test.cpp base/strided_test.cpp base/thread_pool_test.cpp
  comm/placement_test.cpp device/device_test.cpp
  plan/balance_test.cpp plan/cut_test.cpp plan/fuse_test.cpp plan/partition_test.cpp plan/pass_test.cpp plan/random_plan_test.cpp
  io/conversion_test.cpp memory/store_test.cpp)
target_link_libraries(unit-tests PRIVATE GTest::gtest_main)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
target_compile_options(unit-tests PRIVATE -O0) # The code under test is in the library.
add_test(NAME unit COMMAND unit-tests)

add_test_program(driver-tests device/drivers_test.cpp device/fused_driver_test.cpp)
target_link_libraries(driver-tests PRIVATE GTest::gtest_main)
target_compile_options(driver-tests PRIVATE -O0 -fno-strict-aliasing -Wno-unknown-pragmas)
add_test(NAME unit-drivers COMMAND driver-tests)

if(SPILLWAY_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
  if(TARGET CUDA::nvrtc AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13) # For its libcu++.
    target_sources(unit-tests PRIVATE device/nvrtc_test.cpp)
    target_link_libraries(unit-tests PRIVATE CUDA::nvrtc)
    target_compile_definitions(unit-tests PRIVATE SPILLWAY_INCLUDE="${PROJECT_SOURCE_DIR}/include"
                                                  CUDA_INCLUDE="${cuda_include}")
  else()
    message(STATUS "Leaving out the test of NVRTC, which needs that of CUDA 13")
  endif()
endif()

add_test_program(runtime-tests comm/link_test.cpp
  runtime/checkpoint_test.cpp runtime/host_only_test.cpp runtime/main.cpp runtime/part_test.cpp)
set_target_properties(runtime-tests PROPERTIES UNITY_BUILD ON)

function(add_runtime_tests batch)
  list(TRANSFORM ARGN REPLACE ".+" "runtime/\\0_test.cu")
  spillway_kernel_batch(runtime-tests ${batch} ${ARGN})
endfunction()
add_runtime_tests(chains random_chain)
add_runtime_tests(steps fuse)
add_runtime_tests(kernels staging sweep bounds)
add_runtime_tests(launches launch reduce select)
add_runtime_tests(shapes mapping points reduce_over)
add_runtime_tests(data batches callback chunk cluster dry_run exchange fetch file host_code
                  memory residency wide)
if(SPILLWAY_C)
  target_sources(runtime-tests PRIVATE c/interface_test.cpp)
  target_link_libraries(runtime-tests PRIVATE spillway::spillway_c)
endif()
foreach(ranks 1 2 3 4 7)
  add_mpi_test(runtime-${ranks}-ranks ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:runtime-tests>)
endforeach()

if(SPILLWAY_PYTHON_PACKAGE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  # With more arguments, they are its launcher.
  function(add_package_test name file)
    add_mpi_test(python-${name} ${ARGN} ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
                 ${CMAKE_CURRENT_SOURCE_DIR}/python/test_${file}.py)
    set_property(TEST python-${name} APPEND PROPERTY ENVIRONMENT PYTHONDONTWRITEBYTECODE=1
      PYTHONPATH=${PROJECT_BINARY_DIR}/python
      SPILLWAY_CACHE=${PROJECT_BINARY_DIR}/python/kernels)
    set_tests_properties(python-${name} PROPERTIES TIMEOUT 3600
                         SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
  endfunction()
  foreach(name arrays bench files filters functions gpu_code jobs tiles)
    add_package_test(${name} python_${name})
  endforeach()
  foreach(ranks 1 2 3)
    add_package_test(random-${ranks}-ranks random_programs ${MPIEXEC_EXECUTABLE} -n ${ranks})
  endforeach()
  set_tests_properties(python-bench python-filters python-functions python-gpu_code
                       python-random-1-ranks python-random-2-ranks PROPERTIES LABELS slow)
endif()

if(SPILLWAY_APPS)
  add_test_program(aes-tests apps/aes/cavp_test.cpp apps/aes/cipher_test.cpp runtime/main.cpp)
  set_target_properties(aes-tests PROPERTIES UNITY_BUILD ON)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_link_libraries(aes-tests PRIVATE aes-kernels OpenSSL::Crypto)
  add_mpi_test(aes-kernel ${MPIEXEC_EXECUTABLE} -n 1 $<TARGET_FILE:aes-tests>)

  add_test_program(weno-tests
    apps/weno/case_test.cpp apps/weno/clock_test.cpp apps/weno/expression_test.cpp
    apps/weno/vectors_test.cpp)
  target_link_libraries(weno-tests PRIVATE weno-kernels GTest::gtest_main)
  set_target_properties(weno-tests PROPERTIES UNITY_BUILD ON)
  add_test(NAME weno-unit COMMAND weno-tests)

  add_test_program(faulty apps/faulty.cpp)
  target_link_libraries(faulty PRIVATE app-common)

  add_test_program(guest apps/guest.cpp)
  add_test_program(restack apps/restack.cpp)

  add_test_program(planted)
  spillway_kernel_sources(planted apps/trace/planted.cu)
  add_library(slow-disk MODULE apps/trace/slow_disk.cpp)
  spillway_warnings(slow-disk)
  add_library(other-site MODULE apps/site/other_site.cpp)
  target_link_libraries(other-site PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
  target_compile_features(other-site PRIVATE cxx_std_20)
  target_compile_definitions(other-site PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  spillway_warnings(other-site)
  if(SPILLWAY_HAS_CUDA AND SPILLWAY_NCCL_INCLUDE_DIR AND SPILLWAY_NCCL_LIBRARY)
    add_library(old-nccl MODULE apps/site/old_nccl.cpp)
    target_include_directories(old-nccl SYSTEM PRIVATE ${SPILLWAY_NCCL_INCLUDE_DIR} ${cuda_include})
    target_compile_definitions(old-nccl PRIVATE REAL_NCCL="${SPILLWAY_NCCL_LIBRARY}")
    set_target_properties(old-nccl PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old-nccl)
    spillway_warnings(old-nccl)
  endif()
  if(SPILLWAY_HAS_CUDA)
    add_executable(plain-cuda apps/trace/plain_gpu.cu)
    set_target_properties(plain-cuda PROPERTIES CUDA_STANDARD 20
                                                RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    spillway_warnings(plain-cuda)
  endif()

  function(has_test_modules result candidate)
    execute_process(COMMAND ${candidate} -c "import h5py, numpy, PIL, pytest" RESULT_VARIABLE status
                    OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(SPILLWAY_PYTHON python3 VALIDATOR has_test_modules
               DOC "A Python with h5py, numpy, Pillow and pytest")
  if(NOT SPILLWAY_PYTHON)
    message(FATAL_ERROR "The tests need a python3 with h5py, numpy, Pillow and pytest. "
                        "scripts/test installs them; -DSPILLWAY_TESTS=OFF builds without tests.")
  endif()

  set(python_tests apps/aes/aes_cobblestone apps/aes/aes_folders apps/aes/aes_keys apps/aes/aes_large
                   apps/aes/aes_openssl apps/aes/aes_pipes apps/aes/aes_refusals
                   apps/checkpoints apps/failures apps/formats apps/fusion apps/guest
                   apps/hdf5_meaning apps/heat apps/heat_same_bytes apps/info apps/large
                   apps/ownership apps/parts apps/ranks apps/released_files apps/usage
                   apps/images/corners apps/images/image_files apps/images/image_jobs apps/images/srm
                   apps/images/srm_jpeg apps/parsec/blackscholes apps/parsec/fluidanimate
                   apps/parsec/streamcluster apps/parsec/swaptions
                   apps/trace/trace_files apps/trace/trace_findings apps/trace/trace_page
                   apps/trace/trace_runs
                   apps/weno/weno_continued apps/weno/weno_files apps/weno/weno_refusals
                   apps/weno/weno_same_bytes apps/weno/weno_scheme)
  if(NOT SPILLWAY_SANITIZE) # Instrumented, the flow solver is some fifty times slower.
    list(APPEND python_tests apps/bench apps/dry_run apps/kills apps/nccl apps/sites
                             slurm/slurm apps/trace/trace_faults apps/trace/trace_record
                             package/examples package/layers package/misuse package/package
                             package/released_programs apps/weno/weno_bodies apps/weno/weno_body_files
                             apps/weno/weno_forces apps/weno/weno_memory
                             apps/weno/weno_order apps/weno/weno_plane_shocks
                             apps/weno/weno_measurements apps/weno/weno_open_faces apps/weno/weno_stretch
                             apps/weno/weno_published apps/weno/weno_shocks apps/weno/weno_walls)
  endif()
  foreach(path ${python_tests})
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path FILENAME name)
    add_mpi_test(${name} ${SPILLWAY_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                 ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/test_${name}.py)
  endforeach()
  set(long_tests aes_large large)
  if(NOT SPILLWAY_SANITIZE)
    list(APPEND long_tests weno_published)
    # Another test's load would be a finding of its own.
    set_tests_properties(trace_faults trace_record PROPERTIES RUN_SERIAL ON)
    add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR}
                                  --prefix ${PROJECT_BINARY_DIR}/installed)
    set_tests_properties(install PROPERTIES FIXTURES_SETUP installed COST 900)
    # A user's project is built against that before `test` runs its programs.
    function(add_project_build name source test)
      add_test(NAME ${name}-build
               COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DNAME=${name} -DSOURCE=${source}
                       -P ${CMAKE_CURRENT_SOURCE_DIR}/package/build_project.cmake)
      set_tests_properties(${name}-build PROPERTIES FIXTURES_REQUIRED installed
                                                    FIXTURES_SETUP ${name} TIMEOUT 900 COST 900)
      set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED ${name})
    endfunction()
    add_project_build(examples ${PROJECT_SOURCE_DIR}/apps/examples examples)
    include(CheckLanguage)
    check_language(Fortran)
    if(CMAKE_Fortran_COMPILER AND SPILLWAY_C)
      add_project_build(released ${CMAKE_CURRENT_SOURCE_DIR}/released/programs released_programs)
    endif()
    set_tests_properties(examples-build examples package runtime-2-ranks runtime-4-ranks
                         runtime-7-ranks slurm weno_plane_shocks PROPERTIES LABELS slow)
  endif()
  set_tests_properties(${long_tests} PROPERTIES TIMEOUT 3600)
  foreach(path ${python_tests})
    cmake_path(GET path FILENAME name)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
  endforeach()
endif()
