#pragma once

#include <string>
#include <vector>

#include "python/kernels/interface.hpp"
#include "python/native/bridge.hpp"

namespace spillway::detail::jit {

class GpuKernel {
 public:
  GpuKernel(std::string entry, python::Callback find_code)
      : entry_(std::move(entry)), find_code_(std::move(find_code)) {}

  /// Its type, as C++ spells it.
  [[nodiscard]] const std::string& entry() const { return entry_; }

  /// Loads the code, and waits for its compiler if need be.
  [[nodiscard]] const void* function();

 private:
  std::string entry_;
  python::Callback find_code_;
  const void* function_ = nullptr;
};

/// One kernel's compiled loops. Records point into it, so it is never unloaded.
class Library {
 public:
  /// `find_code` takes the entry of a GPU kernel, and returns the path of its code.
  Library(const std::string& path, const python::Callback& find_code);

  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }
  void attach(Attachment& attachment) const { attach_(attachment); }

 private:
  void (*attach_)(Attachment&) = nullptr;
  std::vector<std::string> entries_;
};

}  // namespace spillway::detail::jit
