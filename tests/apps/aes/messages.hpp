#pragma once

// Whole messages through the cipher's kernels, many to a launch.

#include <cstring>
#include <string>
#include <vector>

#include "aes/cipher/cipher.hpp"
#include "aes/cipher/gpu/kernels.hpp"
#include "spillway/batches.hpp"
#include "support/world.hpp"

namespace spillway::aes {

using Bytes = std::vector<std::uint8_t>;

struct Message {
  Bytes key;
  Bytes iv;
  Bytes input;  ///< With its tags, if it is to be opened.
  std::uint64_t first_chunk = 0;
  Bytes output{};
  Bytes verdicts{};
};

/// A GPU plays each kind that the kernels are made for. The second has few multiprocessors, so that
/// one block meets many keys.
inline std::vector<Gpu> kinds_of_device() {
  if (!test::on_gpu()) return {{}};
  return {{nullptr, 132, SIZE_MAX}, {nullptr, 3, 163 * KiB}, {nullptr, 20, 64 * KiB}};
}

class Messages final : public Batch {
 public:
  Messages(Mode mode, Gpu kind, std::span<Message> messages)
      : mode_(mode), kind_(kind), messages_(messages) {}

  /// An input or an output of the message fits in so much.
  static std::size_t room_for(const Message& message) {
    return whole_blocks(message.input.size() + message.input.size() / 512) + 3 * block_bytes;
  }

  Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
    std::size_t at = messages_.size() * sizeof(Segment);
    for (const Message& message : messages_) {
      Segment& segment = segments_.emplace_back();
      set_key(segment, mode_, message.key, true);
      const std::size_t size = message.input.size();
      segment.start = Counter::of(message.iv);
      segment.first_chunk = message.first_chunk;
      segment.chunks = size / (mode_ == Mode::open ? sealed_chunk_bytes : chunk_bytes) + 1;
      segment.bytes = size - (mode_ == Mode::open ? segment.chunks * tag_bytes : 0);
      segment.in = segment.out = at + block_bytes;
      segment.verdicts = at + room_for(message) - segment.chunks;
      segment.first_group = groups_;
      groups_ += groups_of(mode_, segment);
      std::ranges::copy(message.iv, reinterpret_cast<std::uint8_t*>(&host[at]));
      std::ranges::copy(message.input, reinterpret_cast<std::uint8_t*>(&host[segment.in]));
      at += room_for(message);
    }
    std::memcpy(host.data(), segments_.data(), segments_.size() * sizeof(Segment));
    return {at, at};
  }

  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override {
    const Work work{reinterpret_cast<const Segment*>(in.data()),
                    static_cast<int>(segments_.size()),
                    groups_,
                    in.data(),
                    out.data(),
                    out.data()};
    if (!worker.on_gpu()) return run(worker, mode_, work);
    run_on_gpu(mode_, work,
               {worker.stream(), kind_.multiprocessors,
                std::min(kind_.shared_bytes, worker.shared_bytes())});
  }

  void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(host.data());
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      const Segment& segment = segments_[i];
      const std::size_t tags = mode_ == Mode::seal ? segment.chunks * tag_bytes : 0;
      messages_[i].output.assign(bytes + segment.out, bytes + segment.out + segment.bytes + tags);
      if (mode_ != Mode::open) continue;
      messages_[i].verdicts.assign(bytes + segment.verdicts,
                                   bytes + segment.verdicts + segment.chunks);
    }
  }

 private:
  Mode mode_;
  Gpu kind_;
  std::span<Message> messages_;
  std::vector<Segment> segments_;
  std::uint64_t groups_ = 0;
};

/// Fills in their outputs. Each has less than 1.9 MiB.
inline void run_messages(Mode mode, Gpu kind, std::span<Message> messages) {
  Runtime runtime(MPI_COMM_WORLD, test::quiet());
  const auto next = [&](std::size_t room) -> std::unique_ptr<Batch> {
    std::size_t count = 0;
    for (std::size_t used = 0; count < messages.size(); ++count) {
      used += sizeof(Segment) + Messages::room_for(messages[count]);
      if (used > room) break;
    }
    if (count == 0) return nullptr;
    return std::make_unique<Messages>(
        mode, kind, std::exchange(messages, messages.subspan(count)).first(count));
  };
  run_batches(runtime, "messages", next, {.least_bytes = 2 * MiB});
}

}  // namespace spillway::aes
