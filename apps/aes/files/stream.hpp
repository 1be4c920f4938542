#pragma once

// Pipes and devices, which are read and written in order and have no size.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "aes/files/descriptor.hpp"
#include "spillway/files.hpp"

namespace spillway::aes {

/// True for `-`, a named pipe and a character device.
[[nodiscard]] bool is_stream(const std::filesystem::path& path);

/// Failures are FileErrors, here and below.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);

  /// Waits for `least` bytes, and then takes only what comes without a pause. It gives fewer if
  /// the stream has ended, or once `wanted` is false.
  std::size_t read(std::span<std::byte> to, std::size_t least, const std::function<bool()>& wanted);

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] const std::string& label() const { return label_; }

 private:
  std::string label_;
  Descriptor descriptor_;
  std::optional<FileStamp> stamp_;  ///< Standard input may be a file, and that may change.
  bool ended_ = false;
};

class OutputStream {
 public:
  explicit OutputStream(const std::filesystem::path& path);

  [[nodiscard]] bool is_terminal() const { return isatty(descriptor_.get()) != 0; }
  void write(std::span<const std::byte> bytes) const;
  void sync() const;

 private:
  std::string label_;
  Descriptor descriptor_;
};

}  // namespace spillway::aes
