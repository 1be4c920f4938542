#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "io/checksum.hpp"
#include "io/chunks.hpp"
#include "io/hyperslab.hpp"
#include "io/shared_output.hpp"

namespace spillway::detail {

/// Where the cells of a saved or fetched array go.
struct Sink {
  std::weak_ptr<SharedOutput> file;  ///< Expired if the program has given the file up.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::shared_ptr<SharedOutput> to_commit{};  ///< Set if the file is complete with this array.
  std::shared_ptr<Hyperslab> hyperslab{};     ///< Set if they go to the program and not to a file.
  std::shared_ptr<Checksum> checksum{};       ///< Set if they are to be summed up too.
  bool gathered = false;                      ///< They are written after the pass, in long pieces.
  std::shared_ptr<const Chunks> chunks{};     ///< Set if they go to the program's writer.

  /// With `chunks`, takes what `write` is given. The pass sets it.
  std::function<void(const Dense&, std::byte*)> collect{};

  /// Writes the cells of `part`, given in C order, to their places among those of an array of
  /// `extent`. Any thread may call it.
  void write(const Dense& part, const Index3& extent, std::byte* cells) const;
};

}  // namespace spillway::detail
