#include "device/cuda/context.hpp"

#include <dlfcn.h>

#include <atomic>

namespace spillway::detail {
namespace {

/// Null until somebody has loaded the driver, which then stays loaded.
template <class Function>
Function* loaded_function(const char* name, std::atomic<Function*>& known) {
  if (known == nullptr) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver != nullptr) known = reinterpret_cast<Function*>(dlsym(driver, name));
  }
  return known;
}

}  // namespace

void set_context(CUcontext context) {
  static std::atomic<decltype(&cuCtxSetCurrent)> known;
  if (const auto set = loaded_function("cuCtxSetCurrent", known)) set(context);
}

CUcontext current_context() {
  static std::atomic<decltype(&cuCtxGetCurrent)> known;
  const auto get = loaded_function("cuCtxGetCurrent", known);
  CUcontext context = nullptr;
  return get != nullptr && get(&context) == CUDA_SUCCESS ? context : nullptr;
}

InContext::InContext(CUcontext context) noexcept
    : before_(current_context()), switched_(before_ != context) {
  if (switched_) set_context(context);
}

InContext::~InContext() {
  if (switched_) set_context(before_);
}

}  // namespace spillway::detail
