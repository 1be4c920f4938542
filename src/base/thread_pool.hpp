#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "base/topology.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// Threads that take tasks in order. They start when there is work for them.
class ThreadPool {
 public:
  /// With `cores`, the threads stay on those.
  explicit ThreadPool(int threads, const CoreSet& cores = {}) : most_(threads), cores_(cores) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return most_; }

  /// The future holds what the task throws.
  std::future<void> submit(std::function<void()> task);

 private:
  void serve();

  int most_;
  CoreSet cores_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace spillway::detail
