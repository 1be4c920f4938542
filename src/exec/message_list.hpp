#pragma once

#include <utility>
#include <vector>

#include "comm/messages.hpp"
#include "memory/host_pool.hpp"

namespace spillway::detail {

/// The messages of one direction of an exchange. Those that are not in host memory share a few
/// staging pages.
class MessageList {
 public:
  /// What filling or draining a page throws is kept in `failure`. Both must outlive the list.
  MessageList(HostPool& host, bool sending, std::exception_ptr& failure)
      : most_pages_(host.staging_pages()), pages_(host), sending_(sending), failure_(&failure) {}

  void add(Message message) { messages_.push_back(std::move(message)); }

  /// `io` fills the page before it is sent, or drains it when it has come.
  void add_staged(int peer, std::size_t bytes, const std::function<void(std::byte*)>& io,
                  int wave = 0) {
    if (pages_.size() < most_pages_) pages_.add();
    const auto begin = [this, io]() -> std::byte* {
      if (pages_.all_taken()) return nullptr;
      std::byte* page = pages_.take();
      if (sending_) attempt(*failure_, [&] { io(page); });
      return page;
    };
    const auto end = [this, io](std::byte* page) {
      if (!sending_) attempt(*failure_, [&] { io(page); });
      pages_.give_back(page);
    };
    messages_.push_back({peer, bytes, begin, end, wave});
  }

  /// They refer to the list, which must outlive them.
  [[nodiscard]] std::vector<Message> take() { return std::move(messages_); }

 private:
  std::size_t most_pages_;
  StagingPages pages_;
  bool sending_;
  std::exception_ptr* failure_;
  std::vector<Message> messages_;
};

}  // namespace spillway::detail
