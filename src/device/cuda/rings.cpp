#include "device/cuda/rings.hpp"

#include "base/text.hpp"
#include "device/cuda/check.hpp"

namespace spillway::detail {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  cudaDriverEntryPointQueryResult found{};
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, &found),
        "to reach the driver");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, &found), "to reach the driver");
#endif
  if (found != cudaDriverEntryPointSuccess) {
    throw DeviceError(fmt::format("the NVIDIA driver has no {}; it is too old", name));
  }
  return reinterpret_cast<Function*>(address);
}

#define SPILLWAY_DRIVER_FUNCTION(name) driver_function<decltype(name)>(#name)

void check_mapping(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  throw DeviceError(
      fmt::format("this GPU refuses to map memory twice (driver error {}), as some virtual GPUs "
                  "do.\nUse a whole GPU, or --device cpu.",
                  static_cast<int>(status)));
}

}  // namespace

RingMapper::RingMapper(int ordinal)
    : create_(SPILLWAY_DRIVER_FUNCTION(cuMemCreate)),
      release_(SPILLWAY_DRIVER_FUNCTION(cuMemRelease)),
      reserve_(SPILLWAY_DRIVER_FUNCTION(cuMemAddressReserve)),
      unreserve_(SPILLWAY_DRIVER_FUNCTION(cuMemAddressFree)),
      map_(SPILLWAY_DRIVER_FUNCTION(cuMemMap)),
      unmap_(SPILLWAY_DRIVER_FUNCTION(cuMemUnmap)),
      set_access_(SPILLWAY_DRIVER_FUNCTION(cuMemSetAccess)) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties_.location.id = ordinal;
  check_mapping(SPILLWAY_DRIVER_FUNCTION(cuMemGetAllocationGranularity)(
      &granularity_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  const DeviceMemory trial = allocate(granularity_);
}

DeviceMemory RingMapper::allocate(std::size_t bytes) const {
  CUmemGenericAllocationHandle physical{};
  CUresult status = create_(&physical, bytes, &properties_, 0);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check_mapping(status);

  CUdeviceptr start = 0;
  status = reserve_(&start, 2 * bytes, 0, 0, 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers.
  DeviceMemory ring(reinterpret_cast<std::byte*>(start), [this, start, bytes](std::byte*) {
    unmap_(start, bytes);
    unmap_(start + bytes, bytes);
    unreserve_(start, 2 * bytes);
  });
  if (status == CUDA_SUCCESS) status = map_(start, bytes, 0, physical, 0);
  if (status == CUDA_SUCCESS) status = map_(start + bytes, bytes, 0, physical, 0);
  release_(physical);  // The mappings keep it alive.
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (status == CUDA_SUCCESS) status = set_access_(start, 2 * bytes, &access, 1);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check_mapping(status);
  return ring;
}

}  // namespace spillway::detail
