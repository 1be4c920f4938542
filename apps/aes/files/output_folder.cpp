#include "aes/files/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "aes/files/descriptor.hpp"

namespace spillway::aes {
namespace {

void remove_partial_files(const std::filesystem::path& input, const std::filesystem::path& output) {
  std::optional<std::vector<std::string>> wanted;
  for (const std::string& name : names_in(output)) {
    if (name.find(".partial-") == std::string::npos) continue;
    if (!wanted) wanted = names_in(input);
    const auto is_its_draft = [&](const std::string& file) {
      return Drafts::is_draft_of(name, file);
    };
    if (std::ranges::binary_search(*wanted, name) || std::ranges::none_of(*wanted, is_its_draft)) {
      continue;
    }
    const std::string label = label_of(output / name);
    if (unlink((output / name).c_str()) != 0 && errno != ENOENT) throw cannot("remove", label);
  }
}

void sync_folder(const std::filesystem::path& path) {
  const std::string label = label_of(path);
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() >= 0 && fsync(folder.get()) != 0 && errno != EINVAL)
    throw cannot("write", label);
}

/// Files that are there may be of older contents if the run is going to replace them.
void mark_if_unfinished(const Task& task, const Listing& listing) {
  const auto is_there = [&](const Entry& file) {
    return access((task.output / file.name).c_str(), F_OK) == 0;
  };
  if (!task.force && std::ranges::all_of(listing.files, is_there)) return;
  const std::filesystem::path mark = task.output / unfinished_mark;
  const std::string label = label_of(mark);
  const Descriptor file(open(mark.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (file.get() < 0 && errno != EEXIST) throw cannot("write", label);
  sync_folder(task.output);
}

}  // namespace

FolderLock prepare_output_folder(const Task& task, const Listing& listing) {
  FolderLock lock;
  for (const std::string& name : listing.folders) {
    const std::filesystem::path path = path_of(task.output, name);
    const std::string label = "the folder " + label_of(path);
    if (mkdir(path.c_str(), task.encrypts() ? 0777 : 0700) != 0 && errno != EEXIST) {
      throw cannot("make", label);
    }
    // A link further in could lead anywhere, also back into the input.
    std::error_code error;
    if (!is_directory(name.empty() ? status(path, error) : symlink_status(path, error))) {
      throw FileError("cannot make " + label + ": a file or a link has its name");
    }
    if (name.empty()) lock = FolderLock(path);
    if (name.empty() && task.encrypts()) mark_if_unfinished(task, listing);
    remove_partial_files(path_of(task.input, name), path);
  }
  return lock;
}

void remove_unfinished_mark(const Task& task) {
  const std::filesystem::path mark = task.output / unfinished_mark;
  const std::string label = label_of(mark);
  if (unlink(mark.c_str()) != 0 && errno != ENOENT) throw cannot("remove", label);
  sync_folder(task.output);
}

void sync_output_folder(const Task& task, const Listing& listing) {
  for (const std::string& name : listing.folders) sync_folder(path_of(task.output, name));
  sync_folder(task.output / "..");
}

}  // namespace spillway::aes
