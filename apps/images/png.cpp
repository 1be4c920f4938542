// libpng ends a failure by a callback that must not return, and it throws.

#include <png.h>

#include "images/exif.hpp"
#include "images/formats.hpp"

namespace spillway::images {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

Image::Format open_png(const fs::path& path) { return open_with<Png>(path); }

}  // namespace spillway::images
