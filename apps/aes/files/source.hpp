#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "aes/files/units.hpp"
#include "spillway/files.hpp"

namespace spillway::aes {

/// An open input that is read in pieces. Failures are FileErrors.
class Source {
 public:
  explicit Source(std::string label) : label_(std::move(label)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] const std::string& label() const { return label_; }

  /// Comes first. It is empty if the input has none.
  [[nodiscard]] virtual std::string read_header() = 0;

  /// `data` gets the block before the piece, unless that starts the body, and then the piece.
  /// A file gives the units that are asked for, on any thread, and sets `bytes` and `last`.
  /// A stream gives its next units, at most `count`, and none once `wanted` is false.
  virtual void read(Piece& piece, std::span<std::byte> data,
                    const std::function<bool()>& wanted) = 0;

  virtual void check_unchanged() const = 0;

 protected:
  [[nodiscard]] FileError too_short(std::uint64_t bytes, const Units& units) const;

 private:
  std::string label_;
};

/// The file must still be as `stamp` says.
[[nodiscard]] std::unique_ptr<Source> file_source(const std::filesystem::path& path,
                                                  const FileStamp& stamp, const Units& units);

[[nodiscard]] std::unique_ptr<Source> stream_source(const std::filesystem::path& path,
                                                    const Units& units);

}  // namespace spillway::aes
