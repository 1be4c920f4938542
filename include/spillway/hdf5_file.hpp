#pragma once

// HDF5 files of several datasets, with attributes.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spillway/save.hpp"

namespace spillway {

/// What an HDF5 file is to hold. Names are paths, whose groups are made as needed.
struct Hdf5Contents {
  struct Dataset {
    std::string name;
    Element element;
    std::vector<std::int64_t> shape;  ///< Of up to 32 axes.
  };

  /// Text is stored with a fixed length. An attribute takes at most 63 KiB.
  struct Attribute {
    std::string object;  ///< A dataset, or else a group.
    std::string name;
    std::variant<std::string, std::vector<std::int64_t>, std::vector<double>> value;
  };

  std::vector<Dataset> datasets{};
  std::vector<Attribute> attributes{};
};

/// A new HDF5 file. As with `OutputFile`, nothing appears unless `commit` is called. The same
/// contents give the same bytes.
class Hdf5File {
 public:
  /// Of `options`, uses `replace` and `mode`.
  Hdf5File(Runtime& runtime, const std::filesystem::path& path, const Hdf5Contents& contents,
           const SaveOptions& options = {});

  /// Records the writing of a dataset from an array with as many numbers, in the same order. A cell
  /// that is a `std::array` of numbers gives all of them. With an `index`, it writes only that part
  /// of the dataset, as `StackFile::write` does.
  template <class T, int N>
  void write(const std::string& dataset, const Array<T, N>& array,
             const std::vector<std::int64_t>& index = {}) {
    fill(dataset, index, detail::part_cells(array),
         [&](std::uint64_t offset) { file_.write(offset, array); });
  }

  /// Writes a small dataset from numbers that are the same on every rank.
  template <class T>
  void write(const std::string& dataset, const std::vector<T>& numbers) {
    fill(dataset, {}, {element_of<T>, {element_of<T>}, {std::ssize(numbers)}},
         [&](std::uint64_t offset) { file_.write(offset, std::as_bytes(std::span(numbers))); });
  }

  /// Runs the recorded writes and gives the file its name. Every cell must have been written.
  void commit();

 private:
  using Places = std::map<std::string, std::shared_ptr<detail::DatasetParts>>;

  static OutputFile create(Runtime& runtime, const std::filesystem::path& path,
                           const Hdf5Contents& contents, const SaveOptions& options,
                           Places& places);
  void fill(const std::string& dataset, const std::vector<std::int64_t>& index,
            const detail::PartCells& cells, const std::function<void(std::uint64_t)>& write);

  Places places_;
  OutputFile file_;
};

/// The numbers of an attribute of a group or a dataset. Empty if there is no such attribute.
[[nodiscard]] std::optional<std::vector<double>> load_attribute(Runtime& runtime,
                                                                const std::filesystem::path& path,
                                                                const std::string& object,
                                                                const std::string& name);

}  // namespace spillway
