find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)
find_package(ZLIB 1.2.9 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(hwloc REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_library(spillway STATIC
  api/anchor.cpp
  api/batches.cpp
  api/call.cpp
  api/check_call.cpp
  api/checkpoint.cpp
  api/copy.cpp
  api/engine.cpp
  api/files.cpp
  api/handle.cpp
  api/hdf5_file.cpp
  api/load.cpp
  api/local.cpp
  api/make_records.cpp
  api/pass_notes.cpp
  api/points.cpp
  api/reduce_over.cpp
  api/run.cpp
  api/runtime.cpp
  api/save.cpp
  api/start.cpp
  api/tracing.cpp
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
  base/topology.cpp
  cluster/balancer.cpp
  cluster/bus_probe.cpp
  cluster/expectations.cpp
  cluster/setup.cpp
  comm/ballot.cpp
  comm/communicator.cpp
  comm/messages.cpp
  comm/mpi_link.cpp
  comm/placement.cpp
  comm/pulse.cpp
  device/cpu/cpu_device.cpp
  device/cpu/cpu_loop.cpp
  device/cpu/fused_steps.cpp
  device/cpu/queues.cpp
  device/cpu/transpose.cpp
  device/fused_plan.cpp
  exec/batch_pipeline.cpp
  exec/bounds.cpp
  exec/chunked_files.cpp
  exec/drive.cpp
  exec/dry_executor.cpp
  exec/exchange.cpp
  exec/executor.cpp
  exec/fusions.cpp
  exec/gathered_files.cpp
  exec/keeper.cpp
  exec/landing.cpp
  exec/launcher.cpp
  exec/live_executor.cpp
  exec/packer.cpp
  exec/pipeline.cpp
  exec/read_back.cpp
  exec/redistribute.cpp
  exec/residents.cpp
  exec/tile_transfers.cpp
  exec/window_memory.cpp
  graph/backlog.cpp
  graph/family.cpp
  graph/order.cpp
  graph/record.cpp
  io/array_file.cpp
  io/checkpoint_file.cpp
  io/chunks.cpp
  io/conversion.cpp
  io/dataset_parts.cpp
  io/draft.cpp
  io/file.cpp
  io/folder_lock.cpp
  io/hdf5.cpp
  io/hdf5_attributes.cpp
  io/hdf5_cells.cpp
  io/hdf5_filters.cpp
  io/hdf5_handle.cpp
  io/hdf5_layout.cpp
  io/hdf5_virtual.cpp
  io/hyperslab.cpp
  io/npy.cpp
  io/report.cpp
  io/shared_output.cpp
  io/sink.cpp
  io/source.cpp
  io/writer.cpp
  memory/chunk_cache.cpp
  memory/chunk_collector.cpp
  memory/chunk_memory.cpp
  memory/copier.cpp
  memory/device_pool.cpp
  memory/home.cpp
  memory/host_pool.cpp
  memory/lane.cpp
  memory/scratch.cpp
  memory/store.cpp
  plan/advice.cpp
  plan/balance.cpp
  plan/chain.cpp
  plan/cost.cpp
  plan/cut.cpp
  plan/fit.cpp
  plan/frame.cpp
  plan/fuse.cpp
  plan/ghosts.cpp
  plan/index_map.cpp
  plan/interior.cpp
  plan/partition.cpp
  plan/pass.cpp
  plan/residency.cpp
  plan/schedule.cpp
  plan/validate.cpp
  plan/window.cpp)
add_library(spillway::spillway ALIAS spillway)

set_target_properties(spillway PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CUDA_STANDARD 20
  SPILLWAY_HAS_CUDA ${SPILLWAY_HAS_CUDA}
  EXPORT_PROPERTIES SPILLWAY_HAS_CUDA
  # Most of a file's compile time is the standard headers.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 14)
target_compile_features(spillway PUBLIC cxx_std_20)
target_compile_definitions(spillway PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_include_directories(spillway
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(spillway
  PUBLIC MPI::MPI_C
  PRIVATE Threads::Threads HDF5::HDF5 ZLIB::ZLIB fmt::fmt hwloc::hwloc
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
  target_sources(spillway PRIVATE cluster/nccl_link.cpp)
  target_include_directories(spillway SYSTEM PRIVATE ${SPILLWAY_NCCL_INCLUDE_DIR})
  target_compile_definitions(spillway PRIVATE SPILLWAY_NCCL_LIBRARY="${SPILLWAY_NCCL_LIBRARY}")
else()
  message(STATUS "Building without NCCL: ghosts will travel by MPI")
  target_sources(spillway PRIVATE cluster/nccl_absent.cpp)
endif()

include(${CMAKE_CURRENT_SOURCE_DIR}/trace/Trace.cmake)

if(SPILLWAY_SANITIZE)
  target_compile_options(spillway PUBLIC -fsanitize=${SPILLWAY_SANITIZE} -fno-sanitize-recover=all
                                         -fno-omit-frame-pointer)
  target_compile_definitions(spillway PUBLIC SPILLWAY_NO_WIDE_VECTORS _GLIBCXX_ASSERTIONS)
  if(NOT SPILLWAY_APPS) # For the library's own tests, optimising would take longer than it saves.
    target_compile_options(spillway PRIVATE -O0)
  endif()
  target_link_options(spillway PUBLIC -fsanitize=${SPILLWAY_SANITIZE})
endif()
