#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "comm/communicator.hpp"
#include "io/draft.hpp"
#include "io/writer.hpp"

namespace spillway::detail {

/// True if all ranks can open the nameless drafts of the first `creators` ranks. Those on other
/// hosts, or in containers of their own, cannot. Collective, after an agreement.
[[nodiscard]] bool ranks_see_descriptors(Communicator& comm, int creators);

/// Opens the draft of `path` that another rank has made at `location`. Throws FileError.
[[nodiscard]] std::unique_ptr<Writer> join_draft(const std::string& location,
                                                 const std::filesystem::path& path);

/// A file that all ranks write and that rank 0 publishes. Without `commit` it leaves nothing.
/// The communicator must outlive it.
class SharedOutput {
 public:
  struct Request {
    std::filesystem::path path;
    SaveOptions options{};
    std::uint64_t data_bytes = 0;
    /// Runs on rank 0. It may write a header to the draft, and returns where the data starts.
    std::function<std::uint64_t(const Draft&)> header{};
  };

  /// Collective. Throws FileError on every rank if the file cannot be made.
  SharedOutput(Communicator& comm, const Options& options, const Request& request);

  /// One with no file behind it, which drops what it is given.
  SharedOutput(Communicator& comm, const Request& request)
      : comm_(&comm), path_(request.path), data_bytes_(request.data_bytes) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t data_offset() const { return data_offset_; }
  [[nodiscard]] std::uint64_t data_bytes() const { return data_bytes_; }

  /// Bytes that are the same on every rank. Collective.
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// Bytes that only this rank has. Any thread may call it.
  void write_own(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// Collective.
  void commit();

 private:
  Communicator* comm_;
  std::filesystem::path path_;
  std::uint64_t data_offset_ = 0;
  std::uint64_t data_bytes_;
  std::unique_ptr<Draft> draft_;  ///< On rank 0 alone.
  std::unique_ptr<Writer> writer_;
};

}  // namespace spillway::detail
