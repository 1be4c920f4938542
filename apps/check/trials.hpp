#pragma once

// The trials of spillway-check. Every rank runs each, and rank 0's outcome counts.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "spillway/runtime.hpp"

namespace spillway::check {

/// What the trials share.
struct Site {
  Options options;
  std::vector<RankInfo> ranks;
  std::filesystem::path folder = ".";
  bool quick = false;  ///< Sizes are tiny, so rates mean nothing.

  [[nodiscard]] bool on_gpu() const { return ranks[0].device == DeviceKind::cuda; }

  /// Those that work here, the one that a run would take first.
  [[nodiscard]] std::vector<Transport> transports() const;
};

struct Outcome {
  std::string seen;
  std::map<std::string, double> figures{};
  std::vector<std::string> changes{};  ///< What to change, and why.
  bool failed = false;
};

[[nodiscard]] std::string name_of(Transport transport);

// These throw on every rank what goes wrong on any.
[[nodiscard]] Outcome try_placement(const Site& site);
[[nodiscard]] Outcome try_same_bits(const Site& site);
[[nodiscard]] Outcome try_shared_files(const Site& site);
[[nodiscard]] Outcome try_scratch(const Site& site);
[[nodiscard]] Outcome try_scaling(const Site& site);

/// The rate of the site's first transport becomes its `network`, unless it has one.
[[nodiscard]] Outcome try_transport(Site& site, Transport transport);

}  // namespace spillway::check
