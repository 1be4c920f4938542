#pragma once

#include "plan/cut.hpp"
#include "spillway/size.hpp"

namespace spillway::detail::plan {

/// Writes chains by hand.
class ChainMaker {
 public:
  explicit ChainMaker(const Index3& extent, int ranks = 1, const std::array<int, 3>& grid = {})
      : partition(3, extent, ranks, grid), extent_(extent) {}
  ChainMaker(const ChainMaker&) = delete;
  ChainMaker& operator=(const ChainMaker&) = delete;

  int version(Origin origin = Origin::stored) {
    chain.versions.push_back({extent_, 8, origin});
    return static_cast<int>(chain.versions.size()) - 1;
  }

  static Operand around(int input, int reach, Rule rule = Rule::clamp) {
    const AxisRules rules{rule, rule};
    return {input, none,
            Stencil{{{reach, reach, reach}, {reach, reach, reach}}, {rules, rules, rules}}};
  }

  Launch& launch(std::vector<Operand> operands) {
    return chain.launches.emplace_back(
        Launch{"launch", &partition, {{}, extent_}, std::move(operands)});
  }

  /// Returns the new version. With `updated`, it is made in place of that one.
  int compute(std::vector<Operand> reads, int updated = none) {
    reads.push_back({updated, version()});
    return launch(std::move(reads)).operands.back().output;
  }

  /// Steps of a stencil, whose last result is held.
  void steps(int count, Rule rule = Rule::periodic) {
    int u = version();
    for (int step = 0; step < count; ++step) u = compute({around(u, 1, rule)});
    hold(u);
  }

  void hold(int id) { chain.versions[id].held = true; }

  /// All the launches as one pass.
  [[nodiscard]] Pass whole(bool streamed) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it throws, which fails the test.
    return PassBuilder(chain).build(0, static_cast<int>(chain.launches.size()), streamed).value();
  }

  [[nodiscard]] std::vector<Pass> passes(const Machine& machine) const {
    const PassBuilder builder(chain);
    std::vector<Pass> all;
    for (int first = 0; first < std::ssize(chain.launches); first += all.back().length) {
      all.push_back(next_pass(builder, first, machine));
    }
    return all;
  }

  Partition partition;
  Chain chain;

 private:
  Index3 extent_;
};

inline Machine large_gpu(std::uint64_t budget) {
  return {.device_bytes = budget,
          .host_bytes = 200 * GiB,
          .granularity = 2 * MiB,
          .device_rate = 2.8e12,
          .operation_rate = 1e13,
          .bus_rate = 20e9,
          .disk_rate = 1.5e9,
          .network_rate = 4e9,
          .launch_seconds = 4e-6,
          .shared_rate = 33e12,
          .shared_bytes = large_shared_bytes,
          .multiprocessors = 132,
          .host_network_rate = 4e9};
}

}  // namespace spillway::detail::plan
