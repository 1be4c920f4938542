// libjpeg ends a failure by a callback that must not return, and it throws.

// clang-format off: each needs the one before.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>

#include "images/blocks.hpp"
#include "images/exif.hpp"
#include "images/formats.hpp"

namespace spillway::images {

namespace fs = std::filesystem;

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

  /// The pixels of the luminance, after `header`.
  [[nodiscard]] Shape<2> luminance() const {
    if (jpeg_.jpeg_color_space != JCS_GRAYSCALE && jpeg_.jpeg_color_space != JCS_YCbCr)
      throw refusal(path_, "is a JPEG in RGB or CMYK, which stores no luminance");
    if (jpeg_.data_precision != 8) throw refusal(path_, "is a JPEG of more than 8 bits");
    check_shape(path_, {jpeg_.image_height, jpeg_.image_width}, false);
    return {jpeg_.comp_info[0].downsampled_height, jpeg_.comp_info[0].downsampled_width};
  }

  Blocks::Table unpack_blocks() {
    // A scan of a few bytes costs a sweep over the whole image.
    monitor_.progress_monitor = [](j_common_ptr jpeg) {
      const auto* self = static_cast<const Jpeg*>(jpeg->client_data);
      if (self->jpeg_.input_scan_number > 256)
        throw refusal(self->path_, "has more scans than the limit of 256");
    };
    jpeg_.progress = &monitor_;
    blocks_ = jpeg_read_coefficients(&jpeg_)[0];
    const JQUANT_TBL* const steps = jpeg_.comp_info[0].quant_table;
    if (steps == nullptr) throw refusal(path_, "has no scan of its luminance");
    Blocks::Table table{};
    std::ranges::copy(steps->quantval, table.begin());
    if (std::ranges::min(table) == 0) throw refusal(path_, "has a quantisation step of 0");
    return table;
  }

  [[nodiscard]] const JBLOCK* blocks_of_row(std::int64_t row) {
    return jpeg_.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&jpeg_), blocks_,
                                         static_cast<JDIMENSION>(row), 1, FALSE)[0];
  }

 private:
  [[noreturn]] static void fail(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    const fs::path& path = static_cast<const Jpeg*>(jpeg->client_data)->path_;
    const int code = jpeg->err->msg_code;
    if (code == JERR_INPUT_EMPTY) throw refusal(path, "is empty");
    if (code == JERR_NO_SOI) throw refusal(path, "is no JPEG, so it has no coefficients");
    if (code == JWRN_JPEG_EOF) throw refusal(path, "is truncated");
    throw refusal(path, std::string("is a JPEG that cannot be read: ") + message.data());
  }

  fs::path path_;
  Stream stream_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr monitor_{};
  jpeg_decompress_struct jpeg_{};
  jvirt_barray_ptr blocks_ = nullptr;
};

Image::Format open_jpeg(const fs::path& path) { return open_with<Jpeg>(path); }

Blocks::Blocks(fs::path path) : path_(std::move(path)) {
  const InputFile regular(path_);  // Opening a pipe would wait.
  jpeg_ = std::make_shared<Jpeg>(path_);
  jpeg_->header();
  pixels_ = jpeg_->luminance();
}

void Blocks::read(const Box<2>& box, void* blocks) const {
  const std::scoped_lock lock(mutex_);
  if (table_[0] == 0 && !failure_) {
    try {
      table_ = jpeg_->unpack_blocks();
    } catch (const FileError&) {
      failure_ = std::current_exception();
    }
  }
  if (failure_) std::rethrow_exception(failure_);
  for (std::int64_t row = 0; row < box.extent(0); ++row) {
    std::memcpy(static_cast<Block*>(blocks) + row * box.extent(1),
                jpeg_->blocks_of_row(box.lo[0] + row) + box.lo[1], box.extent(1) * sizeof(Block));
  }
}

}  // namespace spillway::images
