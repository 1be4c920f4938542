#include "plan/chain.hpp"

#include <bit>

#include "base/hash.hpp"

namespace spillway::detail::plan {

std::uint64_t fingerprint(const Chain& chain, int first, int count) {
  Hash hash;
  const auto add_index = [&](const Index3& index) {
    hash.add(index[0]).add(index[1]).add(index[2]);
  };
  for (int j = first; j < first + count; ++j) {
    const Launch& launch = chain.launches[j];
    hash.add(launch.name).add(launch.small_bytes).add(launch.workspace.per_cell);
    hash.add(launch.aligns_rows ? 1 : 0);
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
