// The formats whose pixels stand in the file as they are: Netpbm's and numpy's.

#include <algorithm>
#include <bit>
#include <cctype>

#include "images/formats.hpp"

namespace spillway::images {
namespace {

namespace fs = std::filesystem;

Image::Format in_rows(const InputFile& file, std::uint64_t offset, const Shape<2>& shape,
                      Samples samples) {
  const auto read = [=, stamp = file.stamp()](const Box<2>& box, std::byte* to) {
    const std::int64_t pixel = samples.channels * samples.bytes;
    const bool as_it_is = samples.channels == 1 && !samples.swapped;
    const std::int64_t rows = as_it_is && box.extent(1) == shape[1] ? box.extent(0) : 1;
    const std::int64_t count = rows * box.extent(1);
    std::vector<std::byte> stored(as_it_is ? 0 : count * pixel);
    for (std::int64_t row = box.lo[0]; row < box.hi[0]; row += rows, to += count * samples.bytes) {
      file.read(offset + (row * shape[1] + box.lo[1]) * pixel,
                {as_it_is ? to : stored.data(), static_cast<std::size_t>(count * pixel)});
      if (!as_it_is) samples.to_grey(stored.data(), count, to);
    }
    file.check_unchanged(stamp);
  };
  return {shape, 8 * samples.bytes, read, true};
}

/// The numbers of a Netpbm file, between which there may be comments.
class Numbers {
 public:
  Numbers(fs::path path, const InputFile& file)
      : path_(std::move(path)), file_(file), size_(file.stamp().bytes) {}

  /// -1 at the end.
  int peek() {
    if (at >= size_) return -1;
    if (at - first_ >= buffer_.size()) {
      first_ = at;
      buffer_.resize(std::min(size_ - at, at == 0 ? KiB : 64 * KiB));
      file_.read(at, buffer_);
    }
    return static_cast<int>(buffer_[at - first_]);
  }

  void skip_comment() {
    if (peek() != '#') return;
    for (const std::uint64_t start = at; peek() != '\n' && peek() != '\r' && peek() >= 0; ++at) {
      if (at - start > MiB) throw refusal(path_, "has a comment past the limit of 1 MiB");
    }
  }

  std::int64_t next(const char* what) {
    for (skip_comment(); std::isspace(peek()) != 0; skip_comment()) ++at;
    if (peek() < 0) throw refusal(path_, std::string("is truncated: it ends before ") + what);
    std::int64_t value = 0;
    const std::uint64_t start = at;
    for (; std::isdigit(peek()) != 0; ++at)
      value = std::min<std::int64_t>(10 * value + peek() - '0', 1LL << 58);
    if (at == start) throw refusal(path_, std::string("has no number for ") + what);
    return value;
  }

  std::uint64_t at = 0;

 private:
  fs::path path_;
  InputFile file_;
  std::uint64_t size_;
  std::uint64_t first_ = 0;
  std::vector<std::byte> buffer_;
};

Image::Format in_digits(const fs::path& path, const Numbers& start, const Shape<2>& shape,
                        Samples samples, std::int64_t largest) {
  const auto read = [=](const Box<2>& all, std::byte* to) {
    Numbers numbers = start;
    for (std::int64_t i = 0; i < all.volume(); ++i) {
      std::uint16_t channels[3] = {};
      for (int k = 0; k < samples.channels; ++k) {
        const std::int64_t value = numbers.next("a pixel");
        if (value > largest) throw refusal(path, "has a pixel above its largest value");
        channels[k] = static_cast<std::uint16_t>(value);
      }
      std::uint16_t grey = 0;
      Samples{samples.channels, 2}.to_grey(reinterpret_cast<std::byte*>(channels), 1,
                                           reinterpret_cast<std::byte*>(&grey));
      std::memcpy(to + i * samples.bytes, &grey, samples.bytes);
    }
  };
  return {shape, 8 * samples.bytes, read};
}

}  // namespace

static_assert(std::endian::native == std::endian::little);

Image::Format open_netpbm(const fs::path& path, const InputFile& file) {
  Numbers numbers(path, file);
  numbers.at = numbers.peek() == 'P' ? 1 : 4;  // An editor may have put a byte order mark first.
  const int kind = numbers.peek() - '0';
  ++numbers.at;
  const std::int64_t columns = numbers.next("its width");
  const Shape<2> shape{numbers.next("its height"), columns};
  const std::int64_t largest = numbers.next("its largest value");
  if (largest < 1 || largest > 65535) throw refusal(path, "has a largest value outside 1 to 65535");
  const Samples samples{kind % 3 == 0 ? 3 : 1, largest > 255 ? 2 : 1, largest > 255};
  if (kind < 5) return in_digits(path, numbers, shape, samples, largest);

  check_shape(path, shape, true);
  const std::uint64_t wanted = shape[0] * shape[1] * samples.channels * samples.bytes;
  numbers.skip_comment();
  const bool ends_in_return = numbers.peek() == '\r';
  const std::uint64_t size = file.stamp().bytes;
  const std::uint64_t present = size - std::min(++numbers.at, size);
  if (present < wanted) {
    throw refusal(path, "is truncated: its header claims " + std::to_string(wanted) +
                            " bytes of pixels, but only " + std::to_string(present) + " follow");
  }
  // The format has one blank here, but programs on Windows write two.
  if (ends_in_return && numbers.peek() == '\n' && present > wanted) ++numbers.at;
  return in_rows(file, numbers.at, shape, samples);
}

Image::Format open_npy(const fs::path& path, const InputFile& file) {
  const NpyLayout npy = read_npy_layout(path);
  const std::vector<std::int64_t>& sizes = npy.info.shape;
  if (npy.info.element != element_of<std::uint8_t> &&
      npy.info.element != element_of<std::uint16_t>) {
    throw refusal(path, "holds " + npy.info.element.name() + ", and an image is uint8 or uint16");
  }
  if (sizes.size() != 2 && (sizes.size() != 3 || sizes[2] < 1 || sizes[2] > 4)) {
    throw refusal(path, "is no image: that has rows, columns and perhaps up to 4 channels");
  }
  const Shape<2> shape{sizes[0], sizes[1]};
  const Samples samples{sizes.size() == 3 ? static_cast<int>(sizes[2]) : 1,
                        static_cast<int>(npy.info.element.size), npy.swap_bytes};
  if (!npy.fortran_order) return in_rows(file, npy.offset, shape, samples);
  const auto read = [=](const Box<2>& all, std::byte* to) {
    std::vector<std::byte> stored(all.volume() * samples.channels * samples.bytes);
    file.read(npy.offset, stored);
    for (std::int64_t i = 0; i < all.volume(); ++i) {
      std::byte pixel[8] = {};
      for (int k = 0; k < samples.channels; ++k) {
        const std::int64_t at = (k * shape[1] + i % shape[1]) * shape[0] + i / shape[1];
        std::memcpy(pixel + k * samples.bytes, &stored[at * samples.bytes], samples.bytes);
      }
      samples.to_grey(pixel, 1, to + i * samples.bytes);
    }
  };
  return {shape, 8 * samples.bytes, read};
}

}  // namespace spillway::images
