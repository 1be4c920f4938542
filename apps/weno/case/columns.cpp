#include "weno/case/columns.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "spillway/fetch.hpp"
#include "spillway/files.hpp"
#include "spillway/load.hpp"

namespace spillway::weno {
namespace {

/// Its cells are parted by the first that it has of semicolons, tabs, commas and blanks.
Names cells_of(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t,;") + 1);
  line.remove_prefix(std::min(line.find_first_not_of(" \t#%"), line.size()));
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  char mark = has(",") ? ',' : ' ';
  if (has("\t") && !has(",\t")) mark = '\t';
  if (has(";")) mark = ';';
  Names cells(1);
  for (bool quoted = false; const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter != mark || quoted) {
      cells.back() += letter;
    } else if (mark != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) {
    cell.erase(cell.find_last_not_of(" \t") + 1);
    cell.erase(0, cell.find_first_not_of(" \t"));
  }
  return cells;
}

/// NaN if it is none. Fortran writes its exponents with a D.
double number_of(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  std::ranges::replace_if(cell, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  if (cell.starts_with('+')) cell.erase(0, 1);
  double number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return error == std::errc{} && end == cell.data() + cell.size() ? number : NAN;
}

Columns load_columns(Runtime& runtime, const CaseFile& file) {
  const std::vector<std::int64_t> shape = inspect(runtime, file.path, file.dataset).shape;
  const LoadOptions options{.dataset = file.dataset, .unpack = true};
  const auto all = [](const auto& array) {
    if (array.size() == 0 || array.size() * sizeof(double) > max_column_bytes)
      throw FileError("it has no numbers, or more than the limit of 2^20");
    return fetch(array, array.domain()).get();
  };
  const std::vector<double> numbers = shape.size() == 1
                                          ? all(load<double, 1>(runtime, file.path, options))
                                          : all(load<double, 2>(runtime, file.path, options));
  Columns columns;
  columns.values.resize(shape.size() == 1 ? 1 : shape.back());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!std::isfinite(numbers[i])) throw FileError("it has a number that is not finite");
    columns.values[i % columns.values.size()].push_back(numbers[i]);
  }
  return columns;
}

}  // namespace

Columns parse_columns(std::string_view text) {
  const ByteOrderMark mark = ByteOrderMark::of(text);
  if (mark.utf16) throw FileError("it is UTF-16. Save it as UTF-8.");
  text.remove_prefix(mark.bytes);
  Columns columns;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const Names cells = cells_of(line);
    if (std::ranges::all_of(cells, &std::string::empty)) continue;
    const char first = line[line.find_first_not_of(" \t")];
    // A row of numbers whose first is spoilt must not pass for a title.
    const auto words = std::ranges::count_if(
        cells, [](const std::string& cell) { return std::isnan(number_of(cell)); });
    const bool title = std::isnan(number_of(cells[0])) && (words > 1 || cells.size() == 1);
    // Nor must one that starts with a spreadsheet's #N/A pass for a comment.
    const bool spoilt = words == 1 && cells.size() > 1 && !cells[0].empty() && cells[0][0] >= 'A' &&
                        cells[0][0] <= 'Z' && line.starts_with('#' + cells[0]);
    if ((first == '#' && !spoilt) || first == '%' || (columns.values.empty() && title)) {
      if (columns.values.empty()) columns.headings.push_back(cells);
      continue;
    }
    const std::string place = "line " + std::to_string(number);
    if (columns.values.empty()) columns.values.resize(cells.size());
    if (cells.size() != columns.values.size()) {
      throw FileError(place + " has " + std::to_string(cells.size()) + " cells, and those above " +
                      std::to_string(columns.values.size()));
    }
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (!std::isfinite(columns.values[k].emplace_back(number_of(cells[k]))))
        throw FileError(place + " has " + in_quotes(cells[k]) + ", which is not a finite number");
    }
  }
  if (columns.values.empty()) throw FileError("it has no row of numbers");
  std::erase_if(columns.headings,
                [&](const Names& row) { return row.size() != columns.values.size(); });
  return columns;
}

CaseFile CaseFiles::named(Node& name) const {
  const std::filesystem::path given = text_in(name, "a file's name");
  if (given.empty()) throw name.error("the file's name is empty");
  const std::filesystem::path path = name.is_override() ? given : folder_ / given;
  name.text = std::filesystem::absolute(path).string();
  return {path, "", name.origin()};
}

CaseFile CaseFiles::named(const Section& source) const {
  CaseFile file = named(source.required("file"));
  if (const Node* dataset = source.find("dataset")) file.dataset = text_in(*dataset, "a name");
  return file;
}

Columns CaseFiles::read(const CaseFile& file) {
  const std::string label = '"' + file.path.string() + '"';
  const std::filesystem::path ending = file.path.extension();
  Columns columns;
  try {
    if (runtime_ != nullptr && (ending == ".npy" || ending == ".h5" || !file.dataset.empty())) {
      columns = load_columns(*runtime_, file);
    } else {
      together([&] { columns = parse_columns(read_text(file.path, max_column_bytes)); });
    }
  } catch (const FileError& error) {
    const std::string cause = error.what();
    throw FileError(file.origin + ": " +
                    (cause.find(label) == std::string::npos ? label + ": " : "") + cause);
  }
  for (const std::vector<double>& column : columns.values)
    contents_.append(reinterpret_cast<const char*>(column.data()), column.size() * sizeof(double));
  return columns;
}

}  // namespace spillway::weno
