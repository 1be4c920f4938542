#include "comm/messages.hpp"

#include <algorithm>
#include <chrono>
#include <map>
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
        recorder_(comm.recorder.get()),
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
      if (recorder_ != nullptr) passages_[message.peer].bytes += message.bytes;
    }
    int index = MPI_UNDEFINED;
    int done = 0;
    MPI_Testany(static_cast<int>(requests_.size()), requests_.data(), &index, &done,
                MPI_STATUS_IGNORE);
    if (done == 0 || index == MPI_UNDEFINED) return false;
    if (recorder_ != nullptr) passages_[messages_[open_[index].first].peer].end = Recorder::now();
    messages_[open_[index].first].end(open_[index].second);
    requests_.erase(requests_.begin() + index);
    open_.erase(open_.begin() + index);
    return true;
  }

  /// All that went to or from one peer is one message of the trace.
  void record() const {
    for (const auto& [peer, passage] : passages_) {
      record_message(*recorder_, sending_, peer, passage.bytes, passage.start, passage.end);
    }
  }

 private:
  struct Passage {
    std::int64_t start = Recorder::now();
    std::int64_t end = 0;
    std::size_t bytes = 0;
  };

  /// A slowed link holds a message back for as long as it would take to cross.
  [[nodiscard]] bool is_due(const Message& message) const {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start_;
    return rate_ == 0 || static_cast<double>(posted_ + message.bytes) <= rate_ * passed.count();
  }

  std::vector<Message> messages_;
  bool sending_;
  MPI_Comm ranks_;
  Recorder* recorder_;
  std::map<int, Passage> passages_;  ///< By peer.
  double rate_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t posted_ = 0;
  std::size_t next_ = 0;
  std::vector<MPI_Request> requests_;
  std::vector<std::pair<std::size_t, std::byte*>> open_;
};

}  // namespace

void record_message(Recorder& recorder, bool sending, int peer, std::size_t bytes,
                    std::int64_t start, std::int64_t end) {
  recorder.span(SpanKind::message, (sending ? "to rank " : "from rank ") + std::to_string(peer),
                sending ? "send" : "receive", start, end, Details().bytes(bytes));
}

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
  const Spanning span(sends.empty() && receives.empty() ? nullptr : comm.recorder.get(),
                      SpanKind::wait, "exchange");
  Postbox in(std::move(receives), false, comm);
  Postbox out(std::move(sends), true, comm);
  for (Backoff backoff; !in.empty() || !out.empty();) {
    const bool received = in.advance();
    const bool sent = out.advance();
    comm.keep_watch();
    if (meanwhile) meanwhile();
    received || sent ? backoff.reset() : backoff.pause();
  }
  in.record();
  out.record();
}

}  // namespace spillway::detail
