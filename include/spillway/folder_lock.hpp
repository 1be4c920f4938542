#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

namespace spillway {

/// Keeps other processes out of a folder for as long as this object or a copy of it lives. One rank
/// takes it for the whole run. The locks of one process do not exclude each other.
/// A killed process blocks nothing, and neither does a file system without locks.
class FolderLock {
 public:
  static constexpr std::string_view file_name = ".spillway-lock";

  /// A cluster's file system shares the locks on files among its hosts, but not those on folders.
  enum class Scope : std::uint8_t {
    this_host,  ///< Locks the folder itself, and adds nothing to it.
    all_hosts,  ///< Locks the hidden file `file_name`, which is there for as long as the lock.
  };

  /// Holds nothing.
  FolderLock() = default;

  /// Makes the folder if need be. Throws FileError if another process holds a lock of this scope
  /// on it for two more seconds.
  explicit FolderLock(const std::filesystem::path& folder, Scope scope = Scope::all_hosts);

 private:
  struct Held;
  std::shared_ptr<const Held> held_;
};

}  // namespace spillway
