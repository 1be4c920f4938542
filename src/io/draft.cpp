#include "io/draft.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>

#include "base/text.hpp"

namespace spillway::detail {
namespace {

namespace fs = std::filesystem;

// A temporary name is the start of the target's, the mark, and 8 random hex digits.
constexpr std::size_t longest_start = NAME_MAX - 24;
constexpr std::string_view partial_mark = ".partial-";

FileError exists_already(const std::string& label) {
  return FileError{label + " exists. Pass --force to replace it."};
}

/// Writing to a link replaces what it points to, also if that is not there yet.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int depth = 0; depth < 40 && fs::is_symlink(path, error); ++depth) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

}  // namespace

Draft::Draft(const fs::path& path, const SaveOptions& options, bool nameless)
    : replace_(options.replace) {
  const std::string label = in_quotes(path);
  if (path.empty()) throw FileError("the name of the output is empty");
  target_ = follow_links(fs::absolute(path));
  mode_t mode = options.mode;
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    if (!S_ISREG(old.st_mode)) {
      throw FileError(fmt::format("cannot write {}: it is {}", label,
                                  S_ISDIR(old.st_mode) ? "a folder" : "not a regular file"));
    }
    if (!replace_) throw exists_already(label);
    final_mode_ = mode &= old.st_mode;
  } else if (errno != ENOENT) {
    throw system_error("write", label, errno);
  } else if (!target_.has_filename()) {
    throw system_error("write", label, EISDIR);
  }
  mode |= S_IRUSR | S_IWUSR;  // The other ranks must be able to open it.

  const fs::path folder = target_.parent_path();
  temporary_ =
      folder / fmt::format("{}{}{:08x}", target_.filename().string().substr(0, longest_start),
                           partial_mark, std::random_device()());
  if (nameless) {
    file_ = File(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode), label);
    if (file_ && access(file_.proc_path().c_str(), W_OK) == 0) return;
  }
  const int descriptor = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0 && errno == ENOENT) {
    throw FileError(fmt::format("cannot write {}: its folder does not exist", label));
  }
  if (descriptor < 0) throw system_error("write", label, errno);
  file_ = File(descriptor, label);
  named_ = true;
}

Draft::~Draft() {
  if (named_) unlink(temporary_.c_str());
}

fs::path Draft::location() const { return named_ ? temporary_ : file_.proc_path(); }

bool Draft::is_temporary_name(std::string_view name, std::string_view target) {
  for (const std::string_view part : {target.substr(0, longest_start), partial_mark}) {
    if (!name.starts_with(part)) return false;
    name.remove_prefix(part.size());
  }
  return name.size() == 8 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void Draft::publish(bool sync_folder) {
  const std::string label = file_.label();
  if (final_mode_) fchmod(file_.descriptor(), *final_mode_);
  if (!named_) {
    file_.sync();  // It takes long, and a kill meanwhile would leave the temporary name.
    // A link replaces nothing, so only a replacement needs that name at all.
    if (linkat(AT_FDCWD, file_.proc_path().c_str(), AT_FDCWD,
               (replace_ ? temporary_ : target_).c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw errno == EEXIST && !replace_ ? exists_already(label)
                                         : system_error("write", label, errno);
    }
    named_ = replace_;
  }
  file_.finish();
  if (named_ && (replace_ || renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(),
                                       RENAME_NOREPLACE) != 0)) {
    // Not every file system has the flag.
    if (!replace_ && access(target_.c_str(), F_OK) == 0) throw exists_already(label);
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
      throw system_error("write", label, errno);
    }
  }
  named_ = false;
  if (!sync_folder) return;
  File folder(open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), label);
  if (folder) folder.finish();
}

}  // namespace spillway::detail
