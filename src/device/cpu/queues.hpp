#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#include "device/device.hpp"

namespace spillway::detail {

/// The queues of the CPU device. After a task throws, the rest are skipped.
class CpuQueues {
 public:
  explicit CpuQueues(std::optional<std::uint64_t> shuffle);
  ~CpuQueues();
  CpuQueues(const CpuQueues&) = delete;
  CpuQueues& operator=(const CpuQueues&) = delete;

  /// `task` runs after the queue's earlier ones and after `after`. It may be empty.
  void push(Queue queue, std::function<void()> task, Ticket after = {});
  [[nodiscard]] Ticket ticket(Queue queue);
  [[nodiscard]] bool done(Ticket ticket);
  void abandon() noexcept;

 private:
  struct Entry {
    std::function<void()> task;
    Ticket after;
  };
  struct Line {
    std::deque<Entry> entries;
    std::uint64_t pushed = 0;
    std::uint64_t finished = 0;
    std::condition_variable wake;
    std::thread thread;
  };

  Line& line(Queue queue) { return lines_[static_cast<std::size_t>(queue)]; }
  bool runnable(const Line& line);
  void run_front(Line& line, std::unique_lock<std::mutex>& lock);
  void serve(Line& line);
  void run_some(std::unique_lock<std::mutex>& lock, std::mt19937_64& random);

  std::mutex mutex_;
  std::array<Line, queue_count> lines_;
  std::condition_variable progressed_;
  std::optional<std::mt19937_64> random_;
  std::exception_ptr failure_;
  bool skipping_ = false;
  bool stopping_ = false;
};

}  // namespace spillway::detail
