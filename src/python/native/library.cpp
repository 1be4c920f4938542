#include "python/native/library.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <nanobind/stl/string.h>

#include <cstdlib>
#include <deque>

#include "spillway/error.hpp"

#ifdef SPILLWAY_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace spillway::detail::jit {
namespace {

/// Of the library that is being loaded. The GIL guards them.
const python::Callback* loading_code = nullptr;
std::vector<std::string>* loading_entries = nullptr;

}  // namespace

Library::Library(const std::string& path, const python::Callback& find_code) {
  loading_code = &find_code;
  loading_entries = &entries_;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  loading_code = nullptr;
  loading_entries = nullptr;
  void* attach = library != nullptr ? dlsym(library, "spillway_attach") : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one text for each thread.
  if (attach == nullptr) throw FileError(dlerror());
  attach_ = reinterpret_cast<decltype(attach_)>(attach);
}

GpuKernel& enlist(const char* entry) noexcept {
  // They outlast the interpreter. Nothing can be thrown through dlopen.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  static auto* const kernels = new std::deque<GpuKernel>;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(entry, nullptr, nullptr, nullptr), &std::free);
  loading_entries->emplace_back(name ? name.get() : entry);
  return kernels->emplace_back(loading_entries->back(), *loading_code);
}

#ifdef SPILLWAY_HAS_CUDA

const void* GpuKernel::function() {
  if (function_ != nullptr) return function_;
  const auto path = find_code_.call<std::string>(entry_);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaError_t status =
      cudaLibraryLoadFromFile(&library, path.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  if (status == cudaSuccess) status = cudaLibraryEnumerateKernels(&kernel, 1, library);
  if (status != cudaSuccess) {
    throw DeviceError("the GPU cannot load " + path + ": " + cudaGetErrorString(status));
  }
  return function_ = kernel;
}

// The device asks for the last error after each launch.
void start(GpuKernel& kernel, unsigned columns, unsigned rows, int threads,
           std::size_t shared_bytes, const Processor& processor, void** arguments) {
  constexpr std::size_t usual_shared_bytes = 48 * KiB;
  if (shared_bytes > usual_shared_bytes) {
    cudaFuncSetAttribute(kernel.function(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(processor.shared_bytes));
  }
  cudaLaunchKernel(kernel.function(), dim3(columns, rows), dim3(threads), arguments, shared_bytes,
                   processor.stream);
}

FusedCode inspect(GpuKernel& kernel) {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, kernel.function());
  return {attributes.ptxVersion, attributes.localSizeBytes};
}

#endif

}  // namespace spillway::detail::jit
