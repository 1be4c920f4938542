#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "images/image.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"

namespace spillway::images {

[[nodiscard]] Image::Format open_png(const std::filesystem::path& path);
[[nodiscard]] Image::Format open_jpeg(const std::filesystem::path& path);
[[nodiscard]] Image::Format open_tiff(const std::filesystem::path& path);
[[nodiscard]] Image::Format open_netpbm(const std::filesystem::path& path, const InputFile& file);
[[nodiscard]] Image::Format open_npy(const std::filesystem::path& path, const InputFile& file);

/// False in a build without libtiff.
extern const bool reads_tiff;

inline FileError refusal(const std::filesystem::path& path, const std::string& what) {
  return FileError{'"' + path.string() + "\" " + what};
}

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

inline Stream open_stream(const std::filesystem::path& path) {
  Stream stream(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!stream) throw refusal(path, "cannot be opened: " + std::generic_category().message(errno));
  return stream;
}

/// For a file that a library unpacks whole. A `Decoder` has `header()` and `unpack(format, to)`.
template <class Decoder>
Image::Format open_with(const std::filesystem::path& path) {
  Image::Format format = Decoder(path).header();
  format.read = [path, bits = format.bits](const Box<2>& all, std::byte* to) {
    Decoder decoder(path);
    const Image::Format now = decoder.header();
    if (now.shape != all.hi || now.bits != bits)
      throw refusal(path, "has changed while it was read");
    decoder.unpack(now, to);
  };
  return format;
}

/// Refuses an empty image, and one past the limit for files that are read in parts, or not.
void check_shape(const std::filesystem::path& path, const Shape<2>& shape, bool in_parts);

/// How a file has a pixel: grey or red, green and blue, and then perhaps alpha.
struct Samples {
  int channels = 1;
  int bytes = 1;  ///< Of each channel.
  bool swapped = false;

  /// The luma of ITU-R BT.601, rounded as OpenCV does it. Alpha is ignored.
  void to_grey(const std::byte* from, std::int64_t count, std::byte* to) const {
    if (channels == 1 && !swapped) return void(std::memcpy(to, from, count * bytes));
    bytes == 1 ? convert<std::uint8_t>(from, count, to) : convert<std::uint16_t>(from, count, to);
  }

 private:
  template <class T>
  void convert(const std::byte* from, std::int64_t count, std::byte* to) const {
    const auto sample = [&](std::int64_t i) -> std::uint32_t {
      T value = 0;
      std::memcpy(&value, from + i * sizeof(T), sizeof(T));
      return swapped && sizeof(T) == 2 ? __builtin_bswap16(value) : value;
    };
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t at = i * channels;
      const auto grey = static_cast<T>(channels < 3 ? sample(at)
                                                    : (9798 * sample(at) + 19235 * sample(at + 1) +
                                                       3735 * sample(at + 2) + 16384) >>
                                                          15U);
      std::memcpy(to + i * sizeof(T), &grey, sizeof(T));
    }
  }
};

}  // namespace spillway::images
