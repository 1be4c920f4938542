#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "base/thread_pool.hpp"
#include "device/device.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {

/// Pinned host memory in pages of one size, within a budget. It is pinned only when first needed.
/// Some pages are set aside for staging, so that files can be reached however full the rest is.
/// Any thread may take pages and give them back.
class HostPool {
 public:
  /// Throws BudgetError if it is too small to work with.
  static void check_budget(std::uint64_t budget);

  /// The page size that suits a budget. All ranks use that of the smallest.
  [[nodiscard]] static std::size_t page_bytes_for(std::uint64_t budget);

  /// The least budget whose pages hold `bytes`.
  [[nodiscard]] static std::uint64_t budget_for(std::size_t bytes);

  /// With `poison`, pages are overwritten when they come back.
  HostPool(Device& device, ThreadPool& threads, std::uint64_t budget, std::size_t page_bytes,
           bool poison);
  ~HostPool();
  HostPool(const HostPool&) = delete;
  HostPool& operator=(const HostPool&) = delete;

  [[nodiscard]] std::size_t page_bytes() const { return page_bytes_; }
  [[nodiscard]] std::uint64_t peak() const { return pinned_pages_ * page_bytes_; }

  /// What arrays may take in all.
  [[nodiscard]] std::uint64_t capacity() const { return (pages_ - 2 * staging_) * page_bytes_; }

  [[nodiscard]] std::uint64_t room() const { return capacity() - array_pages_ * page_bytes_; }

  /// A page for an array, or null if they have had their part of the budget.
  [[nodiscard]] std::byte* take();
  void give_back(std::byte* page);

  /// Pages of the arrays' part that follow each other and hold `bytes`. Empty if it has none such.
  [[nodiscard]] std::span<std::byte> take_run(std::size_t bytes);
  void give_back_run(std::span<std::byte> run);

  /// Up to `staging_pages()` may be out for each of two directions. The callers keep count.
  [[nodiscard]] std::size_t staging_pages() const { return staging_; }
  [[nodiscard]] std::byte* take_staging();
  void give_back_staging(std::byte* page);

 private:
  // These two need the lock.
  [[nodiscard]] std::byte* take_free();
  void grow(std::size_t pages);

  Device* device_;
  ThreadPool* threads_;
  std::size_t page_bytes_;
  std::size_t pages_;
  std::size_t staging_;
  bool poison_;
  std::mutex mutex_;
  std::atomic<std::size_t> pinned_pages_ = 0;
  std::atomic<std::size_t> array_pages_ = 0;
  std::vector<std::span<std::byte>> slabs_;
  std::vector<std::byte*> free_;
};

/// A staging page, given back on destruction.
class StagingPage {
 public:
  StagingPage() = default;
  explicit StagingPage(HostPool& pool) : page_(pool.take_staging(), GiveBack{&pool}) {}
  [[nodiscard]] std::byte* get() const { return page_.get(); }

 private:
  struct GiveBack {
    HostPool* pool;
    void operator()(std::byte* page) const { pool->give_back_staging(page); }
  };
  std::unique_ptr<std::byte, GiveBack> page_{nullptr, GiveBack{nullptr}};
};

/// Staging pages that one user takes in turn and keeps to the end.
class StagingPages {
 public:
  explicit StagingPages(HostPool& pool) : pool_(&pool) {}

  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  std::byte* operator[](std::size_t i) const { return pages_[i].get(); }
  void add() { free_.push_back(pages_.emplace_back(*pool_).get()); }

  [[nodiscard]] bool all_taken() const { return free_.empty(); }
  [[nodiscard]] std::byte* take() {
    std::byte* page = free_.back();
    free_.pop_back();
    return page;
  }
  void give_back(std::byte* page) { free_.push_back(page); }

 private:
  HostPool* pool_;
  std::vector<StagingPage> pages_;
  std::vector<std::byte*> free_;
};

}  // namespace spillway::detail
