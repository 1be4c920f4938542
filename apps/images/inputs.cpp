#include "images/inputs.hpp"

#include <algorithm>
#include <functional>

#include "common/endings.hpp"
#include "images/formats.hpp"

namespace spillway::images {
namespace {

namespace fs = std::filesystem;
using apps::ends_in_one_of;

constexpr std::string_view image_endings = " .png .jpg .jpeg .jpe .jfif .jif .pgm .ppm .pnm .npy ";
constexpr std::string_view tiff_endings = " .tif .tiff ";

bool is_an_image(const fs::path& path) {
  try {
    return Image(path).bits() > 0;
  } catch (const FileError&) {
    return false;
  }
}

class Lister {
 public:
  Lister(const apps::Program& program, const std::vector<std::string>& outputs)
      : program_(&program), outputs_(&outputs) {}

  void add(const std::string& name) {
    if (std::error_code ignored; fs::is_directory(name, ignored)) return add_folder(name);
    if (is_output(name))
      throw UsageError('"' + name + "\" is named both as an image and as an output");
    files.push_back(name);
  }

  std::vector<std::string> files;

 private:
  [[nodiscard]] bool is_output(const fs::path& path) const {
    std::error_code ignored;
    return std::ranges::any_of(*outputs_,
                               [&](auto& each) { return fs::equivalent(path, each, ignored); });
  }

  void add_folder(const std::string& name) {
    const auto first = std::ssize(files);
    std::vector<std::string> left_out;
    std::error_code error;
    for (fs::directory_iterator at(name, error); at != fs::directory_iterator();
         at.increment(error)) {
      const fs::path& path = at->path();
      if (path.filename().string().starts_with('.')) continue;
      std::error_code ignored;
      const bool wanted =
          !at->is_directory(ignored) && (ends_in_one_of(path, image_endings) ||
                                         (reads_tiff && ends_in_one_of(path, tiff_endings)));
      if (!is_output(path)) {
        (wanted ? files : left_out).push_back(path);
      } else if (wanted && is_an_image(path)) {
        throw UsageError('"' + path.string() + "\" is named as an output, and is among the images");
      }
    }
    if (error) throw refusal(name, "cannot be listed: " + error.message());
    warn_of(left_out);
    if (std::ssize(files) == first) throw refusal(name, "is a folder with no images in it");
    std::sort(files.begin() + first, files.end());
  }

  void warn_of(std::vector<std::string>& left_out) const {
    if (left_out.empty()) return;
    constexpr std::size_t most_named = 5;
    std::ranges::sort(left_out);
    std::string text = std::string("left out, as they are not named as PNG, JPEG, ") +
                       (reads_tiff ? "TIFF, " : "") + "PGM, PPM or .npy files:";
    for (std::size_t i = 0; i < std::min(left_out.size(), most_named); ++i)
      text += (i > 0 ? ", \"" : " \"") + left_out[i] + '"';
    if (left_out.size() > most_named)
      text += " and " + std::to_string(left_out.size() - most_named) + " more";
    program_->warn(text);
  }

  const apps::Program* program_;
  const std::vector<std::string>* outputs_;
};

}  // namespace

std::vector<std::string> list_together(const apps::Program& program, Runtime& runtime,
                                       const std::vector<std::string>& names,
                                       const std::vector<std::string>& outputs) {
  Lister lister(program, outputs);
  runtime.agree([&] {
    for (const std::string& name : names) lister.add(name);
  });
  std::size_t digest = 0;
  for (const std::string& file : lister.files)
    digest = 31 * digest + std::hash<std::string>()(file);
  if (runtime.any(runtime.gather(std::to_string(digest))[0] != std::to_string(digest))) {
    throw FileError("the ranks do not see the same images");
  }
  return std::move(lister.files);
}

void check_output_name(const fs::path& path, const std::string& ending) {
  apps::check_ending(path, ending);
  if (ending != ".png" && is_an_image(path)) {
    throw UsageError('"' + path.string() +
                     "\" is an image, which a table never replaces. Choose another name.");
  }
}

void end_with_failures(std::size_t failed, std::size_t all, const std::string& output) {
  if (failed == 0) return;
  if (failed == all) throw FileError("no image could be read, so nothing is written");
  throw FileError(std::to_string(failed) + " of " + std::to_string(all) +
                  " images could not be read. The others are in \"" + output + "\".");
}

}  // namespace spillway::images
