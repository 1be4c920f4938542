#include "io/hdf5_virtual.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <set>
#include <sstream>
#include <vector>

#include "base/text.hpp"
#include "io/file.hpp"

namespace spillway::detail::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr int most_virtual_levels = 16;

/// Where HDF5 looks for the source `name` of a dataset in the file `parent`, in its order.
std::vector<fs::path> places_of(fs::path name, const fs::path& parent) {
  if (name == ".") return {parent};
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(std::exchange(name, name.filename()));
  const fs::path origin = fs::absolute(parent).parent_path();
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable != nullptr ? variable : "");
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (prefix.starts_with("${ORIGIN}")) prefix.replace(0, 9, origin.string() + '/');
    places.push_back(prefix / name);
  }
  std::error_code ignored;
  places.insert(places.end(),
                {origin / name, name, fs::canonical(parent, ignored).parent_path() / name});
  return places;
}

/// A source's name as it is meant, or empty if it stands for as many numbered sources as there are.
std::string without_escapes(const std::string& name) {
  std::string plain;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.compare(at, 2, "%b") == 0) return {};
    if (name[at] == '%') ++at;
    plain += name[at];
  }
  return plain;
}

// NOLINTNEXTLINE(misc-no-recursion): most_virtual_levels bounds it.
std::int64_t check_sources(const Calls& calls, const Id& dataset, const std::string& label,
                           int level) {
  const Id creation = calls.own(H5Dget_create_plist(dataset.get()));
  std::int64_t smallest = INT64_MAX;
  if (H5Pget_layout(creation.get()) == H5D_CHUNKED) {
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    const int axes = calls.check(H5Pget_chunk(creation.get(), chunk.size(), chunk.data()));
    smallest =
        std::accumulate(chunk.begin(), chunk.begin() + axes, std::int64_t{1}, std::multiplies());
  }
  if (H5Pget_layout(creation.get()) != H5D_VIRTUAL) return smallest;
  if (level == most_virtual_levels) {
    throw FileError(
        fmt::format("{} has virtual datasets nested past the limit of {}", label, level));
  }
  std::size_t count = 0;
  calls.check(H5Pget_virtual_count(creation.get(), &count));
  std::set<std::pair<std::string, std::string>> sources;
  for (std::size_t i = 0; i < count; ++i) {
    const auto name_by = [&](auto get) {
      return without_escapes(text_from(
          [&](char* text, std::size_t room) { return get(creation.get(), i, text, room); }));
    };
    sources.emplace(name_by(H5Pget_virtual_filename), name_by(H5Pget_virtual_dsetname));
  }
  for (const auto& [file_name, name] : sources) {
    if (file_name.empty() || name.empty()) continue;
    Id file;
    for (const fs::path& place : places_of(file_name, file_of(dataset))) {
      file = Id(H5Fopen(place.c_str(), H5F_ACC_RDONLY, calls.file_access().get()));
      if (file.get() >= 0) break;
    }
    const Id source(H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT));
    if (source.get() < 0) {
      throw FileError(fmt::format(
          "{} is a virtual dataset, and its source {}{}", label, in_quotes(file_name),
          file.get() < 0 ? " is missing or cannot be read" : " has no dataset \"" + name + '"'));
    }
    smallest = std::min(smallest, check_sources(calls, source, label, level + 1));
  }
  return smallest;
}

}  // namespace

std::int64_t require_sources(const Calls& calls, const Id& dataset, const std::string& label) {
  return check_sources(calls, dataset, label, 0);
}

}  // namespace spillway::detail::hdf5
