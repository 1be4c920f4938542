#include "common/run_status.hpp"

#include <fstream>
#include <string_view>

namespace spillway::apps {
namespace {

constexpr std::string_view result_key = "may replace: ";

}  // namespace

std::optional<RunStatus> RunStatus::read(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  RunStatus status;
  file.width(16);
  file >> status.word >> std::ws;
  if (status.word != "running" && status.word != "stopped" && status.word != "finished")
    return std::nullopt;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.starts_with(result_key)) {
      status.results.push_back(line.substr(result_key.size()));
    } else {
      status.identity += line + '\n';
    }
  }
  return status.identity.starts_with("output: ") ? std::optional(status) : std::nullopt;
}

std::string RunStatus::text() const {
  std::string lines = word + '\n' + identity;
  for (const std::string& result : results) lines.append(result_key).append(result) += '\n';
  return lines;
}

}  // namespace spillway::apps
