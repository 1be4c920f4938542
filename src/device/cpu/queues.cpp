#include "device/cpu/queues.hpp"

#include <algorithm>

namespace spillway::detail {

CpuQueues::CpuQueues(std::optional<std::uint64_t> shuffle) {
  if (shuffle) {
    random_.emplace(*shuffle);
    return;
  }
  for (Line& each : lines_) each.thread = std::thread([this, &each] { serve(each); });
}

CpuQueues::~CpuQueues() {
  abandon();
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (Line& each : lines_) {
    each.wake.notify_one();
    if (each.thread.joinable()) each.thread.join();
  }
}

void CpuQueues::push(Queue queue, std::function<void()> task, Ticket after) {
  {
    const std::scoped_lock lock(mutex_);
    line(queue).entries.push_back({std::move(task), after});
    ++line(queue).pushed;
  }
  line(queue).wake.notify_one();
}

Ticket CpuQueues::ticket(Queue queue) {
  const std::scoped_lock lock(mutex_);
  return {queue, line(queue).pushed};
}

bool CpuQueues::done(Ticket ticket) {
  std::unique_lock lock(mutex_);
  const bool pending = line(ticket.queue).finished < ticket.number;
  if (pending && random_) run_some(lock, *random_);
  if (failure_) std::rethrow_exception(failure_);
  return line(ticket.queue).finished >= ticket.number;
}

void CpuQueues::abandon() noexcept {
  std::unique_lock lock(mutex_);
  skipping_ = true;
  while (std::ranges::any_of(lines_, [](const Line& l) { return l.finished < l.pushed; })) {
    random_ ? run_some(lock, *random_) : progressed_.wait(lock);
  }
  skipping_ = false;
  failure_ = nullptr;
}

bool CpuQueues::runnable(const Line& line) {
  if (line.entries.empty()) return false;
  const Ticket after = line.entries.front().after;
  return this->line(after.queue).finished >= after.number;
}

void CpuQueues::run_front(Line& line, std::unique_lock<std::mutex>& lock) {
  std::function<void()> task = std::move(line.entries.front().task);
  line.entries.pop_front();
  const bool skip = skipping_ || failure_;
  lock.unlock();
  std::exception_ptr thrown;
  try {
    if (task && !skip) task();
  } catch (...) {
    thrown = std::current_exception();
  }
  task = nullptr;
  lock.lock();
  if (thrown && !failure_) failure_ = thrown;
  ++line.finished;
  for (Line& other : lines_) {
    if (&other != &line && runnable(other)) other.wake.notify_one();
  }
  progressed_.notify_one();
}

void CpuQueues::serve(Line& line) {
  std::unique_lock lock(mutex_);
  for (;;) {
    line.wake.wait(lock, [&] { return stopping_ || runnable(line); });
    if (stopping_) return;
    run_front(line, lock);
  }
}

void CpuQueues::run_some(std::unique_lock<std::mutex>& lock, std::mt19937_64& random) {
  // One queue at a time gets a burst, so that each sometimes runs as far ahead as it may.
  const std::size_t first = random() % queue_count;
  for (std::size_t i = 0; i < queue_count; ++i) {
    Line& chosen = lines_[(first + i) % queue_count];
    if (!runnable(chosen)) continue;
    for (std::uint64_t burst = std::uint64_t{1} << (random() % 9); burst > 0 && runnable(chosen);
         --burst) {
      run_front(chosen, lock);
    }
    return;
  }
}

}  // namespace spillway::detail
