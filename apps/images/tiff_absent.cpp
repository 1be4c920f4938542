#include "images/formats.hpp"

namespace spillway::images {

const bool reads_tiff = false;

Image::Format open_tiff(const std::filesystem::path& path) {
  throw refusal(path, "is a TIFF, and this build of Spillway was made without libtiff");
}

}  // namespace spillway::images
