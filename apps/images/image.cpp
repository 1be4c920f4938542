#include "images/image.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "images/formats.hpp"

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
  if (start.starts_with("\x93NUMPY")) return open_npy(path, file);
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);
  if (start.size() > 1 && start[0] == 'P' && std::string_view("2356").find(start[1]) < 4) {
    return open_netpbm(path, file);
  }
  throw refusal(path, "is no PNG, JPEG, PGM, PPM or .npy image");
}

bool has_an_image_s_ending(const fs::path& path) {
  std::string ending = path.extension();
  for (char& letter : ending)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::count(std::array{".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".pnm", ".npy"},
                            ending) > 0;
}

bool is_an_image(const fs::path& path) {
  try {
    return Image(path).bits() > 0;
  } catch (const FileError&) {
    return false;
  }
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

Image::Image(const fs::path& path) : format_(open_by_content(path)) {
  check_shape(path, format_.shape, format_.in_parts);
}

void Image::unpack() const {
  if (format_.in_parts) return;
  const std::scoped_lock lock(unpacking_);
  if (!pixels_ && !failure_) {
    const Box<2> all{{}, shape()};
    try {
      pixels_ = std::make_unique_for_overwrite<std::byte[]>(all.volume() * bits() / 8);
      format_.read(all, pixels_.get());
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Image::read(const Box<2>& box, void* pixels) const {
  auto* to = static_cast<std::byte*>(pixels);
  if (format_.in_parts) return format_.read(box, to);
  unpack();
  const std::int64_t width = box.extent(1) * bits() / 8;
  for (std::int64_t row = box.lo[0]; row < box.hi[0]; ++row, to += width) {
    std::memcpy(to, pixels_.get() + (row * shape()[1] + box.lo[1]) * bits() / 8, width);
  }
}

std::vector<std::string> list_images(const std::vector<std::string>& names,
                                     const std::vector<std::string>& outputs) {
  std::error_code ignored;
  const auto is_output = [&](const fs::path& path) {
    return std::ranges::any_of(outputs,
                               [&](auto& each) { return fs::equivalent(path, each, ignored); });
  };
  std::vector<std::string> files;
  for (const std::string& name : names) {
    if (!fs::is_directory(name, ignored)) {
      if (is_output(name))
        throw UsageError('"' + name + "\" is named both as an image and as an output");
      files.push_back(name);
      continue;
    }
    const auto first = std::ssize(files);
    std::error_code error;
    for (fs::directory_iterator at(name, error); at != fs::directory_iterator();
         at.increment(error)) {
      const fs::path& path = at->path();
      if (!has_an_image_s_ending(path) || path.filename().string().starts_with('.') ||
          at->is_directory(ignored))
        continue;
      if (!is_output(path)) {
        files.push_back(path);
      } else if (is_an_image(path)) {
        throw UsageError('"' + path.string() + "\" is named as an output, and is among the images");
      }
    }
    if (error) throw refusal(name, "cannot be listed: " + error.message());
    if (std::ssize(files) == first) throw refusal(name, "is a folder with no images in it");
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace spillway::images
