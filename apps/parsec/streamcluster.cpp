// Each chunk of the stream is boiled down to weighted centres, and those are clustered in turn:
// Guha et al., IEEE TKDE 15(3), 2003.

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <sstream>

#include "parsec/commands.hpp"
#include "parsec/search.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"
#include "spillway/load.hpp"

namespace spillway::parsec {
namespace {

void check(const Stream& stream) {
  if (stream.least_centres < 1 || stream.least_centres > stream.most_centres ||
      stream.most_centres > most_centres) {
    throw UsageError("K1 and K2 must be in order, and between 1 and " +
                     std::to_string(most_centres));
  }
  if (stream.dimensions < 1 || stream.dimensions > most_dimensions) {
    throw UsageError("D must be between 1 and " + std::to_string(most_dimensions));
  }
  if (stream.points > 1LL << 48) throw UsageError("N is past the limit of 2^48");
  if (stream.chunk < 1 || stream.kept_centres < 1)
    throw UsageError("CHUNK and CLUSTERSIZE must be 1 or more");
}

/// Any four bytes are a float32, so only the look of a file can tell that it holds something else.
bool looks_like_text(std::string start) {
  start.erase(0, ByteOrderMark::of(start).bytes);
  bool wide = start.size() % 2 == 0;  // UTF-16, where one byte of each pair is zero.
  for (std::size_t at = 0; wide && at < start.size(); at += 2)
    wide = (start[at] == '\0') != (start[at + 1] == '\0');
  if (wide) std::erase(start, '\0');
  if (start.size() < 64) {  // A few floats may well be printable.
    return !start.empty() &&
           start.find_first_not_of("0123456789+-.eExyz,;\" \t\r\n") == std::string::npos;
  }
  const auto count = [&](const auto& test) { return std::ranges::count_if(start, test); };
  return count([](unsigned char c) { return c < ' ' && std::isspace(c) == 0; }) == 0 &&
         count([](unsigned char c) { return c > '~'; }) < std::ssize(start) / 8 &&
         start.find_first_of(",; \t\r\n") != std::string::npos;
}

void require_raw(const InputFile& file, const std::string& name) {
  std::string start(std::min<std::uint64_t>(file.stamp().bytes, 4 * KiB), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  std::string kind = looks_like_text(start) ? "text" : "";
  if (start.starts_with("\x93NUMPY")) kind = "a .npy file";
  if (start.starts_with("\x89HDF\r\n")) kind = "an HDF5 file";
  if (kind.empty()) return;
  throw FileError('"' + name + "\" is " + kind +
                  ", and streamcluster reads raw float32.\nIn numpy, "
                  "points.astype(\"float32\").tofile(NAME) writes that.");
}

std::int64_t points_in(Runtime& runtime, const Stream& stream) {
  std::uint64_t bytes = 0;
  runtime.agree([&] {
    const InputFile file(stream.input);
    require_raw(file, stream.input);
    bytes = file.stamp().bytes;
  });
  const std::uint64_t each = stream.dimensions * sizeof(float);
  if (bytes == 0 || bytes % each != 0) {
    throw FileError('"' + stream.input + "\" has " + std::to_string(bytes) +
                    " bytes, and a point of " + std::to_string(stream.dimensions) +
                    " float32 values takes " + std::to_string(each));
  }
  return static_cast<std::int64_t>(bytes / each);
}

Centres cluster_chunk(Runtime& runtime, const Stream& stream, std::int64_t first,
                      std::int64_t count) {
  const Shape<2> shape{count, stream.dimensions};
  const std::uint64_t each = stream.dimensions * sizeof(float);
  const Points points{stream.points > 0 ? random_rows(runtime, first, shape)
                                        : load_raw<float>(runtime, stream.input, shape,
                                                          {first * each, count * each, whole_rows}),
                      {}};
  try {
    Centres centres = cluster(points, static_cast<int>(stream.most_centres));
    for (std::int64_t& id : centres.ids) id += first;
    return centres;
  } catch (const UsageError& error) {
    throw FileError('"' + stream.input + "\", points " + std::to_string(first) + " to " +
                    std::to_string(first + count - 1) + ": " + error.what() +
                    ". Is it raw float32?");
  }
}

Centres cluster_again(Runtime& runtime, const Stream& stream, const Centres& kept) {
  const auto reader = [places = kept.places, width = stream.dimensions](const Box<2>& box,
                                                                        float* to) {
    for (std::int64_t row = box.lo[0]; row < box.hi[0]; ++row) {
      to = std::copy_n(&places[row * width + box.lo[1]], box.extent(1), to);
    }
  };
  const Shape<2> shape{std::ssize(kept.ids), stream.dimensions};
  Centres centres = cluster({load_with<float>(runtime, shape, reader, whole_rows), kept.weights},
                            static_cast<int>(stream.most_centres));
  for (std::int64_t& id : centres.ids) id = kept.ids[id];
  return centres;
}

std::string text_of(const Centres& centres, std::size_t dimensions) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(6);
  for (std::size_t i = 0; i < centres.ids.size(); ++i) {
    text << centres.ids[i] << '\n' << centres.weights[i] << '\n';
    for (std::size_t d = 0; d < dimensions; ++d) text << centres.places[i * dimensions + d] << ' ';
    text << "\n\n";
  }
  return text.str();
}

}  // namespace

void streamcluster(const apps::Program& program, Runtime& runtime, const Stream& stream) {
  check(stream);
  const std::int64_t points = stream.points > 0 ? stream.points : points_in(runtime, stream);
  const std::int64_t chunk = std::min(stream.chunk, most_points);
  const std::int64_t room =
      std::clamp<std::int64_t>(stream.kept_centres, 2 * stream.most_centres, 1 << 20);
  const auto show = program.meter("streamcluster");
  Centres kept;
  for (std::int64_t first = 0; first < points; first += chunk) {
    const std::int64_t count = std::min(chunk, points - first);
    const Centres more = cluster_chunk(runtime, stream, first, count);
    if (std::ssize(kept.ids) + std::ssize(more.ids) > room)
      kept = cluster_again(runtime, stream, kept);
    kept.ids.insert(kept.ids.end(), more.ids.begin(), more.ids.end());
    kept.weights.insert(kept.weights.end(), more.weights.begin(), more.weights.end());
    kept.places.insert(kept.places.end(), more.places.begin(), more.places.end());
    show(static_cast<double>(first + count) / static_cast<double>(points));
  }
  if (points > chunk) kept = cluster_again(runtime, stream, kept);
  if (std::ssize(kept.ids) < stream.least_centres) {
    program.warn("The stream has only " + std::to_string(kept.ids.size()) +
                 (kept.ids.size() == 1 ? " different point" : " different points") +
                 ", so there are fewer centres than K1.");
  }
  const std::string text = text_of(kept, stream.dimensions);
  OutputFile file(runtime, stream.output, text.size());
  file.write(0, std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace spillway::parsec
