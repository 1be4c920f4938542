#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <vector>

#include "comm/communicator.hpp"

namespace spillway::detail {

/// One message of an exchange.
struct Message {
  int peer = 0;
  std::size_t bytes = 0;
  /// Returns its buffer, filled if it is to be sent; or null, if none is free until another ends.
  std::function<std::byte*()> begin;
  std::function<void(std::byte*)> end;
};

/// For a message's callbacks, which must not throw: runs `work` unless `failure` is set, and keeps
/// there what it throws.
void attempt(std::exception_ptr& failure, const std::function<void()>& work);

/// Moves host memory by MPI, after an agreement. Messages to or from one peer match in order.
/// It calls `meanwhile` again and again, which must not throw either.
void exchange_messages(Communicator& comm, std::vector<Message> sends,
                       std::vector<Message> receives, const std::function<void()>& meanwhile = {});

void record_message(Recorder& recorder, bool sending, int peer, std::size_t bytes,
                    std::int64_t start, std::int64_t end);

}  // namespace spillway::detail
