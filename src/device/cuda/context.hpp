#pragma once

#include <cuda.h>

namespace spillway::detail {

/// The calling thread's CUDA context, or null. It neither makes one nor loads the driver.
[[nodiscard]] CUcontext current_context();

void set_context(CUcontext context);

/// Makes a context the calling thread's while it lives, and then gives the thread back its own.
class InContext {
 public:
  explicit InContext(CUcontext context) noexcept;
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  CUcontext before_;
  bool switched_;
};

}  // namespace spillway::detail
