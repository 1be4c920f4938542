#include "weno/output/series.hpp"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

constexpr std::string_view series_start = R"({"file-series-version": "1.0", "spillway-case": ")";
constexpr std::string_view series_end = "\n]}\n";

std::string first_line(const std::string& identity) {
  std::uint64_t digest = 0xCBF29CE484222325U;  // FNV-1a. Stored files hold it, so it never changes.
  for (const unsigned char letter : identity) digest = (digest ^ letter) * 0x100000001B3U;
  return std::string(series_start) + std::to_string(digest) + R"(", "files": [)";
}

}  // namespace

bool Series::is_of_another_case(const std::filesystem::path& folder, const std::string& identity) {
  std::string line;
  std::getline(std::ifstream(folder / file_name), line);
  return line.starts_with(series_start) && !line.starts_with(first_line(identity));
}

Series::Series(const std::filesystem::path& folder, const std::string& identity)
    : path_(folder / file_name), file_(path_, std::ios::binary) {
  write_before_end(first_line(identity));
}

void Series::add(const std::string& name, double time) {
  if (last_time_ >= time) return;
  file_.seekp(-std::ssize(series_end), std::ios::end);
  write_before_end(std::string(last_time_ ? "," : "") + "\n  {\"name\": \"" + name +
                   R"(", "time": )" + text_of(time) + '}');
  last_time_ = time;
}

void Series::write_before_end(const std::string& text) {
  if (file_ << text << series_end << std::flush) return;
  const std::string cause = std::strerror(errno);
  throw FileError("cannot write \"" + path_.string() + "\": " + cause);
}

}  // namespace spillway::weno
