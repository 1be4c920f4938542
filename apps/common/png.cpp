#include "common/png.hpp"

#include <png.h>

#include <string>

#include "spillway/error.hpp"

namespace spillway::apps {

std::vector<std::byte> encode_png(std::span<const Colour> colours, std::int64_t width) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(std::ssize(colours) / width);
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> file(size);
  if (png_image_write_to_memory(&image, file.data(), &size, 0, colours.data(), 0, nullptr) == 0) {
    throw Error(std::string("cannot encode a picture: ") + image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace spillway::apps
