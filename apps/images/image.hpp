#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "spillway/shape.hpp"

namespace spillway::images {

/// A grey image from a PNG, JPEG, TIFF, PGM, PPM or `.npy` file, told apart by content.
/// Any thread may read it. Failures are FileErrors that name the file.
class Image {
 public:
  /// A camera stores its pixels as they lie on the sensor, and notes in EXIF which way is up.
  enum class View : std::uint8_t { as_stored, upright };

  /// Reads only the header.
  explicit Image(const std::filesystem::path& path, View view = View::as_stored);

  [[nodiscard]] const Shape<2>& shape() const { return shape_; }
  [[nodiscard]] int bits() const { return format_.bits; }

  /// Unpacks the whole image, unless its file can be read in parts. `read` does so when it must.
  void unpack() const;

  /// Stores the pixels of `box` in C order: `uint8_t`, or with 16 bits `uint16_t`.
  void read(const Box<2>& box, void* pixels) const;

  struct Format {
    Shape<2> shape;
    int bits = 8;
    std::function<void(const Box<2>&, std::byte*)> read{};
    bool in_parts = false;  ///< If not, `read` takes only the whole image.
    int orientation = 1;    ///< EXIF's number. It is 1 if the file is read in parts.
  };

 private:
  std::filesystem::path path_;
  Format format_;
  Shape<2> shape_;
  // Where the view's pixels are among the stored ones.
  std::int64_t first_ = 0;
  Index<2> strides_;
  mutable std::mutex unpacking_;
  mutable std::unique_ptr<std::byte[]> pixels_;
  mutable std::exception_ptr failure_;
};

}  // namespace spillway::images
