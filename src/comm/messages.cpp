#include "comm/messages.hpp"

#include <algorithm>
#include <utility>

#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

/// The sends or the receives of an exchange, posted in order as buffers allow.
class Postbox {
 public:
  Postbox(std::vector<Message> messages, bool sending, const Communicator& comm)
      : messages_(std::move(messages)),
        sending_(sending),
        ranks_(comm.handle()),
        link_(sending ? comm.slow_link : 0),
        passages_(comm, sending) {
    // Both ends post by wave, and then by the distance round the ring of ranks. The first
    // unfinished message is then always posted at both, however few buffers there are, so nothing
    // deadlocks.
    std::ranges::stable_sort(messages_, {}, [&](const Message& message) {
      const int ahead = sending ? message.peer - comm.rank() : comm.rank() - message.peer;
      return std::pair(message.wave, (ahead + comm.size()) % comm.size());
    });
  }

  [[nodiscard]] int first_wave() const {
    const std::size_t first = open_.empty() ? next_ : open_.front().first;
    return first < messages_.size() ? messages_[first].wave : Delivery::all_waves;
  }

  bool advance() {
    const bool posted = post();
    bool ended = false;
    while (end_one()) ended = true;
    return posted || ended;
  }

 private:
  bool post() {
    constexpr std::size_t most_open = 128;
    constexpr std::size_t most_at_once = 4 * MiB;  // A send may copy before it returns.
    const std::size_t first = next_;
    for (std::size_t sent = 0;
         next_ < messages_.size() && requests_.size() < most_open && sent < most_at_once;) {
      const Message& message = messages_[next_];
      if (!link_.is_due(message.bytes)) break;
      std::byte* buffer = message.begin();
      if (buffer == nullptr) {
        link_.idle(message.bytes);
        break;
      }
      link_.send(message.bytes);
      const int bytes = static_cast<int>(message.bytes);
      MPI_Request* request = &requests_.emplace_back();
      sending_ ? MPI_Isend(buffer, bytes, MPI_BYTE, message.peer, data_tag, ranks_, request)
               : MPI_Irecv(buffer, bytes, MPI_BYTE, message.peer, data_tag, ranks_, request);
      open_.emplace_back(next_++, buffer);
      if (sending_) sent += message.bytes;
    }
    return next_ > first;
  }

  bool end_one() {
    if (requests_.empty()) return false;
    int index = MPI_UNDEFINED;
    int done = 0;
    MPI_Testany(static_cast<int>(requests_.size()), requests_.data(), &index, &done,
                MPI_STATUS_IGNORE);
    if (done == 0) return false;
    const Message& message = messages_[open_[index].first];
    passages_.note_passed(message.peer, message.bytes);
    message.end(open_[index].second);
    requests_.erase(requests_.begin() + index);
    open_.erase(open_.begin() + index);
    return true;
  }

  std::vector<Message> messages_;
  bool sending_;
  MPI_Comm ranks_;
  SlowLink link_;
  Passages passages_;
  std::size_t next_ = 0;
  std::vector<MPI_Request> requests_;
  std::vector<std::pair<std::size_t, std::byte*>> open_;
};

class Mail final : public Delivery {
 public:
  Mail(const Communicator& comm, std::vector<Message> sends, std::vector<Message> receives)
      : in_(std::move(receives), false, comm), out_(std::move(sends), true, comm) {}

  bool advance() override {
    const bool received = in_.advance();
    return out_.advance() || received;
  }
  [[nodiscard]] int arrived() const override { return in_.first_wave(); }
  [[nodiscard]] int sent() const override { return out_.first_wave(); }

 private:
  Postbox in_;
  Postbox out_;
};

}  // namespace

void attempt(std::exception_ptr& failure, const std::function<void()>& work) {
  try {
    if (!failure) work();
  } catch (...) {
    failure = std::current_exception();
  }
}

std::unique_ptr<Delivery> start_messages(Communicator& comm, std::vector<Message> sends,
                                         std::vector<Message> receives) {
  return std::make_unique<Mail>(comm, std::move(sends), std::move(receives));
}

}  // namespace spillway::detail
