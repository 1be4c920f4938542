#pragma once

#include <span>
#include <utility>
#include <vector>

#include "comm/messages.hpp"
#include "storage/host_pool.hpp"

namespace spillway::detail {

/// The messages of one direction. Those that are not in host memory share a few staging pages.
class Courier {
 public:
  /// What filling or draining a page throws is kept in `failure`.
  Courier(HostPool& host, bool sending, std::exception_ptr& failure)
      : host_(&host), sending_(sending), failure_(&failure) {}

  void add(int peer, std::span<std::byte> memory) {
    messages_.push_back({peer, memory.size(), [=] { return memory.data(); }, [](std::byte*) {}});
  }

  /// `io` fills the page before it is sent, or drains it when it has come.
  void add_staged(int peer, std::size_t bytes, const std::function<void(std::byte*)>& io) {
    if (pages_.size() < host_->staging_pages()) free_.push_back(pages_.emplace_back(*host_).get());
    const auto begin = [this, io]() -> std::byte* {
      if (free_.empty()) return nullptr;
      std::byte* page = free_.back();
      free_.pop_back();
      if (sending_) attempt(*failure_, [&] { io(page); });
      return page;
    };
    const auto end = [this, io](std::byte* page) {
      if (!sending_) attempt(*failure_, [&] { io(page); });
      free_.push_back(page);
    };
    messages_.push_back({peer, bytes, begin, end});
  }

  /// They refer to the courier.
  [[nodiscard]] std::vector<Message> take_messages() { return std::move(messages_); }

 private:
  HostPool* host_;
  bool sending_;
  std::exception_ptr* failure_;
  std::vector<Message> messages_;
  std::vector<StagingPage> pages_;
  std::vector<std::byte*> free_;
};

}  // namespace spillway::detail
