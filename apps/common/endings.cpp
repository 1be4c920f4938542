#include "common/endings.hpp"

#include <cctype>

#include "spillway/error.hpp"

namespace spillway::apps {
namespace {

constexpr std::string_view known_endings =
    " .png .jpg .jpeg .jpe .jfif .jif .pgm .ppm .pnm .pbm .tif .tiff .bmp .gif .webp .heic .heif "
    ".avif .jp2 .jxl .tga .svg .pdf .dng .cr2 .cr3 .nef .arw .csv .tsv .txt .json .xml .yaml .html "
    ".htm .xls .xlsx .ods .parquet .npy .npz .mat .pkl .h5 .hdf5 .hdf .vtkhdf .nc .gz .zip ";

}  // namespace

bool ends_in_one_of(const std::filesystem::path& path, std::string_view endings) {
  std::string ending = ' ' + path.extension().string() + ' ';
  for (char& letter : ending)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return endings.find(ending) != std::string_view::npos;
}

void check_ending(const std::filesystem::path& path, const std::string& ending) {
  const bool text = ending == ".csv" || ending == ".txt";
  if (!ends_in_one_of(path, known_endings) ||
      ends_in_one_of(path, text ? " .csv .txt " : ' ' + ending + ' ')) {
    return;
  }
  throw UsageError('"' + path.string() + "\" would hold the contents of a " + ending +
                   " file. End its name in " + ending + '.');
}

}  // namespace spillway::apps
