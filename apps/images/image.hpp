#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "spillway/shape.hpp"

namespace spillway::images {

/// A grey image from a PNG, JPEG, PGM, PPM or `.npy` file, told apart by content.
/// Any thread may read it. Failures are FileErrors that name the file.
class Image {
 public:
  /// Reads only the header.
  explicit Image(const std::filesystem::path& path);

  [[nodiscard]] const Shape<2>& shape() const { return format_.shape; }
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
  };

 private:
  Format format_;
  mutable std::mutex unpacking_;
  mutable std::unique_ptr<std::byte[]> pixels_;
  mutable std::exception_ptr failure_;
};

/// The files among `names`, and in place of a folder its images, sorted by the bytes of their
/// names. Throws if there are none, or if one of `outputs` is named too.
[[nodiscard]] std::vector<std::string> list_images(const std::vector<std::string>& names,
                                                   const std::vector<std::string>& outputs);

}  // namespace spillway::images
