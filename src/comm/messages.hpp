#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "comm/delivery.hpp"

namespace spillway::detail {

/// One message of an exchange.
struct Message {
  int peer = 0;
  std::size_t bytes = 0;
  /// Returns its buffer, filled if it is to be sent; or null, to be asked again later.
  std::function<std::byte*()> begin;
  std::function<void(std::byte*)> end;
  int wave = 0;
};

/// For a message's callbacks, which must not throw: runs `work` unless `failure` is set, and keeps
/// there what it throws.
void attempt(std::exception_ptr& failure, const std::function<void()>& work);

/// Moves host memory by MPI, after an agreement. Messages to or from one peer match in order.
/// Whatever fails meanwhile, the delivery must be finished.
[[nodiscard]] std::unique_ptr<Delivery> start_messages(Communicator& comm,
                                                       std::vector<Message> sends,
                                                       std::vector<Message> receives);

}  // namespace spillway::detail
