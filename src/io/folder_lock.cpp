#include "spillway/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "io/file.hpp"

namespace spillway {

struct FolderLock::Held {
  std::filesystem::path path;
  detail::File file;

  Held(std::filesystem::path its_path, detail::File its_file)
      : path(std::move(its_path)), file(std::move(its_file)) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (path.filename() == file_name && is_at(path, file)) unlink(path.c_str());
  }

  static bool is_at(const std::filesystem::path& path, const detail::File& file) {
    struct stat named{};
    struct stat opened{};
    return lstat(path.c_str(), &named) == 0 && fstat(file.descriptor(), &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
  }
};

FolderLock::FolderLock(const std::filesystem::path& folder, Scope scope) {
  static std::mutex mutex;
  static std::vector<std::weak_ptr<const Held>> of_this_process;
  const std::scoped_lock turn(mutex);
  const bool own_file = scope == Scope::all_hosts;
  const int access = own_file ? O_RDWR | O_CREAT | O_NOFOLLOW : O_RDONLY;
  const std::filesystem::path path = detail::resolved(folder) / (own_file ? file_name : ".");
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::erase_if(of_this_process, [](const auto& known) { return known.expired(); });
  for (const auto& known : of_this_process) {
    held_ = known.lock();
    if (held_ && Held::is_at(path, held_->file)) return;
  }
  held_.reset();

  // The ranks of a job that has just been killed may take a moment to go.
  for (int tries = 0; tries < 100; ++tries) {
    detail::File file(open(path.c_str(), access | O_CLOEXEC, 0666), "a lock");
    if (!file) return;  // The run's first write there will say why.
    if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    } else if (Held::is_at(path, file)) {  // Else its last holder removed it as we opened it.
      of_this_process.push_back(held_ = std::make_shared<Held>(path, std::move(file)));
      return;
    }
  }
  throw FileError(
      detail::in_quotes(folder) +
      " is in use by another run.\nWait until that has ended, or choose another folder.");
}

}  // namespace spillway
