#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "spillway/runtime.hpp"

namespace spillway::aes {

/// What has become of the files. Any thread may add to it.
class Ledger {
 public:
  /// Of a file's failures, the one at the lowest unit is kept, on any number of ranks.
  void fail(std::size_t file, std::uint64_t unit, const std::string& why);
  void count_skipped() { ++skipped_here_; }

  /// Makes every rank's entries known to all. Collective.
  void share(Runtime& runtime);

  [[nodiscard]] bool has_failed(std::size_t file) const { return failures_.contains(file); }
  [[nodiscard]] std::size_t failed() const { return failures_.size(); }
  [[nodiscard]] std::size_t skipped() const { return skipped_; }

  /// The first 20 failures, each on lines of its own.
  [[nodiscard]] std::string causes() const;

 private:
  struct Failure {
    std::uint64_t unit = 0;
    std::string why;
  };

  std::mutex mutex_;
  std::map<std::size_t, Failure> failures_;
  std::atomic<std::size_t> skipped_here_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace spillway::aes
