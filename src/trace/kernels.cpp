#include "trace/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

namespace spillway::detail::trace {
namespace {

/// Below this occupancy a multiprocessor has too few warps to hide its latencies.
constexpr double enough_occupancy = 0.25;

std::array<double, 3> shape_of(const std::string& text) {
  std::array<double, 3> shape{1, 1, 1};
  std::istringstream words(text);
  std::string times;
  for (double& size : shape) {
    std::uint32_t number = 1;
    words >> number >> times;
    size = std::max(number, 1U);
  }
  return shape;
}

std::optional<GridFit> fit_of(const Args& args, double multiprocessors) {
  if (!args.has("grid")) return std::nullopt;
  GridFit fit{shape_of(args.text("grid")), shape_of(args.text("block")), args.number("registers"),
              args.number("shared_bytes"), args.number("occupancy"),     args.text("limit")};
  const double resident = args.number("resident");
  if (resident < 1 || multiprocessors < 1) return fit;
  fit.multiprocessors = multiprocessors;
  const double each = fit.blocks() / multiprocessors;
  fit.waves = each / resident;
  const double filled = std::min(std::ceil(each) / resident, 1.0);
  fit.use = each / std::ceil(each) *
            std::min(filled * std::max(fit.occupancy / enough_occupancy, 1.0), 1.0);
  if (fit.waves < 0.9) {
    fit.occupancy *= fit.waves;
    fit.limit = "grid";
  }
  return fit;
}

struct Tally {
  double calls = 0;
  double seconds = 0;
  double bytes = 0;

  void add(const Tally& more) {
    calls += more.calls;
    seconds += more.seconds;
    bytes += more.bytes;
  }
};

}  // namespace

std::vector<KernelTotal> total_kernels(const Trace& trace, std::span<const Rank> ranks) {
  std::map<std::pair<std::string, std::string>, std::pair<KernelTotal, double>> kernels;
  std::map<std::string, Tally> launches;
  for (const Rank& rank : ranks) {
    std::map<std::uint32_t, Tally> by_label;
    trace.each_span(rank, [&](const Span& span, const Label& label) {
      if (label.kind != SpanKind::kernel) return;
      by_label[span.label].add({1, span.duration * microsecond, span.bytes});
    });
    for (const auto& [number, tally] : by_label) {
      const Label& label = trace.labels[number];
      const bool named = label.args.has("function") || !label.args.has("grid");
      const std::string launch = named ? label.name : "";
      const std::string function = named ? label.args.text("function") : label.name;
      launches[launch].add(tally);
      auto& [kernel, longest] = kernels[{launch, function}];
      kernel.launch = launch;
      kernel.function = function;
      kernel.calls += tally.calls;
      kernel.seconds += tally.seconds;
      const std::optional<GridFit> fit = fit_of(label.args, rank.multiprocessors);
      if (fit) kernel.unused_seconds += tally.seconds * (1 - fit->use);
      if (tally.seconds < longest) continue;
      longest = tally.seconds;
      kernel.fit = fit;
      kernel.ceiling = rank.peak_bandwidth;
    }
  }
  std::vector<KernelTotal> totals;
  for (auto& [key, entry] : kernels) {
    KernelTotal& kernel = totals.emplace_back(std::move(entry.first));
    const Tally& launch = launches[kernel.launch];
    if (launch.seconds > 0) kernel.bandwidth = launch.bytes / launch.seconds;
    // Whatever its grid, a kernel gets no faster than its memory.
    if (kernel.ceiling > 0) {
      const double room = std::max(1 - kernel.bandwidth / (0.8 * kernel.ceiling), 0.0);
      kernel.unused_seconds = std::min(kernel.unused_seconds, room * kernel.seconds);
    }
  }
  std::ranges::stable_sort(totals, std::greater(), &KernelTotal::seconds);
  return totals;
}

}  // namespace spillway::detail::trace
