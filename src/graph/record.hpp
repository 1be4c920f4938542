#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/point.hpp"
#include "graph/version.hpp"
#include "io/sink.hpp"
#include "plan/chain.hpp"
#include "spillway/detail/host/call.hpp"
#include "spillway/element.hpp"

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

/// How the positions of a launch with mappings or guests lie among those of its family.
struct Anchoring {
  Index3 extent;       ///< Of the family's.
  IndexMap positions;  ///< From those.
};

/// How a launch's words become cells of an array, once the ranks have combined them.
struct Landing {
  Box3 box;               ///< They are in the order of these cells, which have at most two axes.
  std::size_t words = 0;  ///< For each cell.
  void (*finish)(const Word* words, std::byte* cell) = nullptr;  ///< Null if they are the cell.
  IndexMap map{};  ///< From the launch's positions to the cells that they count in.
};

/// A launch that waits for its pass.
struct Record {
  enum class Kind : std::uint8_t { kernel, copy, sample, scatter, save };

  struct Use {
    std::shared_ptr<Version> input;
    std::shared_ptr<Version> output;
    std::optional<Stencil> stencil{};
    int constants = plan::none;  ///< The table that holds its edges' constants.
    int argument = 0;
    bool mapped = false;  ///< Its kernel takes it with strides of its own.
    std::shared_ptr<const plan::Guest> guest{};

    [[nodiscard]] const Version& version() const { return input ? *input : *output; }
  };

  Kind kind = Kind::kernel;
  Call call;  ///< With a box, and with its arrays moved to `uses`.
  std::vector<Use> uses;
  std::shared_ptr<Family> family;  ///< In whose passes it runs.
  unsigned whole_axes = 0;  ///< A bit for each axis of the family that it is not streamed along.
  std::shared_ptr<const Anchoring> anchoring;
  std::shared_ptr<const Landing> landing;  ///< If it is set, the last use is not the kernel's.
  /// Of a sample or a scatter. The device has them as its second array, or else as its table.
  std::shared_ptr<const std::vector<Point>> points;
  Element number;                  ///< What a scatter adds.
  std::weak_ptr<Outcome> outcome;  ///< Expired if nobody can ask for it.
  Sink sink;
  bool checked = false;           ///< Its reads are compared with their reach.
  KnownFusion* fusion = nullptr;  ///< Set once it is seen to repeat.

  /// The uses that it has on the device.
  [[nodiscard]] std::span<const Use> operands() const {
    return std::span(uses).first(uses.size() - (landing ? 1 : 0));
  }

  /// `to` becomes `from`, if that is not null, with the cells that land.
  void land(const Landing& how, std::shared_ptr<Version> from, std::shared_ptr<Version> to) {
    landing = std::make_shared<Landing>(how);
    uses.push_back({std::move(from), std::move(to)});
  }

  /// The launch's positions among the family's `positions`.
  [[nodiscard]] Box3 own_positions(const Box3& positions) const {
    return anchoring ? plan::cells_in(anchoring->positions, positions) : positions;
  }

  /// True for a kernel that stores and reduces at once. It may run on cells of other ranks, and
  /// reduces those into a second set of accumulators, which is ignored.
  [[nodiscard]] bool has_spare_words() const {
    return call.words > 0 && !call.fills_edges &&
           std::ranges::any_of(operands(), [](const Use& use) { return use.output != nullptr; });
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
