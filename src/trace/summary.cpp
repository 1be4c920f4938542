#include "trace/summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "trace/words.hpp"

namespace spillway::detail::trace {
namespace {

using Json = nlohmann::ordered_json;

constexpr int summary_version = 1;
constexpr std::size_t line_width = 100;
constexpr std::size_t most_rows = 16;

Json kernel_json(const KernelTotal& kernel) {
  const auto positive = [](double value) { return value > 0 ? Json(value) : Json(); };
  const auto whole = [](double value) { return std::llround(std::clamp(value, 0.0, 1e18)); };
  const auto shape = [&](const std::array<double, 3>& sizes) {
    return Json::array({whole(sizes[0]), whole(sizes[1]), whole(sizes[2])});
  };
  const GridFit fit = kernel.fit.value_or(GridFit{});
  const auto on_gpu = [&](const Json& value) { return kernel.fit ? value : Json(); };
  return {{"launch", kernel.launch},
          {"name", kernel.function},
          {"calls", whole(kernel.calls)},
          {"seconds", kernel.seconds},
          {"grid", on_gpu(shape(fit.grid))},
          {"block", on_gpu(shape(fit.block))},
          {"registers", on_gpu(whole(fit.registers))},
          {"shared_bytes", on_gpu(whole(fit.shared_bytes))},
          {"occupancy", positive(fit.occupancy)},
          {"limit", on_gpu(fit.limit)},
          {"waves", positive(fit.waves)},
          {"bandwidth", positive(kernel.bandwidth)},
          {"ceiling", positive(kernel.ceiling)}};
}

/// A name must not steer the terminal.
std::string printable(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    if (byte(i) == 0xC2 && byte(i + 1) < 0xA0) text.replace(i, 2, " ");
    if (byte(i) < ' ' || byte(i) == 0x7F) text[i] = ' ';
  }
  return text;
}

/// Lines after the first are indented as far as `lead` is long.
std::string paragraph(const std::string& lead, const std::string& text) {
  std::string lines = lead;
  std::size_t column = lead.size();
  std::istringstream words(printable(text));
  for (std::string word; words >> word; column += word.size()) {
    if (column > lead.size()) {
      const bool fits = column + 1 + word.size() <= line_width;
      lines += fits ? " " : '\n' + std::string(lead.size(), ' ');
      column = fits ? column + 1 : lead.size();
    }
    lines += word;
  }
  return lines + '\n';
}

std::string right_aligned(const std::string& text, std::size_t width) {
  const std::size_t letters =
      std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  return std::string(width - std::min(width - 1, letters), ' ') + text;
}

std::string findings_words(const Summary& summary) {
  if (summary.trace.blind) return "";
  if (summary.findings.empty()) return "\nNothing stands out: no large loss of time was found.\n";
  std::string text;
  int number = 0;
  for (const Finding& finding : summary.findings) {
    const double share = finding.seconds / (summary.trace.length * microsecond);
    text += '\n' + paragraph(fmt::format("{}. ", ++number),
                             fmt::format("{}: {}, {} of the run", finding.title,
                                         time_text(finding.seconds), percent_text(share)));
    text += paragraph("   ", finding.detail) + paragraph("   ", "Try this: " + finding.advice);
    for (const std::string& flag : finding.flags) text += "       " + flag + '\n';
    if (finding.saves > 0)
      text += "   That should win back about " + time_text(finding.saves) + ".\n";
  }
  return text;
}

std::string shares_words(const Summary& summary) {
  std::string text = "\n rank";
  for (const std::string_view name : state_names) text += right_aligned(std::string(name), 11);
  const std::size_t ranks = summary.breakdowns.size();
  for (std::size_t i = 0; i < std::min(ranks, most_rows); ++i) {
    text += '\n' + right_aligned(std::to_string(summary.trace.ranks[i].number), 5);
    for (const double seconds : summary.breakdowns[i].total().seconds) {
      const double percent = 100 * seconds / (summary.trace.length * microsecond);
      text += right_aligned(fmt::format("{:.1f}%", percent), 11);
    }
  }
  if (ranks > most_rows)
    text += fmt::format("\n and {} more, which --json lists", ranks - most_rows);
  return text + '\n';
}

std::string kernels_words(const std::vector<KernelTotal>& kernels) {
  if (kernels.empty()) return "";
  std::string text = "\n     time     calls  occupancy   bandwidth  kernel\n";
  for (std::size_t i = 0; i < std::min(kernels.size(), most_rows); ++i) {
    const KernelTotal& kernel = kernels[i];
    const bool both = !kernel.launch.empty() && !kernel.function.empty();
    text += right_aligned(time_text(kernel.seconds), 9) +
            right_aligned(number_text(kernel.calls), 10) +
            right_aligned(kernel.fit ? percent_text(kernel.fit->occupancy) : "-", 11) +
            right_aligned(kernel.bandwidth > 0 ? rate_text(kernel.bandwidth) : "-", 12) + "  " +
            printable(kernel.title() +
                      (both ? ": " + kernel.function.substr(0, kernel.function.find('<')) : "")) +
            '\n';
  }
  if (kernels.size() <= most_rows) return text;
  return text + fmt::format(" and {} more, which --json lists\n", kernels.size() - most_rows);
}

}  // namespace

Summary::Summary(Trace whole)
    : trace(std::move(whole)), kernels(total_kernels(trace, trace.ranks)) {
  for (const Rank& rank : trace.ranks) breakdowns.emplace_back(trace, rank);
  findings = find_losses(trace, breakdowns);
}

std::string Summary::json() const {
  Json all{{"version", summary_version},
           {"program", trace.program},
           {"seconds", trace.length * microsecond},
           {"failure", trace.failure ? Json(*trace.failure) : Json()},
           {"notes", trace.notes},
           {"findings", Json::array()},
           {"ranks", Json::array()},
           {"kernels", Json::array()}};
  for (const Finding& finding : findings) {
    all["findings"].push_back({{"id", finding.id},
                               {"title", finding.title},
                               {"seconds", finding.seconds},
                               {"saves", finding.saves},
                               {"detail", finding.detail},
                               {"advice", finding.advice},
                               {"flags", finding.flags}});
  }
  for (std::size_t i = 0; i < breakdowns.size(); ++i) {
    Json seconds;
    for (std::size_t state = 0; state < state_names.size(); ++state) {
      seconds[std::string(state_names[state])] = breakdowns[i].total().seconds[state];
    }
    const Rank& rank = trace.ranks[i];
    all["ranks"].push_back({{"rank", rank.number},
                            {"name", rank.name},
                            {"device", rank.device},
                            {"seconds", seconds}});
  }
  for (const KernelTotal& kernel : kernels) all["kernels"].push_back(kernel_json(kernel));
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string Summary::words() const {
  const std::string device = trace.ranks.empty() ? "" : trace.ranks[0].device;
  std::string text = paragraph(
      "", fmt::format("{}: {} on {}{}", trace.program, time_text(trace.length * microsecond),
                      counted(static_cast<double>(trace.ranks.size()), "rank"),
                      device.empty() ? "" : ", " + device));
  if (trace.failure) text += paragraph("", "The run failed: " + *trace.failure);
  for (const std::string& note : trace.notes) text += paragraph("", note);
  if (trace.length == 0) return text;
  return text + findings_words(*this) + shares_words(*this) + kernels_words(kernels);
}

}  // namespace spillway::detail::trace
