#pragma once

// For tests that run on every rank of the world. They use EXPECT and never ASSERT, because a rank
// that returned early would leave the others waiting.

#include <cstring>
#include <filesystem>
#include <vector>

#include "spillway/save.hpp"
#include "support/folder.hpp"

namespace spillway::test {

/// A folder that all ranks see. It is emptied after each test.
const std::filesystem::path& shared_folder();

/// Whether runtimes get a GPU, which SPILLWAY_DEVICE decides.
bool on_gpu();

/// Few threads, since ranks outnumber cores.
inline Options quiet() {
  Options options;
  options.threads = 2;
  if (std::getenv("SPILLWAY_LOG") == nullptr) options.log = LogLevel::quiet;
  return options;
}

inline Options streaming(std::int64_t tile_planes) {
  Options options = quiet();
  options.tile_planes = tile_planes;
  return options;
}

template <class T>
std::vector<T> cells_in(const std::filesystem::path& raw_file) {
  const std::string bytes = read_file(raw_file);
  std::vector<T> cells(bytes.size() / sizeof(T));
  if (!cells.empty()) std::memcpy(cells.data(), bytes.data(), bytes.size());
  return cells;
}

/// All the cells, on every rank.
template <class T, int N>
std::vector<T> cells_of(const Array<T, N>& array) {
  const std::filesystem::path path = shared_folder() / "cells.raw";
  save(array, path, {.replace = true});
  return cells_in<T>(path);
}

}  // namespace spillway::test
