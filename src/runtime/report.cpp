#include "runtime/report.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "storage/draft.hpp"

namespace spillway::detail {
namespace {

constexpr int report_version = 1;

SaveOptions save_options(const std::filesystem::path& path, const Options& options) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  const bool expendable =
      !error && bytes < 64 * KiB &&
      (bytes == 0 ||
       nlohmann::json::parse(std::ifstream(path), nullptr, false).contains("peak_device_bytes"));
  return {.replace = expendable || options.force.value_or(false)};
}

bool same_place(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return resolved(a) == resolved(b) && !error;
}

}  // namespace

void check_report_path(const Options& options) {
  if (!options.report) return;
  const Draft trial(*options.report, save_options(*options.report, options), true);
}

void check_not_a_record(const Options& options, const std::filesystem::path& output) {
  if (options.report && same_place(*options.report, output)) {
    throw UsageError(in_quotes(output) + " is named both as an output and for --report");
  }
  if (options.trace && same_place(*options.trace, output)) {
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
  Draft draft(*options.report, save_options(*options.report, options), true);
  draft.file().write(0, reinterpret_cast<const std::byte*>(text.data()), text.size());
  draft.publish();
}

}  // namespace spillway::detail
