#include "weno/bodies/stl.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <sstream>
#include <utility>

#include "spillway/error.hpp"
#include "spillway/files.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

// The format's numbers are float32, so corners that are equal as such are one.
using Vertex = std::array<float, 3>;

constexpr std::size_t most_triangles = 1 << 22;
constexpr std::uint64_t most_file_bytes = GiB;
constexpr std::size_t header_bytes = 84;
constexpr std::size_t record_bytes = 50;

class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    constexpr std::string_view blanks = " \t\r\n\x1a";
    const std::size_t start = std::min(rest_.find_first_not_of(blanks), rest_.size());
    for (std::size_t i = 0; i < start; ++i)
      line_ +=
          rest_[i] == '\n' || (rest_[i] == '\r' && !rest_.substr(i).starts_with("\r\n")) ? 1 : 0;
    rest_.remove_prefix(start);
    word_ = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(word_.size());
    return word_;
  }

  void skip_line() { rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size())); }

  [[nodiscard]] bool is(std::string_view keyword) const {
    return std::ranges::equal(word_, keyword, {}, [](unsigned char c) { return std::tolower(c); });
  }

  void expect(std::string_view keyword) {
    next();
    if (!is(keyword)) throw missing('"' + std::string(keyword) + '"');
  }

  float number() {
    const std::string_view digits = next().substr(word_.starts_with('+') ? 1 : 0);
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size()) throw missing("a number");
    return static_cast<float>(value);
  }

  [[nodiscard]] FileError missing(const std::string& wanted) const {
    return FileError{"has in line " + std::to_string(line_) + ' ' +
                     (word_.empty() ? "its end" : in_quotes(word_)) + ", where STL has " + wanted};
  }

 private:
  std::string_view rest_;
  std::string_view word_;
  std::int64_t line_ = 1;
};

std::vector<Vertex> from_text(Words words) {
  std::vector<Vertex> vertices;
  while (!words.next().empty() && vertices.size() <= 3 * most_triangles) {
    if (words.is("solid") || words.is("endsolid")) {
      words.skip_line();
      continue;
    }
    if (!words.is("facet")) throw words.missing("\"facet\"");
    words.expect("normal");
    for (int k = 0; k < 3; ++k) words.next();  // Many writers leave the normal wrong.
    words.expect("outer");
    words.expect("loop");
    for (int k = 0; k < 3; ++k) {
      words.expect("vertex");
      vertices.push_back({words.number(), words.number(), words.number()});
    }
    words.expect("endloop");
    words.expect("endfacet");
  }
  return vertices;
}

/// A binary file may start with "solid" too, but only it has zero bytes.
std::vector<Vertex> vertices_in(std::string_view bytes) {
  const ByteOrderMark mark = ByteOrderMark::of(bytes);
  if (mark.utf16) throw FileError("is UTF-16. Save it as ASCII or UTF-8, or as binary STL");
  if (bytes.substr(0, header_bytes).find('\0') == std::string_view::npos)
    return from_text(Words(bytes.substr(mark.bytes)));
  std::uint32_t count = 0;
  if (bytes.size() >= header_bytes) std::memcpy(&count, &bytes[header_bytes - 4], 4);
  if (bytes.size() < header_bytes + record_bytes * count) {
    throw FileError("is no STL file, or not a whole one: it claims " + std::to_string(count) +
                    " triangles, and has " + std::to_string(bytes.size()) + " bytes");
  }
  std::vector<Vertex> vertices(3 * std::min<std::size_t>(count, most_triangles + 1));
  for (std::size_t i = 0; 3 * i < vertices.size(); ++i)
    std::memcpy(&vertices[3 * i], &bytes[header_bytes + record_bytes * i + sizeof(Vertex)],
                3 * sizeof(Vertex));
  return vertices;
}

std::string vertex_text(const Vertex& vertex) {
  std::ostringstream text;
  text << '(' << vertex[0] << ", " << vertex[1] << ", " << vertex[2] << ')';
  return text.str();
}

/// Each edge of a closed surface has an even number of triangles.
Mesh closed_mesh(const std::vector<Vertex>& vertices) {
  if (vertices.size() > 3 * most_triangles) throw FileError("is past the limit of 2^22 triangles");
  Mesh mesh;
  std::vector<std::pair<std::array<Vertex, 2>, int>> edges;
  for (std::size_t i = 0; i < vertices.size(); i += 3) {
    const Vertex* const own = &vertices[i];
    if (own[0] == own[1] || own[1] == own[2] || own[2] == own[0]) continue;
    Triangle& triangle = mesh.triangles.emplace_back();
    for (int k = 0; k < 3; ++k) {
      if (!std::isfinite(double{own[k][0]} + own[k][1] + own[k][2]))
        throw FileError("has a corner that is not a finite number, in triangle " +
                        std::to_string(i / 3 + 1));
      std::ranges::copy(own[k], triangle.at(k).begin());
      const auto [low, high] = std::minmax(own[k], own[(k + 1) % 3]);
      edges.push_back({{low, high}, low == own[k] ? 1 : -1});
    }
  }
  if (edges.empty()) throw FileError("has no triangles");
  std::ranges::sort(edges);
  for (auto edge = edges.begin(); edge != edges.end();) {
    const auto [from, to] = edge->first;
    int turns = 0;
    for (; edge != edges.end() && edge->first == std::array{from, to}; ++edge)
      turns += edge->second;
    if (turns % 2 != 0) {
      throw FileError("is not a closed surface: it has a hole at the edge from " +
                      vertex_text(from) + " to " + vertex_text(to));
    }
    mesh.oriented = mesh.oriented && turns == 0;
  }
  return mesh;
}

}  // namespace

Mesh read_stl(const std::filesystem::path& path) {
  const InputFile file(path);
  const std::string label = '"' + path.string() + "\" ";
  const std::uint64_t size = file.stamp().bytes;
  if (size > most_file_bytes) throw FileError(label + "is past the limit of 1 GiB");
  std::string bytes(size, '\0');
  file.read(0, std::as_writable_bytes(std::span(bytes)));
  try {
    return closed_mesh(vertices_in(bytes));
  } catch (const FileError& error) {
    throw FileError(label + error.what());
  }
}

}  // namespace spillway::weno
