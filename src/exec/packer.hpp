#pragma once

#include <deque>
#include <future>

#include "memory/home.hpp"

namespace spillway::detail {

/// Copies ghosts from stores into parcels on the rank's threads, wave after wave, while a pass
/// runs.
class Packer {
 public:
  explicit Packer(ThreadPool& threads) : threads_(&threads) {}
  ~Packer() { stop(); }
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  /// In the order of the waves. Both homes must be in memory, and outlive it.
  void add(const Home& from, const Home& to, const Dense& cells, int wave);

  /// Starts the waves up to `last`. True if anything has happened. Throws what a copy threw.
  bool advance(int last);

  [[nodiscard]] bool has_packed(int wave) const {
    return parts_.empty() || parts_.front().wave > wave;
  }

  /// The lowest plane of `axis`, from `first` on, that it has yet to read of `from`.
  [[nodiscard]] std::int64_t next_plane(const Home& from, int axis, std::int64_t first) const;

  /// Waits for the copies that have started, and counts the others as done.
  void stop();

 private:
  struct Part {
    const Home* from;
    const Home* to;
    Dense cells;
    int wave;
    std::future<void> work{};
  };

  ThreadPool* threads_;
  std::deque<Part> parts_;
  std::size_t started_ = 0;
};

}  // namespace spillway::detail
