#pragma once

// Checkpoints: named arrays and a program's own state, in one file that all ranks write. Any number
// of ranks can read it, with any budgets and on either device.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spillway/array.hpp"
#include "spillway/element.hpp"
#include "spillway/error.hpp"
#include "spillway/folder_lock.hpp"

namespace spillway {

namespace detail {
struct CheckpointFile;
}

/// An array under a name. It refers to the array, and does not hold its contents.
struct NamedArray {
  template <class T, int N>
  NamedArray(std::string its_name, const Array<T, N>& array)
      : name(std::move(its_name)), element(element_of<T>), handle(&array.handle()) {}

  /// \cond
  NamedArray(std::string its_name, const Element& its_element, const detail::Handle& array)
      : name(std::move(its_name)), element(its_element), handle(&array) {}
  /// \endcond

  std::string name;
  Element element;
  const detail::Handle* handle;
};

/// A checkpoint whose checksums are right.
class Checkpoint {
 public:
  [[nodiscard]] std::int64_t step() const;
  [[nodiscard]] const std::string& state() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Throws FileError if there is no such array, or it has another type or number of axes.
  template <class T, int N>
  [[nodiscard]] Array<T, N> load(const std::string& name, const Layout& layout = {}) const {
    return Array<T, N>(load_cells(name, element_of<T>, N, layout));
  }

  /// \cond
  [[nodiscard]] const detail::CheckpointFile& header() const { return *file_; }
  [[nodiscard]] detail::Handle load_cells(const std::string& name, const Element& element, int axes,
                                          const Layout& layout) const;
  /// \endcond

 private:
  friend class Checkpoints;
  Checkpoint(Runtime& runtime, std::filesystem::path path,
             std::shared_ptr<const detail::CheckpointFile> file)
      : runtime_(&runtime), path_(std::move(path)), file_(std::move(file)) {}

  Runtime* runtime_;
  std::filesystem::path path_;
  std::shared_ptr<const detail::CheckpointFile> file_;
};

/// The checkpoints of one run, in a folder that all ranks see. The newest two are kept.
class Checkpoints {
 public:
  /// Makes the folder if need be. `description` says what the run computes, in lines of text that
  /// are the same on every rank. Throws FileError if another live run, with its rank 0 on the same
  /// host, keeps its checkpoints there. A `FolderLock` keeps out those on other hosts too.
  Checkpoints(Runtime& runtime, std::filesystem::path folder, std::string description);

  [[nodiscard]] bool empty() const;

  /// Removes them all.
  void clear();

  /// The newest checkpoint that is whole, with a warning for each newer one that is damaged. Empty
  /// if there are none. Throws FileError if all are damaged, or if its description differs.
  [[nodiscard]] std::optional<Checkpoint> resume();

  /// Runs what the arrays need, and returns the file's name once it is complete and synced. Only
  /// then are others removed: all but the one that was last written or resumed. `state` is any
  /// bytes, the same on every rank.
  std::filesystem::path write(std::int64_t step, const std::vector<NamedArray>& arrays,
                              const std::string& state = {});

 private:
  Runtime* runtime_;
  std::filesystem::path folder_;
  FolderLock lock_;  ///< On rank 0.
  std::string description_;
  std::optional<std::int64_t> last_good_;
};

}  // namespace spillway
