#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "spillway/detail/host/call.hpp"

namespace spillway {

/// A result that recorded work will produce. Holding one costs nothing and ends no pass.
template <class T>
class Future {
 public:
  using Decoder = std::function<T(const std::vector<detail::Word>&)>;

  Future(detail::Promise promise, Decoder decode)
      : promise_(std::move(promise)), decode_(std::move(decode)) {}

  /// True when `get` has nothing to run. All ranks get the same answer.
  [[nodiscard]] bool ready() const { return promise_.outcome && promise_.outcome->ready; }

  /// Runs what the result needs and returns it, the same on every rank. May be called again.
  T get() const { return decode_(promise_.await()); }  // NOLINT(modernize-use-nodiscard)

 private:
  detail::Promise promise_;
  Decoder decode_;
};

}  // namespace spillway
