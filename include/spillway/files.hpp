#pragma once

// Files that a rank reads and writes by itself, as batches do. Several threads may use one at once.
// Failures are FileErrors that name the file.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spillway/load.hpp"
#include "spillway/runtime.hpp"
#include "spillway/save.hpp"

struct stat;  // NOLINT(readability-identifier-naming)

namespace spillway {

namespace detail {
class File;
class Recorder;
}  // namespace detail

/// What some editors put at the start of a text file.
struct ByteOrderMark {
  std::size_t bytes = 0;  ///< 0 if there is none.
  bool utf16 = false;
  bool big_endian = false;

  [[nodiscard]] static constexpr ByteOrderMark of(std::string_view start) {
    if (start.starts_with("\xEF\xBB\xBF")) return {3, false, false};
    const bool big = start.starts_with("\xFE\xFF");
    return big || start.starts_with("\xFF\xFE") ? ByteOrderMark{2, true, big} : ByteOrderMark{};
  }
};

/// What changes when a file is written to. Times are nanoseconds since 1970.
struct FileStamp {
  std::uint64_t bytes = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;  ///< Also by a program that puts `modified` back.

  [[nodiscard]] static FileStamp of(const struct stat& status);
  bool operator==(const FileStamp&) const = default;
};

/// Where a `.npy` file has its cells.
struct NpyLayout {
  FileInfo info;
  std::uint64_t offset = 0;
  bool swap_bytes = false;
  bool fortran_order = false;
};

/// Also checks that the file holds all that its header claims.
[[nodiscard]] NpyLayout read_npy_layout(const std::filesystem::path& path);

/// What a `.npy` file has before cells in C order and this machine's byte order.
[[nodiscard]] std::string npy_header(const FileInfo& info);

/// A regular file, open to be read.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// As the file is now.
  [[nodiscard]] FileStamp stamp() const;

  /// Fills all of `to`.
  void read(std::uint64_t offset, std::span<std::byte> to) const;

  /// Throws if the file's stamp is no longer `before`, or if it has more bytes than that says.
  void check_unchanged(const FileStamp& before) const;

 private:
  std::shared_ptr<const detail::File> file_;
};

/// A new file on its way to its name. Dropped without `commit`, it leaves nothing behind.
class DraftFile {
 public:
  DraftFile(DraftFile&&) noexcept;
  DraftFile& operator=(DraftFile&&) noexcept;
  ~DraftFile();

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  /// What another rank needs for `Drafts::join`.
  [[nodiscard]] std::string invitation() const;

  /// Syncs the file. On the rank that created it, also gives it its name, and with `modified` that
  /// time: so that rank commits last.
  void commit(std::optional<std::int64_t> modified = {});

 private:
  friend class Drafts;
  struct State;
  explicit DraftFile(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

struct DraftOptions {
  /// Leave it empty for a file that grows as it is written.
  std::optional<std::uint64_t> bytes{};
  /// As in `SaveOptions`.
  bool replace = false;
  unsigned mode = 0666;
  /// Other ranks will join in.
  bool shared = false;
  /// Leave it to the caller to sync the folder, once for many files.
  bool sync_folder = true;
};

/// Makes draft files. Its constructor is collective, and nothing else is.
class Drafts {
 public:
  explicit Drafts(Runtime& runtime);

  /// Throws if `path` exists and may not be replaced, or if there is no room. A killed run leaves
  /// `path.partial-*` only as it replaces a file, across hosts, or on a file system like NFS.
  [[nodiscard]] DraftFile create(const std::filesystem::path& path,
                                 const DraftOptions& options) const;

  /// Lets this rank write to the file that another has created for `path`.
  [[nodiscard]] DraftFile join(const std::filesystem::path& path,
                               const std::string& invitation) const;

  /// True if `name` is one that a killed run may have left in place of the file `target`.
  [[nodiscard]] static bool is_draft_of(std::string_view name, std::string_view target);

 private:
  Options options_;
  std::shared_ptr<detail::Recorder> recorder_;
  bool see_each_other_ = true;
};

}  // namespace spillway
