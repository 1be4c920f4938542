#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/recorder.hpp"
#include "comm/ballot.hpp"
#include "comm/pulse.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

inline constexpr int alarm_tag = 1;
inline constexpr int data_tag = 2;
inline constexpr int pulse_tag = 3;

/// What a rank is about to do.
struct Topic {
  // NOLINTNEXTLINE(google-explicit-constructor): a few words are a topic.
  Topic(const char* words) : Topic(std::string(words)) {}
  Topic(const std::string& words);  // NOLINT(google-explicit-constructor)
  Topic(std::uint64_t hash, std::function<std::string()> words)
      : digest(hash), describe(std::move(words)) {}

  std::uint64_t digest;
  std::function<std::string()> describe;  ///< One line for each call. Needed only if ranks differ.
};

/// What a rank brings to an agreement.
struct Vote {
  Topic topic = "end the runtime";
  std::exception_ptr error{};
  bool leaving = false;  ///< This is its last call.
  /// It may be gone before the others get here, so they must not wait for the text of its error.
  bool unwinding = false;
  double patience = 0;  ///< The seconds that it waits for the others; 0 is for ever.
  bool objects = false;
  std::span<const Tally> results{};  ///< To combine on the way. All ranks must bring such.
};

struct Verdict {
  bool reached = true;  ///< False if the patience ran out; the communicator is then closed.
  std::exception_ptr error{};
  bool objected = false;  ///< By any rank.
};

/// A private duplicate of a communicator.
///
/// All communication starts with `agree`, and agreements all look alike to MPI. So a rank that
/// fails anywhere can meet the others at whichever they reach next, and nobody is left waiting.
class Communicator {
 public:
  /// With `MPI_COMM_NULL`, uses the world. If nobody has started MPI, it calls `start`, and in the
  /// end finalises MPI.
  Communicator(MPI_Comm ranks, void (*start)());
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int node_rank() const { return node_rank_; }
  [[nodiscard]] int node_size() const { return node_size_; }

  /// True once any rank has left. Nothing can be agreed after that.
  [[nodiscard]] bool closed() const { return closed_; }

  /// Every rank gets the error of the lowest rank that has one, or a UsageError if topics differ.
  [[nodiscard]] Verdict agree(const Vote& vote);

  /// Runs `work`, and throws on every rank if it threw on any.
  void together(const Topic& topic, const std::function<void()>& work = [] {});

  /// The same, and true if `work` has returned true on every rank.
  [[nodiscard]] bool all_can(const Topic& topic, const std::function<bool()>& work);

  /// True if another rank has failed in `together_with_alarm`.
  [[nodiscard]] bool alarm_raised();

  /// `together` for long work, which should return early once `alarm_raised`.
  /// It then combines `results`, the first 64 KiB of them within its own agreement. With those, it
  /// must follow an agreement with nothing between that can fail, so that it meets only its like.
  void together_with_alarm(const Topic& topic, const std::function<void()>& work,
                           std::span<const Tally> results = {});

  // These follow an agreement, with nothing between that can fail.
  void combine(std::span<Word> words, Combine how);
  [[nodiscard]] bool any(bool condition);
  [[nodiscard]] std::string broadcast(std::string text, int root = 0);
  [[nodiscard]] std::vector<std::string> gather(const std::string& text);

  template <class T>
  [[nodiscard]] std::vector<T> gather_values(const T& mine, bool on_node = false) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(on_node ? node_size_ : size_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE,
                   on_node ? node_ : all_, &request);
    finish(request);
    return all;
  }

  [[nodiscard]] MPI_Comm handle() const { return all_; }

  /// From now on, ends the job if a rank is silent for `seconds`. Collective, after an agreement.
  void watch(double seconds);

  /// 0 if ranks wait for ever.
  [[nodiscard]] double timeout() const { return timeout_; }

  /// Shows that this rank is alive, and looks after another. Every loop that waits calls it.
  void keep_watch();

  bool spins = false;    ///< It has a core to itself, and so waits without sleeping.
  double slow_link = 0;  ///< If not 0, the most bytes that an exchange sends in a second.

  /// The cells that this rank has sent to others. Those who send them keep count.
  struct Sent {
    std::uint64_t bytes = 0;
    std::uint64_t device_bytes = 0;  ///< Those of them that did not pass through the host.
    double seconds = 0;              ///< While ghosts were under way.
  } sent;

  std::shared_ptr<Recorder> recorder;  ///< Null unless the run is traced.
  std::function<void(const std::exception_ptr&)> before_abort;

  /// False if the program has ranks that are not among these.
  [[nodiscard]] bool is_world() const;

  /// Prints `error` and ends every rank.
  [[noreturn]] void abort(const std::exception_ptr& error);

  /// Frees what it holds of MPI. Unless all ranks have left together, leaves MPI as it is.
  void release();

 private:
  /// Unlike MPI_Wait, leaves the core to others during a long wait, and keeps watch.
  bool finish(MPI_Request& request, double seconds = 0);
  Verdict vote_on(Vote vote, const std::function<bool()>& work);
  std::exception_ptr first_difference(const std::string& mine);
  std::exception_ptr share_error(const std::exception_ptr& mine, int first);
  void require_open() const;

  MPI_Comm all_ = MPI_COMM_NULL;
  MPI_Comm node_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int node_rank_ = 0;
  int node_size_ = 1;
  bool owns_mpi_ = false;
  bool closed_ = false;
  bool stranded_ = false;
  std::vector<MPI_Request> alarms_;
  std::optional<Pulse> pulse_;
  double timeout_ = 0;
  MPI_Op merging_ = MPI_OP_NULL;
};

/// The text of any exception.
[[nodiscard]] std::string describe(const std::exception_ptr& error);

}  // namespace spillway::detail
