#pragma once

#include <vector>

#include "api/anchor.hpp"

namespace spillway::detail {

/// Gives the arrays that a checked `call` writes their new versions, and returns what is to be
/// recorded. That is the launch, after copies of arrays that it updates while their old cells are
/// still wanted.
[[nodiscard]] std::vector<Record> make_records(Call call, const Box3& box, const Anchor& anchor);

/// Returns the outcome of the last.
Promise append(const std::shared_ptr<Engine>& engine, std::vector<Record> records);

/// A version to take the place of `old`, which a launch is still to write.
[[nodiscard]] std::shared_ptr<Version> pending_successor(const Version& old);

/// An array whose cells any rank gets from `reader`, as from a file.
[[nodiscard]] Handle read_from(const std::shared_ptr<Engine>& engine, int axes,
                               const Index3& extent, std::size_t cell_bytes,
                               std::function<void(const Box3&, std::byte*)> reader);

}  // namespace spillway::detail
