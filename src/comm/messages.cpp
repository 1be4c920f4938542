#include "comm/messages.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/backoff.hpp"

namespace spillway::detail {
namespace {

/// The sends or the receives of an exchange, posted in order as buffers allow.
class Postbox {
 public:
  Postbox(std::vector<Message> messages, bool sending, const Communicator& comm)
      : messages_(std::move(messages)),
        sending_(sending),
        ranks_(comm.handle()),
        rate_(sending ? comm.slow_link : 0) {}

  [[nodiscard]] bool empty() const { return next_ == messages_.size() && requests_.empty(); }

  bool advance() {
    constexpr std::size_t most_open = 128;
    while (next_ < messages_.size() && requests_.size() < most_open) {
      const Message& message = messages_[next_];
      std::byte* buffer = is_due(message) ? message.begin() : nullptr;
      if (buffer == nullptr) break;
      const int bytes = static_cast<int>(message.bytes);
      MPI_Request* request = &requests_.emplace_back();
      sending_ ? MPI_Isend(buffer, bytes, MPI_BYTE, message.peer, data_tag, ranks_, request)
               : MPI_Irecv(buffer, bytes, MPI_BYTE, message.peer, data_tag, ranks_, request);
      open_.emplace_back(next_++, buffer);
      posted_ += message.bytes;
    }
    int index = MPI_UNDEFINED;
    int done = 0;
    MPI_Testany(static_cast<int>(requests_.size()), requests_.data(), &index, &done,
                MPI_STATUS_IGNORE);
    if (done == 0 || index == MPI_UNDEFINED) return false;
    messages_[open_[index].first].end(open_[index].second);
    requests_.erase(requests_.begin() + index);
    open_.erase(open_.begin() + index);
    return true;
  }

 private:
  /// A slowed link holds a message back for as long as it would take to cross.
  [[nodiscard]] bool is_due(const Message& message) const {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
    return rate_ == 0 || static_cast<double>(posted_ + message.bytes) <= rate_ * passed.count();
  }

  std::vector<Message> messages_;
  bool sending_;
  MPI_Comm ranks_;
  double rate_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t posted_ = 0;
  std::size_t next_ = 0;
  std::vector<MPI_Request> requests_;
  std::vector<std::pair<std::size_t, std::byte*>> open_;
};

}  // namespace

void attempt(std::exception_ptr& failure, const std::function<void()>& work) {
  try {
    if (!failure) work();
  } catch (...) {
    failure = std::current_exception();
  }
}

void exchange_messages(Communicator& comm, std::vector<Message> sends,
                       std::vector<Message> receives, const std::function<void()>& meanwhile) {
  // Both ends post by the distance round the ring of ranks. The nearest unfinished message is then
  // always posted at both, however few buffers there are, so nothing deadlocks.
  const int rank = comm.rank();
  const int size = comm.size();
  std::ranges::stable_sort(sends, {},
                           [&](const Message& m) { return (m.peer + size - rank) % size; });
  std::ranges::stable_sort(receives, {},
                           [&](const Message& m) { return (rank + size - m.peer) % size; });
  Postbox in(std::move(receives), false, comm);
  Postbox out(std::move(sends), true, comm);
  for (Backoff backoff; !in.empty() || !out.empty();) {
    const bool received = in.advance();
    const bool sent = out.advance();
    comm.keep_watch();
    if (meanwhile) meanwhile();
    received || sent ? backoff.reset() : backoff.pause();
  }
}

}  // namespace spillway::detail
