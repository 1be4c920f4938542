#include "aes/files/guards.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "aes/files/descriptor.hpp"
#include "aes/files/units.hpp"

namespace spillway::aes {
namespace {

namespace fs = std::filesystem;

/// Nothing for a terminal or a socket, which may well be both ends. `-` stands for `standard`.
std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path, int standard = -1) {
  struct stat status{};
  if ((path == "-" && standard >= 0 ? fstat(standard, &status) : stat(path.c_str(), &status)) !=
          0 ||
      S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) {
    return std::nullopt;
  }
  return std::pair(status.st_dev, status.st_ino);
}

/// A file system may keep times only to a power of ten of nanoseconds.
bool is_copy_of_time(std::int64_t copy, std::int64_t time) {
  for (std::int64_t step = 1; step <= 1'000'000'000; step *= 10) {
    if (copy == time - time % step) return true;
  }
  return false;
}

/// Compares their sizes and, under the header's key, their first 16 KiB or all of them.
bool belong_together(const InputFile& plain, const InputFile& sealed, const Scheme& scheme,
                     bool compare_all) {
  const Units units(scheme, true);
  const Piece all = units.whole(plain.stamp().bytes);
  if (sealed.stamp().bytes != units.out_header + units.output_of(all)) return false;
  std::string header(units.out_header, '\0');
  sealed.read(0, std::as_writable_bytes(std::span(header)));
  std::optional<FileKey> key;
  try {
    key = scheme.key_for(header, "");
  } catch (const FileError&) {
    return false;
  }
  std::vector<std::byte> expected(block_bytes + sealed_chunk_bytes);
  std::vector<std::byte> found;
  std::ranges::copy(key->start.bytes(), reinterpret_cast<std::uint8_t*>(expected.data()));
  const std::uint64_t step = chunk_bytes / units.in;
  for (std::uint64_t first = 0; first < (compare_all ? all.count : 1); first += step) {
    const Piece piece{first, std::min(step, all.count - first),
                      std::min(chunk_bytes, all.bytes - first * units.in)};
    found.resize(units.output_of(piece));
    sealed.read(header.size() + first * units.out, found);
    plain.read(first * units.in, std::span(expected).subspan(block_bytes, piece.bytes));
    units.encrypt_here(piece, *key, expected);
    if (!std::equal(found.begin(), found.end(), &expected[block_bytes])) return false;
    std::memmove(expected.data(), &expected[found.size()], block_bytes);  // CBC's chain.
  }
  return true;
}

}  // namespace

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code error;
  const auto wanted = identity_of(folder);
  for (fs::path at = fs::weakly_canonical(fs::absolute(path, error), error); wanted && !at.empty();
       at = at.has_relative_path() ? at.parent_path() : fs::path()) {
    if (identity_of(at) == wanted) return true;
  }
  return false;
}

void check_distinct(const Task& task, const fs::path& input, const fs::path& output) {
  const auto written = identity_of(output, STDOUT_FILENO);
  if (!written) return;
  if (written == identity_of(input, STDIN_FILENO)) {
    throw FileError(label_of(input) + " and " + label_of(output) +
                    " are the same file. Write to another, and remove the input afterwards.");
  }
  if (written == identity_of(task.secret_file)) {
    throw FileError(label_of(output) + " holds the key or the password, and is never replaced");
  }
}

void check_roles(const Task& task, const std::optional<fs::path>& report) {
  const auto read = identity_of(task.input, STDIN_FILENO);
  if (read && read == identity_of(task.secret_file)) {
    throw FileError(label_of(task.secret_file) +
                    " cannot be both the input and its key or password");
  }
  if (!report) return;
  check_distinct(task, task.input, *report);
  if (lies_in(*report, task.input) || lies_in(*report, task.output)) {
    throw FileError(label_of(*report) + " would lie among the files of the run");
  }
}

void check_still_as_listed(const Task& task, const Listing& listing) {
  if (listing.from_stream) return;
  if (!listing.is_folder) return InputFile(task.input).check_unchanged(listing.files[0].stamp);
  const Listing now = list_folder(task.input);
  const auto [before, after] = std::ranges::mismatch(listing.files, now.files);
  if (before == listing.files.end() && after == now.files.end()) return;
  const bool added =
      after != now.files.end() && std::ranges::count(listing.files, after->name, &Entry::name) == 0;
  throw FileError(label_of(task.input / (added ? after : before)->name) +
                  (added ? " was added" : " was changed or removed") +
                  " during the run. Run again when nothing writes to the folder.");
}

bool is_finished(const Task& task, const Scheme& scheme, const fs::path& input,
                 const fs::path& output) {
  struct stat status{};
  if (lstat(output.c_str(), &status) != 0) return false;
  if (!S_ISREG(status.st_mode)) {
    throw FileError("cannot write " + label_of(output) + ": it is not a regular file");
  }
  check_distinct(task, input, output);
  if (task.force) return false;
  const InputFile from(input);
  const InputFile to(output);
  const bool touched_since = from.stamp().changed >= to.stamp().changed;
  if (is_copy_of_time(to.stamp().modified, from.stamp().modified) &&
      belong_together(task.encrypts() ? from : to, task.encrypts() ? to : from, scheme,
                      touched_since)) {
    return true;
  }
  throw FileError(label_of(output) + " exists, and was not made with this key from " +
                  label_of(input) + " as it is now. Remove it, or pass --force to redo all files.");
}

}  // namespace spillway::aes
