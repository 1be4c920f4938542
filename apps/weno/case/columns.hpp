#pragma once

// The small tables of numbers that a case names: profiles, and the faces of a stretched axis.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "spillway/runtime.hpp"
#include "weno/case/values.hpp"

namespace spillway::weno {

inline constexpr std::size_t max_column_bytes = std::size_t{8} << 20U;

struct CaseFile {
  std::filesystem::path path;
  std::string dataset;
  std::string origin;  ///< Where the case names it, to start a message.
};

struct Columns {
  std::vector<Names> headings;  ///< Each line before the numbers that has a cell for each column.
  std::vector<std::vector<double>> values;  ///< By column. All are finite, and there are some.
};

/// Columns with commas, semicolons, tabs or blanks between them. Throws FileError.
[[nodiscard]] Columns parse_columns(std::string_view text);

/// Finds the files that a case names, and reads the small ones.
class CaseFiles {
 public:
  /// With a `runtime`, reading is collective. Without one, only text can be read.
  CaseFiles(std::filesystem::path folder, Runtime* runtime)
      : folder_(std::move(folder)), runtime_(runtime) {}

  /// A file's name starts at the case's folder, and on the command line at the current one.
  [[nodiscard]] CaseFile named(Node& name) const;
  /// Of `{file: ..., dataset: ...}`.
  [[nodiscard]] CaseFile named(const Section& source) const;

  /// Text, or else `.npy` or HDF5 with one or two axes. Throws FileError.
  [[nodiscard]] Columns read(const CaseFile& file);

  /// Runs `work`, which reads a file. If it throws on any rank, it does on all.
  void together(const std::function<void()>& work) const {
    runtime_ != nullptr ? runtime_->agree(work) : work();
  }

  void remember(const std::string& bytes) { contents_ += bytes; }

  /// The bytes of all the numbers read so far.
  [[nodiscard]] const std::string& contents() const { return contents_; }

 private:
  std::filesystem::path folder_;
  Runtime* runtime_;
  std::string contents_;
};

}  // namespace spillway::weno
