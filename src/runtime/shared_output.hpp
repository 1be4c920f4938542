#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "runtime/resources.hpp"
#include "storage/draft.hpp"
#include "storage/writer.hpp"

namespace spillway::detail {

/// A file that all ranks write and that rank 0 publishes. Making it and `commit` are collective.
/// In a dry run there is no file.
class SharedOutput {
 public:
  /// Runs on rank 0. It may write a header to the draft, and returns where the data starts.
  using Header = std::function<std::uint64_t(const Draft&)>;

  SharedOutput(Resources& resources, const std::filesystem::path& path, SaveOptions options,
               std::uint64_t data_bytes, const Header& header = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t data_offset() const { return data_offset_; }
  [[nodiscard]] std::uint64_t data_bytes() const { return data_bytes_; }
  [[nodiscard]] const Writer& writer() const { return *writer_; }

  /// Bytes that are the same on every rank. Collective.
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  void commit();

 private:
  Communicator* comm_;
  std::filesystem::path path_;
  std::uint64_t data_offset_ = 0;
  std::uint64_t data_bytes_;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace spillway::detail
