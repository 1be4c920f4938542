#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "bench/threads.hpp"
#include "spillway/size.hpp"

namespace spillway::bench {

/// Host memory in huge pages, filled with numbers from 1 to 2 that do not compress.
class HostBuffer {
 public:
  HostBuffer(std::size_t bytes, int threads) {
    const std::size_t pages = (bytes + page - 1) / page;
    memory_.reset(std::aligned_alloc(page, pages * page));
    if (!memory_) throw std::bad_alloc();
    madvise(memory_.get(), pages * page, MADV_HUGEPAGE);
    in_threads(threads, static_cast<std::int64_t>(pages), [&](std::size_t number) {
      for (std::size_t i = number * page / 8; i < (number + 1) * page / 8; ++i) {
        as<double>()[i] = 1 + static_cast<double>((i * 0x9E3779B97F4A7C15ULL) >> 12U) * 0x1p-52;
      }
    });
  }

  template <class T = char>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  static constexpr std::size_t page = 2 * MiB;
  std::unique_ptr<void, decltype(&std::free)> memory_{nullptr, &std::free};
};

}  // namespace spillway::bench
