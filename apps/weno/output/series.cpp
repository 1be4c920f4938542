#include "weno/output/series.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <string_view>
#include <utility>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

constexpr std::string_view series_start = R"({"file-series-version": "1.0", "spillway-job": ")";
constexpr std::string_view entry_start = R"(  {"name": ")";
constexpr std::string_view series_end = "\n]}\n";

}  // namespace

Series::Contents Series::read(const std::filesystem::path& folder) {
  Contents contents;
  std::ifstream file(folder / file_name);
  for (std::string line; std::getline(file, line);) {
    const auto text_after = [&](std::string_view start) {
      return line.substr(start.size(), line.find('"', start.size()) - start.size());
    };
    if (line.starts_with(series_start)) contents.job = text_after(series_start);
    if (line.starts_with(entry_start)) contents.names.push_back(text_after(entry_start));
  }
  return contents;
}

Series::Series(Runtime& runtime, const std::filesystem::path& folder, const std::string& job,
               const Past& past)
    : runtime_(&runtime), path_(folder / file_name) {
  std::string text = std::string(series_start) + job + R"(", "files": [)";
  for (const auto& [number, time] : past.times())
    text += entry(snapshot_stem(number) + ".vtkhdf", time);
  end_ = std::ssize(text);
  text += series_end;
  write_file(runtime, path_, std::as_bytes(std::span(text)));
}

std::string Series::entry(const std::string& name, double time) {
  if (last_time_ >= time) return {};
  return (std::exchange(last_time_, time) ? ",\n" : "\n") + std::string(entry_start) + name +
         R"(", "time": )" + text_of(time) + '}';
}

// One write over the closing brackets, since a new file each time would take quadratic time.
void Series::add(const std::string& name, double time) {
  const std::string text = entry(name, time) + std::string(series_end);
  runtime_->agree([&] {
    if (runtime_->rank() != 0) return;
    errno = ENOSPC;  // A short write sets none.
    const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    const bool written = file >= 0 &&
                         pwrite(file, text.data(), text.size(), end_) == std::ssize(text) &&
                         (fdatasync(file) == 0 || errno == EINVAL);
    const std::string cause = std::strerror(errno);
    if (file >= 0) close(file);
    if (!written) throw FileError("cannot write \"" + path_.string() + "\": " + cause);
  });
  end_ += std::ssize(text) - std::ssize(series_end);
}

}  // namespace spillway::weno
