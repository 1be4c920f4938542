#include "trace/parts.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <functional>
#include <thread>

#include "spillway/trace.hpp"

namespace spillway::detail::trace {
namespace {

namespace fs = std::filesystem;

void poll_until(const std::function<bool()>& done, double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (!done() && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void empty_parts(const fs::path& parts) {
  for (const char* ending : {".open", ".done", ".taken", ".left"}) {
    for (const int rank : ranks_in(parts, {ending})) {
      unlink((parts / (std::to_string(rank) + ending)).c_str());
    }
  }
  for (const char* link : {"origin", "joining"}) unlink((parts / link).c_str());
}

}  // namespace

fs::path parts_of(const fs::path& output) { return output.string() + ".parts"; }

std::set<int> ranks_in(const fs::path& parts, std::initializer_list<std::string_view> endings) {
  std::set<int> ranks;
  std::error_code error;
  for (fs::directory_iterator at(parts, error); at != fs::directory_iterator();
       at.increment(error)) {
    const std::string name = at->path().filename();
    int rank = -1;
    const std::string_view rest = std::from_chars(name.data(), name.data() + name.size(), rank).ptr;
    for (const std::string_view ending : endings) {
      if (rank >= 0 && rest == ending) ranks.insert(rank);
    }
  }
  return ranks;
}

void make_parts(const fs::path& parts) {
  if (mkdir(parts.c_str(), 0777) == 0) return;
  const int cause = errno;
  std::error_code error;
  if (!fs::is_directory(parts, error)) throw system_error("make", in_quotes(parts), cause);
}

std::optional<File> claim_parts(const fs::path& parts) {
  make_parts(parts);
  File folder(open(parts.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), in_quotes(parts));
  // Not every file system has locks.
  if (flock(folder.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return std::nullopt;
  empty_parts(parts);
  return folder;
}

void remove_parts(const fs::path& parts) {
  empty_parts(parts);
  rmdir(parts.c_str());
}

void await_parts(const fs::path& parts, std::string_view ending, int ranks, double seconds) {
  poll_until(
      [&] {
        return access(parts.c_str(), F_OK) != 0 || std::ssize(ranks_in(parts, {ending})) >= ranks;
      },
      seconds);
}

void publish_parts(const fs::path& parts, const fs::path& output, bool replace) {
  const fs::path claim = parts / "joining";
  if (symlink(".", claim.c_str()) != 0 && (errno == EEXIST || errno == ENOENT)) {
    // The first process to exit with an error gets the others killed.
    return poll_until([&] { return access(claim.c_str(), F_OK) != 0; }, 120);
  }
  try {
    if (!ranks_in(parts, {".open", ".done"}).empty()) convert_trace(parts, output, replace);
  } catch (const FileError& error) {
    unlink(claim.c_str());
    throw FileError(error.what() + ("\nWhat was recorded stays in " + in_quotes(parts)) +
                    ", which spillway-trace reads.");
  }
  remove_parts(parts);
}

}  // namespace spillway::detail::trace
