#include "bench/plain_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "bench/bench.hpp"
#include "bench/host_buffer.hpp"

namespace spillway::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t piece = 8 * MiB;
constexpr int populate_for_writing = 23;  // MADV_POPULATE_WRITE

void require(bool fine, const std::string& what) {
  if (!fine) throw std::system_error(errno, std::generic_category(), "the baseline cannot " + what);
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : number_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {
    require(number_ >= 0, "open " + path.string());
  }
  ~Descriptor() {
    if (mapping_ != nullptr) munmap(mapping_, mapped_);
    close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  void read(char* to, off_t at, std::size_t bytes = piece) const {
    require(std::cmp_equal(pread(number_, to, bytes, at), bytes), "read");
  }
  void write(const char* from, off_t at) const {
    require(std::cmp_equal(pwrite(number_, from, piece, at), piece), "write");
  }

  /// Also drops the file from the page cache, so that the next reader meets the disk.
  void flush() const {
    require(fsync(number_) == 0, "sync");
    posix_fadvise(number_, 0, 0, POSIX_FADV_DONTNEED);
  }

  char* map(std::size_t bytes) {
    require(ftruncate(number_, static_cast<off_t>(bytes)) == 0, "size a file");
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, number_, 0);
    require(start != MAP_FAILED, "map a file");
    mapped_ = bytes;
    return mapping_ = static_cast<char*>(start);
  }

 private:
  int number_;
  char* mapping_ = nullptr;
  std::size_t mapped_ = 0;
};

/// Calls `work(offset, buffer)` for each piece. Each thread has a buffer of two pieces.
void each_piece(std::uint64_t bytes, int threads, const std::function<void(off_t, char*)>& work) {
  std::atomic<std::uint64_t> next = 0;
  in_threads(threads, threads, [&](std::int64_t) {
    const HostBuffer buffer(2 * piece, 1);
    for (std::uint64_t at = next.fetch_add(piece); at < bytes; at = next.fetch_add(piece)) {
      work(static_cast<off_t>(at), buffer.as());
    }
  });
}

void keep_best(Baseline& best, std::uint64_t bytes, const std::string& method, int threads,
               const std::function<void()>& work) {
  const double reached = rate(bytes, seconds_of(work));
  if (reached > best.rate) best = {reached, method + " on " + std::to_string(threads) + " threads"};
}

}  // namespace

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = parent / "spillway-bench-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "make a folder in " + parent.string());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void require_space(const fs::path& folder, std::uint64_t bytes) {
  std::error_code error;
  if (fs::space(folder, error).available < bytes || error) {
    throw Skip("it needs " + format_bytes(bytes) + " in \"" + folder.string() + '"');
  }
}

void write_noise(const fs::path& path, std::uint64_t bytes, int threads) {
  Descriptor file(path, O_RDWR | O_CREAT);
  char* mapping = file.map(bytes);
  each_piece(bytes, threads, [&](off_t at, char* noise) {
    std::memcpy(noise, &at, sizeof(at));
    std::memcpy(mapping + at, noise, piece);
    madvise(mapping + at, piece, MADV_DONTNEED);
  });
}

Baseline best_copy(const fs::path& from, const fs::path& to, int threads, int part) {
  const std::uint64_t bytes = fs::file_size(from) / piece * piece;
  const auto is_kept = [part](off_t at) { return at / piece % part == 0; };
  const Descriptor source(from, O_RDONLY);
  Baseline best;
  keep_best(best, bytes, "pread and pwrite", threads, [&] {
    const Descriptor target(to, O_WRONLY | O_CREAT);
    each_piece(bytes, threads, [&](off_t at, char* buffer) {
      source.read(buffer, at);
      if (is_kept(at)) target.write(buffer, at / part);
    });
  });
  fs::remove(to);
  for (const bool populate : {false, true}) {
    keep_best(best, bytes, populate ? "pread into a populated mapping" : "pread into a mapping",
              threads, [&] {
                Descriptor target(to, O_RDWR | O_CREAT);
                char* mapping = target.map(bytes);
                each_piece(bytes, threads, [&](off_t at, char* buffer) {
                  if (!is_kept(at)) return source.read(buffer, at);
                  char* place = mapping + at / part;
                  if (populate) madvise(place, piece, populate_for_writing);
                  source.read(place, at);
                  madvise(place, piece, MADV_DONTNEED);
                });
              });
    fs::remove(to);
  }
  return best;
}

Baseline best_disk_rewrite(const fs::path& folder, std::uint64_t bytes) {
  const TemporaryFolder temporary(folder);
  const Descriptor cached(temporary / "data", O_RDWR | O_CREAT);
  each_piece(bytes, 4, [&](off_t at, const char* noise) { cached.write(noise, at); });
  cached.flush();
  Baseline best;
  const auto rewrite = [&](const Descriptor& file, const std::string& method, int threads) {
    keep_best(best, bytes, method, threads, [&] {
      each_piece(bytes, threads, [&](off_t at, char* buffer) {
        file.read(buffer, at);
        file.write(buffer, at);
      });
      if (&file == &cached) file.flush();
    });
  };
  rewrite(cached, "cached and synced", 16);
  try {
    const Descriptor direct(temporary / "data", O_RDWR | O_DIRECT);
    for (const int threads : {4, 16}) rewrite(direct, "O_DIRECT", threads);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::invalid_argument) throw;  // The file system has no O_DIRECT.
  }
  return best;
}

bool same_content(const fs::path& a, const fs::path& b, int threads) {
  if (fs::file_size(a) != fs::file_size(b)) return false;
  const Descriptor first(a, O_RDONLY);
  const Descriptor second(b, O_RDONLY);
  std::atomic<bool> same = true;
  const std::uint64_t size = fs::file_size(a);
  each_piece(size, threads, [&](off_t at, char* buffer) {
    const std::size_t bytes = std::min(piece, size - at);
    first.read(buffer, at, bytes);
    second.read(buffer + piece, at, bytes);
    if (std::memcmp(buffer, buffer + piece, bytes) != 0) same = false;
  });
  return same;
}

}  // namespace spillway::bench
