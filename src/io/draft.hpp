#pragma once

#include <filesystem>

#include "io/file.hpp"
#include "spillway/save.hpp"

namespace spillway::detail {

/// A new file on its way to a name. If it is not published, nothing is left of it.
class Draft {
 public:
  /// Throws FileError if `path` cannot be written, or exists and `options.replace` is false.
  /// A `nameless` draft vanishes even if the process is killed, but only this host can reach it; it
  /// gets a temporary name anyway on a file system that cannot do that.
  Draft(const std::filesystem::path& path, const SaveOptions& options, bool nameless);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const File& file() const { return file_; }

  /// Where other processes can open it.
  [[nodiscard]] std::filesystem::path location() const;

  /// Syncs the file, renames it and, if asked, syncs its folder.
  void publish(bool sync_folder = true);

  /// True if a draft of a file called `target` may be called `name`.
  [[nodiscard]] static bool is_temporary_name(std::string_view name, std::string_view target);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool replace_;
  bool named_ = false;
  std::optional<mode_t> final_mode_;
  File file_;
};

}  // namespace spillway::detail
