#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace spillway::detail {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::future<void> ThreadPool::submit(std::function<void()> task) {
  std::future<void> done;
  {
    const std::scoped_lock lock(mutex_);
    if (tasks_.size() >= idle_ && std::ssize(threads_) < most_) {
      threads_.emplace_back([this] { serve(); });
    }
    done = tasks_.emplace_back(std::move(task)).get_future();
  }
  wake_.notify_one();
  return done;
}

void ThreadPool::serve() {
  if (cores_.any()) bind_thread(cores_);
  std::unique_lock lock(mutex_);
  for (;;) {
    ++idle_;
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) return;
    {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
    lock.lock();
  }
}

int thread_count(const ThreadPool& threads) { return threads.size(); }

namespace {

/// The caller of a loop waits for its iterations, not for its helpers: one that wakes up late finds
/// nothing left, and a loop may run inside another.
struct Loop {
  const std::function<void(std::int64_t)>* work = nullptr;
  std::int64_t count = 0;
  std::atomic<std::int64_t> started = 0;
  std::atomic<bool> failed = false;
  std::mutex mutex;
  std::condition_variable all_finished;
  std::int64_t finished = 0;
  std::exception_ptr failure;

  void help() {
    std::int64_t mine = 0;
    for (std::int64_t i = started++; i < count; i = started++, ++mine) {
      try {
        if (!failed) (*work)(i);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
    const std::scoped_lock lock(mutex);
    finished += mine;
    if (finished == count) all_finished.notify_one();
  }
};

}  // namespace

void parallel_for(ThreadPool& threads, std::int64_t count,
                  const std::function<void(std::int64_t)>& work) {
  const std::int64_t helpers = std::min<std::int64_t>(count, threads.size()) - 1;
  if (helpers <= 0) {
    for (std::int64_t i = 0; i < count; ++i) work(i);
    return;
  }
  const auto loop = std::make_shared<Loop>();
  loop->work = &work;
  loop->count = count;
  for (std::int64_t i = 0; i < helpers; ++i) threads.submit([loop] { loop->help(); });
  loop->help();
  std::unique_lock lock(loop->mutex);
  loop->all_finished.wait(lock, [&] { return loop->finished == count; });
  if (loop->failure) std::rethrow_exception(std::exchange(loop->failure, nullptr));
}

}  // namespace spillway::detail
