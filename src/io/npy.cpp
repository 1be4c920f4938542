#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <set>

#include "base/box.hpp"
#include "base/text.hpp"
#include "io/conversion.hpp"

namespace spillway::detail {
namespace {

constexpr std::size_t max_header_bytes = 65535;
constexpr std::string_view kind_letters = "biufcV";  // In the order of Element::Kind.
constexpr char native_mark = std::endian::native == std::endian::little ? '<' : '>';

/// Reads the Python dictionary in a header.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, ArrayFile& array) : rest_(text), array_(&array) {}

  void parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      keys.insert(key);
      expect(":");
      if (key == "descr") {
        element();
      } else if (key == "shape") {
        shape();
      } else if (key == "fortran_order") {
        array_->fortran_order = accept("True");
        if (!array_->fortran_order) expect("False");
      } else {
        throw damaged("it has an unknown key");
      }
      if (!accept(",") && !rest_.starts_with('}')) throw damaged("a comma is missing");
    }
    if (keys.size() != 3) throw damaged("it lacks descr, fortran_order or shape");
  }

 private:
  [[nodiscard]] FileError damaged(std::string_view why) const {
    return FileError{fmt::format("{} has a damaged .npy header: {}", array_->file.label(), why)};
  }

  bool accept(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) throw damaged(fmt::format("\"{}\" is missing", word));
  }

  std::string_view quoted() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  void element() {
    if (accept("[")) {
      throw FileError(array_->file.label() +
                      " holds records with named fields. Save each field as an array.");
    }
    const std::string_view descr = quoted();
    std::string_view code = descr;
    if (code.find_first_of("<>|=") == 0) {
      array_->swap_bytes = (code[0] == '<' || code[0] == '>') && code[0] != native_mark;
      code.remove_prefix(1);
    }
    Element& element = array_->info.element;
    const std::size_t kind = code.empty() ? std::string_view::npos : kind_letters.find(code[0]);
    element.kind = static_cast<Element::Kind>(std::min(kind, kind_letters.size() - 1));
    if (kind != std::string_view::npos &&
        std::from_chars(code.begin() + 1, code.end(), element.size).ptr == code.end() &&
        is_supported(element)) {
      return;
    }
    std::string shown(descr.substr(0, 16));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    throw FileError(
        fmt::format("{} holds cells of the type '{}'. Only integers, floats up to float64, complex "
                    "numbers and booleans can be read.",
                    array_->file.label(), shown));
  }

  void shape() {
    array_->info.shape.clear();
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
      if (error == std::errc::result_out_of_range) {
        throw damaged("an extent is past the limit of 2^63");
      }
      if (error != std::errc{} || extent < 0) throw damaged("its shape is not a list of extents");
      if (array_->info.shape.size() == 64) throw damaged("it has more than 64 axes");
      array_->info.shape.push_back(extent);
      rest_ = {end, rest_.end()};
      accept("L");  // As Python 2 wrote it.
      if (!accept(",") && !rest_.starts_with(')')) throw damaged("a comma is missing");
    }
  }

  std::string_view rest_;
  ArrayFile* array_;
};

}  // namespace

void read_npy_header(ArrayFile& array) {
  const File& file = array.file;
  std::array<std::uint8_t, 12> start{};
  file.read(0, reinterpret_cast<std::byte*>(start.data()), start.size());
  const int version = start[6];
  if (version < 1 || version > 3) {
    throw FileError(
        fmt::format("{} has .npy format version {}; 1 to 3 can be read", file.label(), version));
  }
  const std::size_t text_at = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = text_at; i-- > 8;) length = 256 * length + start[i];
  if (length > max_header_bytes) {
    throw FileError(fmt::format("{} claims a header of {} bytes, past the limit of {}",
                                file.label(), length, max_header_bytes));
  }
  std::string text(length, '\0');
  file.read(text_at, reinterpret_cast<std::byte*>(text.data()), length);
  array.offset = text_at + length;
  HeaderParser(text, array).parse();
}

std::string make_npy_header(const FileInfo& info) {
  const Element& element = info.element;
  const bool ordered = element.size > 1 && element.kind != Element::Kind::bytes;
  std::string text = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': (", ordered ? native_mark : '|',
      kind_letters[static_cast<std::size_t>(element.kind)], element.size);
  for (std::size_t axis = 0; axis < info.shape.size(); ++axis) {
    text += fmt::format("{}{}", axis > 0 ? ", " : "", info.shape[axis]);
  }
  text += info.shape.size() == 1 ? ",), }" : "), }";
  text.resize(round_up<std::size_t>(text.size() + 11, 64) - 11, ' ');
  text += '\n';
  return fmt::format("{}{}{}{}{}{}", npy_magic, '\1', '\0', static_cast<char>(text.size() % 256),
                     static_cast<char>(text.size() / 256), text);
}

}  // namespace spillway::detail
