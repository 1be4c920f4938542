#include "images/image.hpp"

#include <algorithm>
#include <new>

#include "images/formats.hpp"
#include "spillway/files.hpp"

namespace spillway::images {
namespace {

namespace fs = std::filesystem;

Image::Format open_by_content(const fs::path& path) {
  const InputFile file(path);
  std::string start(std::min<std::uint64_t>(file.stamp().bytes, 8), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (start.empty()) throw refusal(path, "is empty");
  if (start.starts_with("\x89PNG")) return open_png(path);
  if (start.starts_with("\xFF\xD8")) return open_jpeg(path);
  if (start.starts_with("II*") || start.starts_with("II+") || start.starts_with({"MM\0", 3}))
    return open_tiff(path);
  if (start.starts_with("\x93NUMPY")) return open_npy(path, file);
  if (const auto mark = ByteOrderMark::of(start); !mark.utf16) start.erase(0, mark.bytes);
  if (start.size() > 1 && start[0] == 'P' && std::string_view("2356").find(start[1]) < 4) {
    return open_netpbm(path, file);
  }
  throw refusal(path, "is no PNG, JPEG, TIFF, PGM, PPM or .npy image");
}

}  // namespace

void check_shape(const fs::path& path, const Shape<2>& shape, bool in_parts) {
  const std::string claim =
      "claims " + std::to_string(shape[1]) + " x " + std::to_string(shape[0]) + " pixels";
  if (shape[0] < 1 || shape[1] < 1) throw refusal(path, claim);
  const int side_bits = in_parts ? 30 : 20;
  const int area_bits = in_parts ? 40 : 30;
  if (std::max(shape[0], shape[1]) > 1LL << side_bits || shape[0] * shape[1] > 1LL << area_bits) {
    throw refusal(path, claim + ", past the limit of 2^" + std::to_string(area_bits) +
                            " in all and 2^" + std::to_string(side_bits) + " a side" +
                            (in_parts ? "" : ". A binary PGM may be larger."));
  }
}

Image::Image(const fs::path& path, View view)
    : path_(path), format_(open_by_content(path)), shape_(format_.shape), strides_{shape_[1], 1} {
  check_shape(path, format_.shape, format_.in_parts);
  if (view == View::as_stored) return;
  // Orientations 5 to 8 exchange the axes, and then flip them as 1 to 4 do.
  if (format_.orientation > 4) {
    std::swap(shape_[0], shape_[1]);
    std::swap(strides_[0], strides_[1]);
  }
  const int flips = (format_.orientation - 1) % 4;
  for (int axis = 0; axis < 2; ++axis) {
    if (flips != 2 && flips != (axis == 1 ? 1 : 3)) continue;
    first_ += (shape_[axis] - 1) * strides_[axis];
    strides_[axis] = -strides_[axis];
  }
}

void Image::unpack() const {
  if (format_.in_parts) return;
  const std::scoped_lock lock(unpacking_);
  if (!pixels_ && !failure_) {
    const Box<2> all{{}, format_.shape};
    try {
      pixels_ = std::make_unique_for_overwrite<std::byte[]>(all.volume() * bits() / 8);
      format_.read(all, pixels_.get());
    } catch (const std::bad_alloc&) {
      failure_ = std::make_exception_ptr(
          refusal(path_, "has " + std::to_string(shape_[1]) + " x " + std::to_string(shape_[0]) +
                             " pixels, and there is not enough memory to unpack them"));
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_) pixels_.reset();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Image::read(const Box<2>& box, void* pixels) const {
  auto* to = static_cast<std::byte*>(pixels);
  if (format_.in_parts) return format_.read(box, to);
  unpack();
  const int bytes = bits() / 8;
  const std::int64_t run = strides_[1] == 1 ? box.extent(1) : 1;
  for (std::int64_t y = box.lo[0]; y < box.hi[0]; ++y) {
    for (std::int64_t x = box.lo[1]; x < box.hi[1]; x += run) {
      to = std::copy_n(&pixels_[(first_ + y * strides_[0] + x * strides_[1]) * bytes], run * bytes,
                       to);
    }
  }
}

}  // namespace spillway::images
