#pragma once

#include <vector>

#include "memory/home.hpp"

namespace spillway::detail {

/// Cuts `cells` for the threads, into parts that are still in the cache when they are written out.
[[nodiscard]] std::vector<Dense> host_parts(const Dense& cells, std::size_t most_bytes);

/// Copies boxes between homes, each by the shortest way and all at once.
/// While it copies, nobody else may hold staging pages.
class Copier {
 public:
  /// The lanes must be idle. They and the homes must live until `finish` has returned.
  Copier(Lane& up, Lane& down) : up_(&up), down_(&down) {}

  /// `cells` names the box and the size of a cell. Takes the pages that `to` needs for it.
  void add(const Home& from, const Home& to, const Dense& cells);

  /// Waits until all is copied.
  void finish();

 private:
  struct HostCopy {
    const Home* from;
    const Home* to;
    Dense part;
  };

  Lane* up_;
  Lane* down_;
  std::vector<HostCopy> on_host_;
};

// Between the cells of `part` in any home and a pinned page that holds them in C order. These wait.
void read_page(Tiers& tiers, const Home& from, const Dense& part, std::byte* page);
void write_page(Tiers& tiers, const Home& to, const Dense& part, std::byte* page);

}  // namespace spillway::detail
