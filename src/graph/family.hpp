#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/pass.hpp"

namespace spillway::detail {

struct Version;

/// Arrays that share a partition, and so meet in a launch cell for cell. Its versions keep it
/// alive.
struct Family {
  plan::Partition partition;
  std::array<int, 3> wanted_ranks;
  std::vector<Index3> extents{};  ///< Of its members so far.
  plan::Frame customary{};        ///< What its arrays are stored in on the device.
  unsigned kept_whole = 0;        ///< A bit for each axis whose lines a launch has needed whole.

  std::vector<std::weak_ptr<Version>> stored{};  ///< Those that the ranks hold in shares.

  std::uint64_t last_pass = 0;
  /// The last pass to read a version that the pass before had left alone.
  std::optional<std::uint64_t> last_return{};
  /// For each cell, the most bytes that were in use after a recent pass, and which pass that was.
  std::size_t peak_bytes = 0;
  std::uint64_t peak_pass = 0;

  // For balancing.
  std::uint64_t passes = 0;
  double busy_seconds = 0;  ///< This rank's, since its speed was last worked out.
  double cell_bytes = 0;    ///< What a cell took in core when the boxes were last weighed.

  /// True if ranks share the lines along any axis that has a bit in `axes`.
  [[nodiscard]] bool cuts(unsigned axes) const;

  /// The ranks along each axis that a new partition must have, or 0.
  [[nodiscard]] std::array<int, 3> fixed_ranks() const;

  /// Notes that the ranks hold `version` in shares, which must follow the partition.
  void enrol(const std::shared_ptr<Version>& version);

  /// Notes that the pass `pass` is about to use `versions`.
  void use(std::span<const std::shared_ptr<Version>> versions, std::uint64_t pass);

  /// For each cell, the most bytes that its arrays in use have lately taken at once, as of the
  /// start of the pass `pass`. That is 0 unless its passes take turns with their arrays, since
  /// otherwise what they leave alone are results.
  [[nodiscard]] double working_bytes(std::uint64_t pass);

  /// By how many cells `extent` differs from that of the most similar member, on the worst axis.
  [[nodiscard]] std::int64_t distance(const Index3& extent) const;
};

/// The families that are alive.
class Families {
 public:
  void add(const std::shared_ptr<Family>& family) { families_.push_back(family); }

  /// The one that is most like an array of `extent`, or null if none is alike enough.
  [[nodiscard]] std::shared_ptr<Family> find(int axes, const Index3& extent,
                                             const std::array<int, 3>& wanted_ranks);

 private:
  std::vector<std::weak_ptr<Family>> families_;
};

}  // namespace spillway::detail
