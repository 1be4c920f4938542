find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)
find_package(ZLIB 1.2.9 REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_library(spillway STATIC
  base/box.cpp
  base/element.cpp
  base/exact_sum.cpp
  base/log.cpp
  base/machine.cpp
  base/options.cpp
  base/recorder.cpp
  base/size.cpp
  base/strided.cpp
  base/thread_pool.cpp
  comm/communicator.cpp
  comm/messages.cpp
  comm/mpi_link.cpp
  comm/placement.cpp
  comm/pulse.cpp
  device/cpu/cpu_device.cpp
  device/cpu/cpu_loop.cpp
  device/cpu/queues.cpp
  plan/advice.cpp
  plan/balance.cpp
  plan/chain.cpp
  plan/cost.cpp
  plan/cut.cpp
  plan/fit.cpp
  plan/ghosts.cpp
  plan/interior.cpp
  plan/partition.cpp
  plan/pass.cpp
  plan/schedule.cpp
  plan/validate.cpp
  plan/window.cpp
  runtime/backlog.cpp
  runtime/balancer.cpp
  runtime/batches.cpp
  runtime/bounds.cpp
  runtime/bus_probe.cpp
  runtime/call.cpp
  runtime/checkpoint.cpp
  runtime/engine.cpp
  runtime/excerpt.cpp
  runtime/exchange.cpp
  runtime/executor.cpp
  runtime/expectations.cpp
  runtime/files.cpp
  runtime/handle.cpp
  runtime/hdf5_file.cpp
  runtime/holder.cpp
  runtime/lanes.cpp
  runtime/launcher.cpp
  runtime/load.cpp
  runtime/local.cpp
  runtime/pass_notes.cpp
  runtime/pipeline.cpp
  runtime/read_back.cpp
  runtime/record.cpp
  runtime/redistribute.cpp
  runtime/rehearsal.cpp
  runtime/report.cpp
  runtime/residents.cpp
  runtime/resources.cpp
  runtime/run.cpp
  runtime/runtime.cpp
  runtime/save.cpp
  runtime/setup.cpp
  runtime/shared_output.cpp
  runtime/tracing.cpp
  runtime/traffic.cpp
  runtime/transfers.cpp
  runtime/window_memory.cpp
  storage/array_file.cpp
  storage/checkpoint_file.cpp
  storage/conversion.cpp
  storage/device_pool.cpp
  storage/draft.cpp
  storage/file.cpp
  storage/folder_lock.cpp
  storage/hdf5.cpp
  storage/hdf5_attributes.cpp
  storage/hdf5_handle.cpp
  storage/hdf5_layout.cpp
  storage/hdf5_virtual.cpp
  storage/host_pool.cpp
  storage/npy.cpp
  storage/scratch.cpp
  storage/source.cpp
  storage/store.cpp
  storage/writer.cpp)
add_library(spillway::spillway ALIAS spillway)

set_target_properties(spillway PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CUDA_STANDARD 20
  SPILLWAY_HAS_CUDA ${SPILLWAY_HAS_CUDA}
  EXPORT_PROPERTIES SPILLWAY_HAS_CUDA
  # Most of a file's compile time is the standard headers.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 8)
target_compile_features(spillway PUBLIC cxx_std_20)
target_compile_definitions(spillway PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_include_directories(spillway
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(spillway
  PUBLIC MPI::MPI_C
  PRIVATE Threads::Threads HDF5::HDF5 ZLIB::ZLIB spdlog::spdlog
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
spillway_warnings(spillway)

# Compilers fuse multiply-adds differently in a loop and in its remainder, which would make bits
# depend on tiles. The other two flags change no result and let sqrt and ?: vectorise.
set(same_bits -ffp-contract=off -fno-math-errno -fno-trapping-math)
list(JOIN same_bits "," same_bits_through_nvcc)
target_compile_options(spillway PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:${same_bits}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${same_bits_through_nvcc}>")

if(SPILLWAY_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(spillway PRIVATE
    device/cuda/block_logs.cpp device/cuda/context.cpp device/cuda/cuda_device.cpp
    device/cuda/kernels.cu device/cuda/rings.cpp)
  set_source_files_properties(device/cuda/kernels.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(spillway PUBLIC CUDA::cudart_static PRIVATE ${CMAKE_DL_LIBS})
  set(nccl_hints ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/.. ENV NCCL_ROOT ENV NCCL_HOME)
  find_path(SPILLWAY_NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
  find_library(SPILLWAY_NCCL_LIBRARY NAMES libnccl.so.2 HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
else()
  target_sources(spillway PRIVATE device/cuda/absent.cpp)
endif()

if(SPILLWAY_HAS_CUDA AND SPILLWAY_NCCL_INCLUDE_DIR AND SPILLWAY_NCCL_LIBRARY)
  target_sources(spillway PRIVATE comm/nccl_link.cpp)
  target_include_directories(spillway SYSTEM PRIVATE ${SPILLWAY_NCCL_INCLUDE_DIR})
  target_compile_definitions(spillway PRIVATE SPILLWAY_NCCL_LIBRARY="${SPILLWAY_NCCL_LIBRARY}")
else()
  message(STATUS "Building without NCCL: ghosts will travel by MPI")
  target_sources(spillway PRIVATE comm/nccl_absent.cpp)
endif()

include(${CMAKE_CURRENT_SOURCE_DIR}/trace/Trace.cmake)

if(SPILLWAY_SANITIZE)
  target_compile_options(spillway PUBLIC -fsanitize=${SPILLWAY_SANITIZE} -fno-sanitize-recover=all
                                         -fno-omit-frame-pointer)
  target_compile_definitions(spillway PUBLIC SPILLWAY_NO_WIDE_VECTORS _GLIBCXX_ASSERTIONS)
  target_link_options(spillway PUBLIC -fsanitize=${SPILLWAY_SANITIZE})
endif()
