#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/version.hpp"
#include "io/sink.hpp"
#include "plan/chain.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// What a runtime has learnt of a kernel whose repetitions can be fused.
struct KnownFusion {
  plan::Fusable agreed;  ///< The same on all ranks.
  FusedSizes own;        ///< Of this rank's kernel.
  /// It is timed when a rank's share has more cells than this. A rank keeps the least time that it
  /// has seen for one step on one cell of a tile, or 0.
  std::int64_t timed_beyond = INT64_MAX;
  double least_seconds = 0;

  [[nodiscard]] bool wants_timing(const plan::Launch& steps) const {
    return Box3{{}, steps.partition->widest(steps.box.hi)}.volume() > timed_beyond;
  }
};

/// A launch that waits for its pass.
struct Record {
  enum class Kind : std::uint8_t { kernel, copy, sample, save };

  struct Use {
    std::shared_ptr<Version> input;
    std::shared_ptr<Version> output;
    std::optional<Stencil> stencil{};
    int constants = plan::none;  ///< The table that holds its edges' constants.
    int argument = 0;

    [[nodiscard]] const Version& version() const { return input ? *input : *output; }
  };

  Kind kind = Kind::kernel;
  Call call;  ///< With a box, and with its arrays moved to `uses`.
  std::vector<Use> uses;
  std::weak_ptr<Outcome> outcome;  ///< Expired if nobody can ask for it.
  Sink sink;
  bool checked = false;           ///< Its reads are compared with their reach.
  KnownFusion* fusion = nullptr;  ///< Set once it is seen to repeat.

  /// True for a kernel that stores and reduces at once. It may run on cells of other ranks, and
  /// reduces those into a second set of accumulators, which is ignored.
  [[nodiscard]] bool has_spare_words() const {
    return call.words > 0 && !call.fills_edges &&
           std::ranges::any_of(uses, [](const Use& use) { return use.output != nullptr; });
  }

  /// What its tables, accumulators and check take on the device.
  [[nodiscard]] std::size_t small_bytes() const;

  /// How many words its outcome has.
  [[nodiscard]] std::size_t result_words() const {
    return sink.hyperslab ? sink.hyperslab->words().size() : call.words;
  }
};

/// A record of the library's own that reads all of `version`.
[[nodiscard]] Record make_reading(Record::Kind kind, std::string name,
                                  const std::shared_ptr<Version>& version);

}  // namespace spillway::detail
