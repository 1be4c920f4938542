#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>

#include "spillway/shape.hpp"

namespace spillway::images {

class Jpeg;

/// The quantised coefficients of a JPEG's luminance, in blocks of 8 x 8. Any thread may read them.
/// Failures are FileErrors that name the file.
class Blocks {
 public:
  /// By vertical and then horizontal frequency.
  using Block = std::array<std::int16_t, 64>;
  using Table = std::array<std::uint16_t, 64>;

  /// Reads only the header.
  explicit Blocks(std::filesystem::path path);

  [[nodiscard]] const Shape<2>& pixels() const { return pixels_; }

  /// A block that has any pixel counts in full.
  [[nodiscard]] Shape<2> shape() const { return {(pixels_[0] + 7) / 8, (pixels_[1] + 7) / 8}; }

  /// Stores the blocks of `box` in C order. The first call unpacks the whole file.
  void read(const Box<2>& box, void* blocks) const;

  /// The steps of the quantisation, once `read` has returned.
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  std::filesystem::path path_;
  Shape<2> pixels_;
  mutable std::mutex mutex_;
  std::shared_ptr<Jpeg> jpeg_;
  mutable std::exception_ptr failure_;
  mutable Table table_{};
};

}  // namespace spillway::images
