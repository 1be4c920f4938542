// PNG and JPEG. Both libraries end a failure by a callback that must not return, and it throws.

// clang-format off: each needs the one before.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on
#include <png.h>

#include <array>
#include <cerrno>

#include "images/exif.hpp"
#include "images/formats.hpp"

namespace spillway::images {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Stream open_stream(const fs::path& path) {
  Stream stream(std::fopen(path.c_str(), "rbe"), &std::fclose);
  if (!stream) throw refusal(path, "cannot be opened: " + std::generic_category().message(errno));
  return stream;
}

class Png {
 public:
  explicit Png(fs::path path) : path_(std::move(path)), stream_(open_stream(path_)) {}
  ~Png() { png_destroy_read_struct(&png_, &info_, nullptr); }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;

  Image::Format header() {
    png_ =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, this, &fail, [](png_structp, const char*) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_init_io(png_, stream_.get());
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
    png_uint_32 exif_bytes = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &exif_bytes, &exif);
    return {.shape = {png_get_image_height(png_, info_), png_get_image_width(png_, info_)},
            .bits = png_get_bit_depth(png_, info_) == 16 ? 16 : 8,
            .orientation = exif_orientation({exif, exif_bytes})};
  }

  void unpack(const Image::Format& format, std::byte* to) {
    png_set_expand(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const Samples samples{png_get_channels(png_, info_), format.bits / 8, format.bits == 16};
    const std::size_t width = png_get_rowbytes(png_, info_);
    const std::size_t kept = passes > 1 ? format.shape[0] : 1;
    const auto rows = std::make_unique_for_overwrite<std::byte[]>(kept * width);
    for (int pass = 1; pass <= passes; ++pass) {
      for (std::int64_t y = 0; y < format.shape[0]; ++y) {
        std::byte* row = &rows[y % kept * width];
        png_read_row(png_, reinterpret_cast<png_bytep>(row), nullptr);
        if (pass < passes) continue;
        samples.to_grey(row, format.shape[1], to + y * format.shape[1] * samples.bytes);
      }
    }
  }

 private:
  [[noreturn]] static void fail(png_structp png, const char* message) {
    const auto* self = static_cast<const Png*>(png_get_error_ptr(png));
    throw refusal(self->path_, std::feof(self->stream_.get()) != 0
                                   ? "is truncated"
                                   : std::string("is a damaged PNG: ") + message);
  }

  fs::path path_;
  Stream stream_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

class Jpeg {
 public:
  explicit Jpeg(fs::path path) : path_(std::move(path)), stream_(open_stream(path_)) {}
  ~Jpeg() { jpeg_destroy_decompress(&jpeg_); }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;

  Image::Format header() {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = &fail;
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      // After any other warning it would make pixels up.
      const int code = jpeg->err->msg_code;
      if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
          code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL) {
        fail(jpeg);
      }
    };
    jpeg_.client_data = this;
    jpeg_create_decompress(&jpeg_);
    jpeg_stdio_src(&jpeg_, stream_.get());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    Image::Format format{{jpeg_.image_height, jpeg_.image_width}};
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::span<const std::uint8_t> data(marker->data, marker->data_length);
      if (data.size() < 6 || std::memcmp(data.data(), "Exif", 5) != 0) continue;
      format.orientation = exif_orientation(data.subspan(6));
      break;
    }
    return format;
  }

  void unpack(const Image::Format& format, std::byte* to) {
    const bool inks = jpeg_.num_components == 4;
    jpeg_.out_color_space = inks ? JCS_CMYK : JCS_GRAYSCALE;
    jpeg_start_decompress(&jpeg_);
    const Samples samples{jpeg_.output_components};
    std::vector<JSAMPLE> row(format.shape[1] * samples.channels);
    for (std::int64_t y = 0; y < format.shape[0]; ++y) {
      JSAMPROW start = row.data();
      jpeg_read_scanlines(&jpeg_, &start, 1);
      // Adobe's inks are stored inverted.
      for (std::size_t i = 0; inks && i < row.size(); ++i) row[i] = row[i] * row[i | 3U] / 255;
      samples.to_grey(reinterpret_cast<std::byte*>(start), format.shape[1],
                      to + y * format.shape[1]);
    }
  }

 private:
  [[noreturn]] static void fail(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    throw refusal(static_cast<const Jpeg*>(jpeg->client_data)->path_,
                  jpeg->err->msg_code == JWRN_JPEG_EOF
                      ? "is truncated"
                      : std::string("is a JPEG that cannot be read: ") + message.data());
  }

  fs::path path_;
  Stream stream_;
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct jpeg_{};
};

}  // namespace

Image::Format open_png(const fs::path& path) { return open_with<Png>(path); }
Image::Format open_jpeg(const fs::path& path) { return open_with<Jpeg>(path); }

}  // namespace spillway::images
