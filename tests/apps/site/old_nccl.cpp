// Found as libnccl.so.2, it passes calls on to the real library, and adds the faults of NCCL 2.21:
// an empty group crashes, and the first group takes 4 GiB of the GPU, as many ranks' contexts
// would. With SITE_CANNOT_CONNECT the first message fails, as it does under --gpus-per-task.

#include <dlfcn.h>
#include <nccl.h>

#include <cstdlib>
#include <utility>

namespace {

int calls_in_group = 0;

template <class Function>
Function* real(const char* name, const char* library = REAL_NCCL) {
  void* found = dlopen(library, RTLD_LAZY | RTLD_DEEPBIND);
  if (found == nullptr) std::abort();  // Or each function would find itself, and never return.
  return reinterpret_cast<Function*>(dlsym(found, name));
}

}  // namespace

#define REAL(name) real<decltype(name)>(#name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
ncclResult_t ncclGetVersion(int* version) {
  *version = 22105;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) { return REAL(ncclGetUniqueId)(id); }
ncclResult_t ncclCommAbort(ncclComm_t ranks) { return REAL(ncclCommAbort)(ranks); }
const char* ncclGetErrorString(ncclResult_t status) { return REAL(ncclGetErrorString)(status); }

ncclResult_t ncclCommInitRankConfig(ncclComm_t* ranks, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  return REAL(ncclCommInitRankConfig)(ranks, size, id, rank, config);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t ranks, ncclResult_t* state) {
  return REAL(ncclCommGetAsyncError)(ranks, state);
}

ncclResult_t ncclGroupStart() {
  [[maybe_unused]] static const int taken = [] {
    void* memory = nullptr;
    return real<int(void**, size_t)>("cuMemAlloc_v2", "libcuda.so.1")(&memory, size_t{4} << 30U);
  }();
  return REAL(ncclGroupStart)();
}

ncclResult_t ncclGroupEnd() {
  if (std::exchange(calls_in_group, 0) == 0) std::abort();
  return REAL(ncclGroupEnd)();
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t ranks, cudaStream_t stream) {
  ++calls_in_group;
  if (std::getenv("SITE_CANNOT_CONNECT") != nullptr) return ncclUnhandledCudaError;
  return REAL(ncclSend)(from, count, type, peer, ranks, stream);
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t ranks,
                      cudaStream_t stream) {
  ++calls_in_group;
  if (std::getenv("SITE_CANNOT_CONNECT") != nullptr) return ncclUnhandledCudaError;
  return REAL(ncclRecv)(to, count, type, peer, ranks, stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
