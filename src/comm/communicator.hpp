#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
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
#include <vector>

#include "spillway/detail/call.hpp"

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

/// What a rank brings to an agreement.
struct Vote {
  std::uint64_t topic = 0;  ///< A digest of what the rank is about to do.
  std::exception_ptr error{};
  bool leaving = false;  ///< This is its last call.
  /// It may be gone before the others get here, so they must not wait for the text of its error.
  bool unwinding = false;
  std::optional<std::chrono::seconds> patience{};
};

struct Verdict {
  bool reached = true;  ///< False if the patience ran out; the communicator is then closed.
  std::exception_ptr error{};
};

/// A private duplicate of a communicator.
///
/// All communication starts with `agree`, and agreements all look alike to MPI. So a rank that
/// fails anywhere can meet the others at whichever they reach next, and nobody is left waiting.
class Communicator {
 public:
  /// With `MPI_COMM_NULL`, uses the world, and starts and finalises MPI if nobody else has.
  explicit Communicator(MPI_Comm ranks);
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
  void together(std::string_view topic, const std::function<void()>& work = [] {});
  void together(std::uint64_t topic, const std::function<void()>& work);

  /// True if another rank has failed in `together_with_alarm`.
  [[nodiscard]] bool alarm_raised();

  /// `together` for long work, which should return early once `alarm_raised`.
  void together_with_alarm(std::uint64_t topic, const std::function<void()>& work);

  // These follow an agreement, with nothing between that can fail.
  void combine(std::span<Word> words, Combine how);
  [[nodiscard]] std::string broadcast(std::string text, int root = 0);
  [[nodiscard]] std::vector<std::string> gather(const std::string& text);

  template <class T>
  [[nodiscard]] std::vector<T> gather_on_node(const T& mine) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(node_size_);
    MPI_Allgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, node_);
    return all;
  }

  /// Messages to or from one peer match in order. The callbacks must not throw.
  void exchange(std::vector<Message> sends, std::vector<Message> receives);

  /// False if the program has ranks that are not among these.
  [[nodiscard]] bool is_world() const;

  /// Prints `error` and ends every rank.
  [[noreturn]] void abort(const std::exception_ptr& error);

  /// Frees what it holds of MPI. Unless all ranks have left together, leaves MPI as it is.
  void release();

 private:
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
  /// On the heap, where it stays for MPI to write if the patience runs out.
  std::unique_ptr<std::array<Word, 5>> ballot_ = std::make_unique<std::array<Word, 5>>();
};

/// The text of any exception.
[[nodiscard]] std::string describe(const std::exception_ptr& error);

}  // namespace spillway::detail
