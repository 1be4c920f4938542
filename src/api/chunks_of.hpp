#pragma once

#include "api/engine.hpp"
#include "base/text.hpp"
#include "io/chunks.hpp"

namespace spillway::detail {

/// The chunks that the program asks `version` to be read or written in. Throws UsageError or
/// BudgetError, alike on all ranks.
[[nodiscard]] inline Chunks chunks_of(const Engine& engine, const Version& version,
                                      const Index3& shape, Chunks::Codec codec) {
  const int axes = version.family->partition.axes();
  if (Box3{{}, shape}.empty()) {
    throw UsageError(fmt::format("a chunk needs at least one cell on every axis, not {}",
                                 describe(shape, axes)));
  }
  Chunks chunks(version.extent, shape, version.cell_bytes, std::move(codec));
  chunks.may_spill = version.may_spill;
  if (least_budget_for(chunks) > engine.weakest().host_bytes) {
    throw BudgetError(fmt::format(
        "a chunk of {} cells takes {}, and so needs a host budget of at least {}, but the budget "
        "is {}.\n"
        "Raise --host-memory or use smaller chunks.",
        describe(chunks.shape, axes), format_bytes(chunks.chunk_bytes()),
        format_bytes(least_budget_for(chunks)), format_bytes(engine.weakest().host_bytes)));
  }
  return chunks;
}

}  // namespace spillway::detail
