#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "io/file.hpp"

namespace spillway::detail {

/// One rank's way into a file of known size that others write too. Any thread may write.
class Writer {
 public:
  Writer(const std::filesystem::path& location, const std::string& label);
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  void write(std::uint64_t offset, const std::byte* from, std::size_t bytes) const;
  void finish() { file_.finish(); }

 private:
  [[nodiscard]] bool write_mapped(std::uint64_t offset, const std::byte* from,
                                  std::size_t bytes) const;

  File file_;
  std::span<std::byte> mapping_;
};

}  // namespace spillway::detail
