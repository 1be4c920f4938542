#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "aes/files/ledger.hpp"
#include "aes/files/listing.hpp"
#include "aes/files/source.hpp"
#include "aes/files/stream.hpp"
#include "aes/files/units.hpp"

namespace spillway::aes {

/// What a rank's conversions share.
struct Job {
  const Task& task;
  const Scheme& scheme;
  const Listing& listing;
  Units units;
  Drafts drafts;
  bool on_gpu;
  Ledger ledger{};
};

/// One rank's units of one file.
struct Part {
  std::size_t file = 0;
  Share units;
  bool leads = true;    ///< This rank makes the header and the output, and gives that its name.
  bool shared = false;  ///< Other ranks have units of it too.
};

/// A part on its way from input to output. A FileError goes to the ledger and ends this conversion
/// alone; no output is then left of it.
class Conversion {
 public:
  /// Unless it is `held`, it opens its files when it first needs them, and commits by itself.
  Conversion(Job& job, const Part& part, bool held);

  [[nodiscard]] const Part& part() const { return part_; }

  // For one that is held.

  /// Opens the files on the leading rank. Returns what the others need, or nothing if it is over.
  [[nodiscard]] std::string lead();
  void join(std::string_view invitation);
  void commit();

  /// The next units to convert, at most so many. Calls come from one thread.
  [[nodiscard]] std::optional<Piece> next_piece(std::uint64_t most_units);

  /// Reads a piece as `Source::read` does, and sets the segment's key and size. False if there is
  /// nothing to write. CBC encryption happens here, in place, and so takes its pieces in order.
  [[nodiscard]] bool read(Piece& piece, std::span<std::byte> data, Segment& segment,
                          const std::atomic<bool>& stop);

  /// `verdicts` are those of GCM's chunks, if there are any.
  void write(const Piece& piece, std::span<const std::byte> data,
             std::span<const std::byte> verdicts);

 private:
  [[nodiscard]] bool wants(std::uint64_t unit) const { return unit < end_; }
  void fail(std::uint64_t unit, const std::string& why);
  void attempt(const std::function<void()>& work);
  void open_input();
  void find_window();
  void open_output();
  void read_checked(Piece& piece, std::span<std::byte> data, const std::atomic<bool>& stop);
  void deliver(std::uint64_t at, std::span<const std::byte> data);
  [[nodiscard]] const FileKey& key() const;

  Job* job_;
  Part part_;
  bool held_;
  const Entry* entry_;

  std::mutex opening_;
  std::string label_;  ///< Of the input, once that is open.
  std::unique_ptr<Source> source_;
  std::string header_;
  std::optional<FileKey> key_;
  std::array<std::uint8_t, block_bytes> chain_{};  ///< CBC's IV, and its last block in encryption.
  Share window_{0, UINT64_MAX};                    ///< The bytes of the output's body to write.
  std::optional<DraftFile> draft_;
  std::optional<OutputStream> stream_;

  std::uint64_t next_unit_;
  std::atomic<std::uint64_t> unread_;
  std::atomic<std::uint64_t> unwritten_;
  std::atomic<bool> stream_ended_ = false;
  std::atomic<std::uint64_t> end_ = UINT64_MAX;  ///< The first unit that has failed.
};

}  // namespace spillway::aes
