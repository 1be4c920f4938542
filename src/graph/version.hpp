#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "graph/family.hpp"
#include "memory/home.hpp"

namespace spillway::detail {

/// The contents of an array between two writes. It lives while a handle or a record refers to it.
struct Version {
  std::shared_ptr<Family> family;
  Index3 extent;
  std::size_t cell_bytes = 0;
  bool may_spill = true;

  // The same on all ranks, because plans depend on them.
  plan::Origin origin = plan::Origin::stored;
  bool held = false;
  bool pending = false;  ///< The launch that writes it has not run.
  int pending_saves = 0;

  Home home{};  ///< Of this rank's share. Nowhere if that is empty, blank or not yet computed.

  std::uint64_t last_pass = 0;
  std::uint64_t passes = 0;  ///< That have used it, with the one that is running.
  std::string label{};       ///< Where it comes from, for errors: `written by "heat"`.

  /// The backlog's notes, which spare it a hash table: the last of its walks that met the version,
  /// and the number that a snapshot has given it.
  std::uint64_t walk = 0;
  int number = 0;

  /// A version with the same cells in a layout that keeps some lines whole.
  std::weak_ptr<Version> twin{};

  /// What this rank has in place of its share, while another family's pass writes the version.
  std::optional<Box3> computed{};

  [[nodiscard]] int axes() const { return family->partition.axes(); }

  /// The cells that `rank` owns.
  [[nodiscard]] Dense share(int rank) const {
    return {computed ? *computed : family->partition.share(rank, extent), cell_bytes};
  }

  /// Another version of an array like this one, with no cells yet.
  [[nodiscard]] std::shared_ptr<Version> successor() const {
    return std::make_shared<Version>(Version{family, extent, cell_bytes, may_spill});
  }
};

}  // namespace spillway::detail
