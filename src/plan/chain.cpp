#include "plan/chain.hpp"

#include <array>
#include <bit>
#include <span>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace spillway::detail::plan {

namespace {

std::string describe_operand(const Chain& chain, const Operand& operand, int axes) {
  const int id = std::max(operand.input, operand.output);
  const ChainVersion& version = chain.versions[id];
  if (operand.guest != nullptr) axes = version.partition->axes();
  const char* verb = operand.input == none ? "writes" : "updates";
  std::string text =
      fmt::format("{} array {} ({} cells of {} bytes{}", operand.output == none ? "reads" : verb,
                  id + 1, detail::describe(version.extent, axes), version.cell_bytes,
                  version.held ? ", still held)" : ")");
  for (int own = 0; own < 3 && operand.guest != nullptr; ++own) {
    const auto [from, times, over, plus] = operand.guest->map[own];
    if (from != none) text += fmt::format(" [({} p{} + {}) / {}]", times, from, plus, over);
  }
  if (!operand.stencil) return text;
  text += fmt::format(" from {} to {} with edges",
                      describe_cell(negate(operand.stencil->reach.below), axes),
                      describe_cell(operand.stencil->reach.above, axes));
  constexpr std::array rules{"periodic", "clamp", "mirror", "symmetric", "constant"};
  for (int axis = 0; axis < axes; ++axis) {
    const auto [low, high] = operand.stencil->rules[axis];
    text += fmt::format(" {}{}", rules[static_cast<int>(low)],
                        low == high ? "" : fmt::format("/{}", rules[static_cast<int>(high)]));
  }
  return text;
}

}  // namespace

Chain repartitioned(Chain chain, int j, const Partition& to) {
  const Partition* old = chain.launches[j].partition;
  chain.partitions.push_back(std::make_shared<Partition>(to));
  for (Launch& launch : chain.launches) {
    if (launch.partition == old) launch.partition = chain.partitions.back().get();
  }
  for (ChainVersion& version : chain.versions) {
    if (version.partition == old) version.partition = chain.partitions.back().get();
  }
  return chain;
}

std::string describe_launches(const Chain& chain, int first) {
  std::string text;
  for (const Launch& launch : std::span(chain.launches).subspan(first)) {
    const int axes = launch.partition->axes();
    text += fmt::format("\"{}\" on {} up to {}", launch.name, describe_cell(launch.box.lo, axes),
                        describe_cell(launch.box.hi, axes));
    for (const Operand& operand : launch.operands)
      text += ", " + describe_operand(chain, operand, axes);
    if (launch.small_bytes > 0)
      text += fmt::format(", with {} bytes of tables and results", launch.small_bytes);
    text += '\n';
  }
  return text;
}

std::uint64_t fingerprint(const Chain& chain, int first, int count) {
  Hash hash;
  const auto add_index = [&](const Index3& index) {
    hash.add(index[0]).add(index[1]).add(index[2]);
  };
  for (int j = first; j < first + count; ++j) {
    const Launch& launch = chain.launches[j];
    hash.add(launch.name).add(launch.small_bytes).add(launch.workspace.per_cell);
    hash.add(launch.aligns_rows ? 1 : 0).add(launch.whole_axes).add(launch.landing_output);
    hash.add(std::bit_cast<std::uint64_t>(launch.operations));
    hash.add(launch.partition->ranks(0)).add(launch.partition->ranks(1));
    add_index(launch.box.lo);
    add_index(launch.box.hi);
    for (const Operand& operand : launch.operands) {
      for (const int id : {operand.input, operand.output}) {
        hash.add(id);
        if (id == none) continue;
        hash.add(chain.versions[id].cell_bytes).add(chain.versions[id].held ? 1 : 0);
        add_index(chain.versions[id].extent);
      }
      if (operand.guest != nullptr) {
        for (const AxisMap& axis : operand.guest->map)
          hash.add(axis.from).add(axis.times).add(axis.over).add(axis.plus);
        add_index(operand.guest->part.lo);
      }
      const Stencil stencil = operand.stencil.value_or(Stencil{});
      add_index(stencil.reach.below);
      add_index(stencil.reach.above);
      for (const AxisRules rules : stencil.rules) {
        hash.add(static_cast<int>(rules.low)).add(static_cast<int>(rules.high));
      }
    }
  }
  return hash.value();
}

}  // namespace spillway::detail::plan
