#pragma once

// What the programs for many images share.

#include <functional>
#include <string>
#include <vector>

#include "images/image.hpp"
#include "spillway/error.hpp"
#include "spillway/runtime.hpp"

namespace spillway::images {

/// Collective: the list of `list_images`, which must be the same on every rank.
inline std::vector<std::string> list_together(Runtime& runtime,
                                              const std::vector<std::string>& names,
                                              const std::vector<std::string>& outputs) {
  std::vector<std::string> files;
  runtime.agree([&] { files = list_images(names, outputs); });
  std::size_t digest = 0;
  for (const std::string& file : files) digest = 31 * digest + std::hash<std::string>()(file);
  if (runtime.any(runtime.gather(std::to_string(digest))[0] != std::to_string(digest))) {
    throw FileError("the ranks do not see the same images");
  }
  return files;
}

/// Ends a run in which `failed` of `all` images could not be read, each of which has been named.
inline void end_with_failures(std::size_t failed, std::size_t all, const std::string& output) {
  if (failed == 0) return;
  if (failed == all) throw FileError("no image could be read, so nothing is written");
  throw FileError(std::to_string(failed) + " of " + std::to_string(all) +
                  " images could not be read. The others are in \"" + output + "\".");
}

}  // namespace spillway::images
