#pragma once

// The recorded launches, with all that planning needs and nothing else. It is the same on all
// ranks.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/index_map.hpp"
#include "plan/partition.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail::plan {

/// Where the cells of a version come from if no launch of the chain writes it.
enum class Origin : std::uint8_t {
  stored,    ///< Each rank has its share.
  blank,     ///< Zeros.
  file,      ///< Any rank can read any cell.
  new_file,  ///< A file that no pass has read yet.
};

struct ChainVersion {
  Index3 extent;
  std::size_t cell_bytes = 0;
  Origin origin = Origin::stored;
  bool held = false;                     ///< The program can still read it.
  const Partition* partition = nullptr;  ///< Of its family. Only guests need it.
};

/// How a launch meets an array that does not have one cell at each position of the launch's family.
struct Guest {
  IndexMap map;          ///< From those positions.
  bool between = false;  ///< The launch also runs on positions between those of its cells.
  Box3 part{{-endless, -endless, -endless}, {endless, endless, endless}};  ///< It reads no more.
};

/// A read has only `input`, a write only `output`. An update has both, and works in place.
struct Operand {
  int input = none;
  int output = none;
  std::optional<Stencil> stencil{};
  const Guest* guest = nullptr;
};

/// A kernel whose repetitions can be fused.
struct Fusable {
  StepForm form;
  FusedSizes sizes;       ///< On the rank that can take the fewest steps.
  bool forced = false;    ///< It is to be fused also where that does not pay.
  double operations = 0;  ///< That one cell of one step is worth, once the kernel has been timed.
};

struct Launch {
  std::string_view name;
  const Partition* partition = nullptr;  ///< Launches of one family point to the same one.
  Box3 box;                              ///< In the positions of that family.
  std::vector<Operand> operands;
  WorkspaceSize workspace{};
  std::size_t small_bytes = 0;  ///< Of tables and accumulators.
  bool fills_edges = false;
  bool aligns_rows = false;
  bool saves = false;     ///< Its one operand goes to a file or the program; nothing is computed.
  bool sparse = false;    ///< It touches only a few cells of its box.
  double operations = 0;  ///< For each cell, if the program has said.
  /// Launches of one kernel point to the same one. It may change between passes.
  const Fusable* fusable = nullptr;
  unsigned whole_axes = 0;   ///< A bit for each axis that it cannot be streamed along.
  bool saves_later = false;  ///< What it `saves` must stay until the pass has ended.
  int steps = 1;             ///< More, if it stands for several launches of a chain.
  Index3 extent{};           ///< Of the family's positions, if it has guests.
  /// The array that its results are stored in once its pass has ended.
  int landing_input = none;
  int landing_output = none;

  [[nodiscard]] bool needs_whole(int axis) const { return ((whole_axes >> axis) & 1U) != 0; }
};

struct Chain {
  std::vector<ChainVersion> versions;
  std::vector<Launch> launches;
  /// Keeps alive what the launches point to.
  std::vector<std::shared_ptr<const Partition>> partitions{};
  /// For each cell, the bytes that the family of the next pass has lately held at once, and so is
  /// likely to again. It changes between passes.
  double working_bytes = 0;
};

/// The same chain, with `to` in place of the partition of launch `j`, wherever that is used.
[[nodiscard]] Chain repartitioned(Chain chain, int j, const Partition& to);

/// A digest of the launches from `first` on, for ranks to compare.
[[nodiscard]] std::uint64_t fingerprint(const Chain& chain, int first, int count);

/// The same in words, one line for each launch.
[[nodiscard]] std::string describe_launches(const Chain& chain, int first);

}  // namespace spillway::detail::plan
