#pragma once

// A model counts things in an image on the device, and makes features of the counts on the host.
// Counts are integers, so the parts that an image is cut into change no bit.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "images/blocks.hpp"
#include "images/image.hpp"
#include "spillway/size.hpp"
#include "spillway/worker.hpp"

namespace spillway::srm {

/// A file in the forms that the models have opened, which they share.
struct Input {
  std::string file;
  std::unique_ptr<images::Image> image{};
  std::unique_ptr<images::Blocks> blocks{};
};

/// The work of one batch. A cell is a pixel, or a block of coefficients.
struct Part {
  Shape<2> whole;
  Box<2> starts;  ///< It counts what has its first cell here.
  Box<2> cells;   ///< All that this reaches, in C order.
  int first_scan;
  int scans;
};

/// The counts of all scans of an image: a single batch's, or the sums of several.
struct Counts {
  const std::uint32_t* single;
  const std::uint64_t* sums;

  double operator[](int i) const {
    return sums != nullptr ? static_cast<double>(sums[i]) : single[i];
  }
};

struct Submodel {
  std::string name;
  int offset = 0;
  int length = 0;
};

class Model {
 public:
  /// How an image may be cut.
  struct Cuts {
    int cell_bytes;
    int before;  ///< The cells that a count reaches around its first.
    int after;
    int side;                    ///< Of the squares of cells that suit the kernel.
    std::size_t least_bytes;     ///< Of a batch's buffer.
    std::size_t kept_bytes = 0;  ///< The part of a buffer that is not for cells.
  };

  explicit Model(const Cuts& cuts) : cuts_(cuts) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  [[nodiscard]] const Cuts& cuts() const { return cuts_; }
  [[nodiscard]] std::span<const Submodel> submodels() const { return submodels_; }
  [[nodiscard]] int length() const {
    return submodels_.empty() ? 0 : submodels_.back().offset + submodels_.back().length;
  }

  /// A scan is a run of counts that one batch takes whole. This has where each starts, and the end.
  [[nodiscard]] std::span<const int> scan_starts() const { return scan_starts_; }
  [[nodiscard]] int counts() const { return scan_starts_.back(); }

  /// Reads the header, and gives the shape in cells. It and `fill` throw FileError for a bad file.
  virtual Shape<2> open(Input& input) const = 0;

  /// Stores all that `count` reads, and returns its bytes.
  virtual std::size_t fill(Input& input, const Part& part, std::byte* to) const = 0;

  /// Adds to the counts of the part's scans, which are at the start of a batch's output.
  virtual void count(const Worker& worker, const Input& input, const Part& part,
                     const std::byte* from, std::uint32_t* counts) const = 0;

  /// Appends the features.
  virtual void finish(const Input& input, const Counts& counts,
                      std::vector<float>& features) const = 0;

  /// What the user should know of an image that has been read, as the end of a sentence about it.
  [[nodiscard]] virtual std::string remark(const Input& /*input*/) const { return {}; }

 protected:
  void add_scan(int counts) { scan_starts_.push_back(scan_starts_.back() + counts); }

  /// They join the last submodel if it has this name.
  void add_features(const std::string& name, int count) {
    if (submodels_.empty() || submodels_.back().name != name)
      submodels_.push_back({name, length(), 0});
    submodels_.back().length += count;
  }

 private:
  Cuts cuts_;
  std::vector<int> scan_starts_{0};
  std::vector<Submodel> submodels_;
};

/// What DCTR's and GFR's steps are made from, in place of a file's own table.
struct Steps {
  std::optional<int> quality;
  std::optional<double> first_of_gfr;
};

[[nodiscard]] std::unique_ptr<Model> spatial_model(bool only_q1);
[[nodiscard]] std::unique_ptr<Model> jrm_model(bool calibrated);
[[nodiscard]] std::unique_ptr<Model> dctr_model(const Steps& steps);
[[nodiscard]] std::unique_ptr<Model> gfr_model(const Steps& steps);

/// Zeros counts on the device.
void clear(const Worker& worker, std::uint32_t* counts, int count);

}  // namespace spillway::srm
