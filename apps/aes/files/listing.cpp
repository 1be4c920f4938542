#include "aes/files/listing.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "aes/files/descriptor.hpp"
#include "aes/files/wire.hpp"
#include "spillway/folder_lock.hpp"

namespace spillway::aes {
namespace {

constexpr std::size_t most_entries = 10'000'000;
constexpr std::ptrdiff_t most_levels = 256;

FileError past_limit(const std::filesystem::path& folder, const std::string& limit) {
  return FileError{label_of(folder) + " is past the limit of " + limit +
                   ".\nTake its folders one at a time, or pipe it through tar."};
}

}  // namespace

void Listing::share(Runtime& runtime) {
  std::string mine;
  if (runtime.rank() == 0) {
    for (const bool flag : {is_folder, from_stream, to_stream}) put(mine, flag);
    for (const Entry& file : files) {
      put(mine, file.name);
      put(mine, file.stamp);
    }
  }
  const std::vector<std::string> all = runtime.gather(mine);
  if (runtime.rank() == 0) return;
  std::string_view message = all[0];
  for (bool* flag : {&is_folder, &from_stream, &to_stream}) *flag = take<bool>(message);
  while (!message.empty()) files.push_back({take<std::string>(message), take<FileStamp>(message)});
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; each != end && !error;
       each.increment(error)) {
    names.push_back(each->path().filename());
    if (names.size() > most_entries) throw past_limit(folder, "10 million entries");
  }
  if (error) throw FileError("cannot read the folder " + label_of(folder) + ": " + error.message());
  std::ranges::sort(names);
  return names;
}

Listing list_folder(const std::filesystem::path& folder) {
  Listing listing{.is_folder = true, .folders = {""}};
  std::size_t entries = 0;
  std::size_t name_bytes = 0;
  for (std::size_t next = 0; next < listing.folders.size(); ++next) {
    const std::string prefix = next == 0 ? "" : listing.folders[next] + '/';
    if (std::ranges::count(prefix, '/') > most_levels) throw past_limit(folder, "256 levels");
    for (const std::string& leaf : names_in(path_of(folder, listing.folders[next]))) {
      if (leaf == FolderLock::file_name) continue;
      std::string name = prefix + leaf;
      name_bytes += name.size();
      if (++entries > most_entries) throw past_limit(folder, "10 million entries");
      if (name_bytes > GiB) throw past_limit(folder, "1 GiB of paths");
      const std::string label = label_of(folder / name);
      struct stat status{};
      if (lstat((folder / name).c_str(), &status) != 0) throw cannot("examine", label);
      if (name == unfinished_mark) {
        listing.unfinished = true;
      } else if (S_ISREG(status.st_mode)) {
        listing.files.push_back({std::move(name), FileStamp::of(status)});
      } else {
        (S_ISDIR(status.st_mode) ? listing.folders : listing.passed_over)
            .push_back(std::move(name));
      }
    }
  }
  return listing;
}

}  // namespace spillway::aes
