#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>

#include "images/formats.hpp"

namespace spillway::images {
namespace {

/// libtiff has one handler of errors for the whole process.
std::array<char, 256>& last_tiff_error() {
  thread_local std::array<char, 256> text{};
  return text;
}

/// Whether libjpeg has complained, after which it makes pixels up.
bool& is_jpeg_damaged() {
  thread_local bool damaged = false;
  return damaged;
}

void note_tiff_error(const char* /*module*/, const char* format, std::va_list values) {
  std::vsnprintf(last_tiff_error().data(), last_tiff_error().size(), format, values);
}

class Tiff {
 public:
  explicit Tiff(std::filesystem::path path) : path_(std::move(path)) {
    static std::once_flag handlers;
    std::call_once(handlers, [] {
      TIFFSetErrorHandler(&note_tiff_error);
      TIFFSetWarningHandler([](const char* module, const char* format, std::va_list values) {
        if (module == nullptr || std::string_view(module) != "JPEGLib") return;
        note_tiff_error(module, format, values);
        is_jpeg_damaged() = true;
      });
    });
    is_jpeg_damaged() = false;
    tiff_.reset(TIFFOpen(path_.c_str(), "rm"));  // Not mapped, since the file may shrink.
    require(tiff_ != nullptr);
  }

  Image::Format header() {
    // A thumbnail or a level of a pyramid is no page.
    while (TIFFReadDirectory(tiff_.get()) != 0) {
      if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) ==
          0)
        throw refusal(path_, "is a TIFF with several pages. Split it first, with tiffsplit.");
    }
    require(TIFFSetDirectory(tiff_.get(), 0) != 0);
    if (has_more_planes()) throw refusal(path_, "is a TIFF with several planes or bands");
    const int bits = field(TIFFTAG_BITSPERSAMPLE);
    if (field(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT || (bits > 8 && !has_plain_samples())) {
      throw refusal(path_,
                    "is a TIFF whose samples are not unsigned integers of up to 8 bits, or "
                    "grey or RGB ones of 16");
    }
    const int orientation = field(TIFFTAG_ORIENTATION);
    return {.shape = {field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                      field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)},
            .bits = std::max(bits, 8),
            .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1};
  }

  void unpack(const Image::Format& format, std::byte* to) {
    if (has_plain_samples()) return unpack_blocks(format, to);
    // Palettes, inks, YCbCr and fewer bits. Asking for the file's own orientation turns nothing.
    const std::int64_t pixels = format.shape[0] * format.shape[1];
    const auto colours = std::make_unique_for_overwrite<std::uint32_t[]>(pixels);
    require(TIFFReadRGBAImageOriented(tiff_.get(), format.shape[1], format.shape[0], colours.get(),
                                      format.orientation, 1) != 0);
    Samples{4}.to_grey(reinterpret_cast<const std::byte*>(colours.get()), pixels, to);
  }

 private:
  void require(bool success) const {
    if (success && !is_jpeg_damaged()) return;
    throw refusal(path_, std::string("is a TIFF that cannot be read: ") + last_tiff_error().data());
  }

  template <class T = std::uint16_t>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  [[nodiscard]] int colours() const {
    return field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB ? 3 : 1;
  }

  [[nodiscard]] bool has_plain_samples() const {
    const int bits = field(TIFFTAG_BITSPERSAMPLE);
    return (bits == 8 || bits == 16) && field(TIFFTAG_PHOTOMETRIC) <= PHOTOMETRIC_RGB &&
           field(TIFFTAG_SAMPLESPERPIXEL) >= colours();
  }

  /// A volume, a stack that ImageJ keeps behind one page, or grey with bands other than alpha.
  [[nodiscard]] bool has_more_planes() const {
    const char* description = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    const std::string_view text = description != nullptr ? description : "";
    const bool stack = text.starts_with("ImageJ=") && text.find("\nimages=") != text.npos &&
                       text.find("\nimages=1\n") == text.npos;
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const int alphas = extras > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED ? 1 : 0;
    return stack || field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1 ||
           (field(TIFFTAG_PHOTOMETRIC) < PHOTOMETRIC_RGB &&
            field(TIFFTAG_SAMPLESPERPIXEL) > 1 + alphas);
  }

  /// Goes by strips or tiles, whose colours stand together or in a plane each.
  void unpack_blocks(const Image::Format& format, std::byte* to) const {
    TIFF* tiff = tiff_.get();
    const auto [rows, columns] = std::pair(format.shape[0], format.shape[1]);
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const std::int64_t height =
        field<std::uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const std::int64_t width = tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : columns;
    const tmsize_t block_bytes = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    require(block_bytes > 0 && height > 0 && width > 0);
    const Samples samples{colours(), format.bits / 8};
    const bool planar = field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const int planes = planar ? samples.channels : 1;
    const std::int64_t pixel_step = (planar ? 1 : field(TIFFTAG_SAMPLESPERPIXEL)) * samples.bytes;
    const std::int64_t colour_step = planar ? block_bytes : samples.bytes;
    const auto block = std::make_unique_for_overwrite<std::byte[]>(planes * block_bytes);
    std::vector<std::byte> row(std::min(width, columns) * samples.channels * samples.bytes);
    for (std::int64_t top = 0; top < rows; top += height) {
      for (std::int64_t left = 0; left < columns; left += width) {
        for (int plane = 0; plane < planes; ++plane) {
          std::byte* into = &block[plane * block_bytes];
          require((tiled ? TIFFReadTile(tiff, into, left, top, 0, plane)
                         : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), into,
                                                block_bytes)) >= 0);
        }
        const std::int64_t count = std::min(width, columns - left);
        for (std::int64_t y = 0; y < std::min(height, rows - top); ++y) {
          std::byte* sample = row.data();
          for (std::int64_t x = 0; x < count; ++x) {
            const std::byte* pixel = &block[(y * width + x) * pixel_step];
            for (int k = 0; k < samples.channels; ++k)
              sample = std::copy_n(pixel + k * colour_step, samples.bytes, sample);
          }
          samples.to_grey(row.data(), count, to + ((top + y) * columns + left) * samples.bytes);
        }
      }
    }
    if (field(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MINISWHITE) return;
    for (std::byte& byte : std::span(to, rows * columns * samples.bytes)) byte = ~byte;
  }

  std::filesystem::path path_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, &TIFFClose};
};

}  // namespace

const bool reads_tiff = true;

Image::Format open_tiff(const std::filesystem::path& path) { return open_with<Tiff>(path); }

}  // namespace spillway::images
