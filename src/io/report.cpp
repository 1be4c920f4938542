#include "io/report.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "io/draft.hpp"

namespace spillway::detail {
namespace {

constexpr int report_version = 1;

bool is_a_report(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::file_size(path, error) < 64 * KiB &&
         nlohmann::json::parse(std::ifstream(path), nullptr, false).contains("peak_device_bytes");
}

Draft draft_report(const std::filesystem::path& path) {
  if (!is_a_report(path)) require_no_data(path, "report");
  return {path, {.replace = true}, true};
}

}  // namespace

void require_no_data(const std::filesystem::path& path, std::string_view record) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) == 0 || error) return;
  throw FileError(fmt::format("{} exists and is no {}. Give --{} another name, or remove the file.",
                              in_quotes(path), record, record));
}

void check_report_path(const Options& options) {
  if (!options.report) return;
  const Draft trial = draft_report(*options.report);
}

void check_not_a_record(const Options& options, const std::filesystem::path& output) {
  if (options.report && resolved(*options.report) == resolved(output)) {
    throw UsageError(in_quotes(output) + " is named both as an output and for --report");
  }
  if (options.trace && resolved(*options.trace) == resolved(output)) {
    throw UsageError(in_quotes(output) + " is named both as an output and for --trace");
  }
}

void write_report(const Options& options, const RankInfo& info, int ranks,
                  const Statistics& totals) {
  if (!options.report) return;
  const nlohmann::ordered_json report{{"version", report_version},
                                      {"device", info.device == DeviceKind::cuda ? "cuda" : "cpu"},
                                      {"device_name", info.device_name},
                                      {"ranks", ranks},
                                      {"transport", info.transport},
                                      {"seconds", totals.seconds},
                                      {"passes", totals.passes},
                                      {"bytes_to_device", totals.bytes_to_device},
                                      {"bytes_from_device", totals.bytes_from_device},
                                      {"bytes_to_scratch", totals.bytes_to_scratch},
                                      {"bytes_between_ranks", totals.bytes_between_ranks},
                                      {"bytes_between_devices", totals.bytes_between_devices},
                                      {"exchange_seconds", totals.exchange_seconds},
                                      {"peak_device_bytes", totals.peak_device_bytes},
                                      {"peak_host_bytes", totals.peak_host_bytes}};
  const std::string text =
      report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  Draft draft = draft_report(*options.report);
  draft.file().write(0, reinterpret_cast<const std::byte*>(text.data()), text.size());
  draft.publish();
}

}  // namespace spillway::detail
