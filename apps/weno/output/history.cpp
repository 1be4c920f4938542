#include "weno/output/history.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>
#include <tuple>
#include <utility>

#include "spillway/error.hpp"
#include "weno/case/names.hpp"

namespace spillway::weno {
namespace {

std::string letters_of(std::string text) {
  std::erase_if(text, [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; });
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text;
}

/// The number in one cell of a row, which a spreadsheet may have quoted, or written as 1E+05.
std::optional<double> number_in(std::string row, int column, char separator, char decimal_mark) {
  for (; column > 0; --column) row.erase(0, row.find(separator) + 1);
  row.resize(std::min(row.size(), row.find(separator)));
  std::erase_if(row, [](char c) { return c == '"' || c == ' ' || c == '\r'; });
  std::ranges::replace(row, decimal_mark, '.');
  double number = 0;
  const auto [end, error] = std::from_chars(row.data(), row.data() + row.size(), number);
  return error == std::errc{} && end == row.data() + row.size() ? std::optional(number)
                                                                : std::nullopt;
}

}  // namespace

History::History(std::filesystem::path path, const Names& columns, std::int64_t first_step)
    : path_(std::move(path)) {
  for (const std::string& column : columns) heading_ += ',' + column;
  std::error_code ignored;
  if (first_step > 0 && std::filesystem::is_regular_file(path_, ignored))
    find_rows_before(first_step);
  if (size_ == 0) owed_ = heading_ + '\n';
}

void History::find_rows_before(std::int64_t first_step) {
  const auto refusal = [&](const std::string& why) {
    return FileError("cannot go on with \"" + path_.string() + "\": " + why +
                     ".\nMove it away, and the run starts a new history.");
  };
  std::ifstream file(path_, std::ios::binary);
  if (!file) fail();
  std::string line(1024 + 2 * heading_.size(), '\0');
  line.resize(file.read(line.data(), std::ssize(line)).gcount());
  if (line.empty()) return;
  const std::size_t mark = line.find_first_of(",;\t");
  const std::size_t end = line.find_first_of("\r\n");
  if (mark >= end || end == std::string::npos || line.find('\0') < end ||
      !letters_of(line.substr(0, end)).starts_with(letters_of(heading_))) {
    throw refusal(
        "it is not text in UTF-8 that starts with a history's columns, in their order. For this "
        "case they are " +
        in_quotes(heading_));
  }
  separator_ = line[mark];
  line_end_ = line.substr(end, line.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  size_ = static_cast<std::int64_t>(end + line_end_.size());

  file.clear();
  file.seekg(size_);
  bool past_the_cut = false;
  for (std::int64_t at = size_; std::getline(file, line, line_end_.back());) {
    at += std::ssize(line) + (file.eof() ? 0 : 1);
    // A crash can leave the last row unfinished, or as zero bytes.
    const bool torn =
        file.eof() && std::ranges::count(line, separator_) < std::ranges::count(heading_, ',');
    if (torn || line.find_first_not_of(" \r\t,;\"") == std::string::npos) continue;
    if (separator_ != ',' && line.find(',') != std::string::npos) decimal_mark_ = ',';
    const std::optional<double> step = number_in(line, 0, separator_, decimal_mark_);
    const bool stays = step < static_cast<double>(first_step);  // So does a row of the user's own.
    if (stays && past_the_cut) throw refusal("its rows are not steps in rising order");
    past_the_cut = !stays;
    if (!stays) continue;
    size_ = at;
    owed_ = file.eof() ? line_end_ : "";
    if (!step || *step < 0) continue;
    last_step_ = static_cast<std::int64_t>(*step);
    last_row_ = line;
  }
}

History::Match History::match(const std::filesystem::path& path, const Moment& moment,
                              const Means& means) {
  const History old(path, own_columns(), moment.step + 1);
  const auto cell = [&](int column) {
    return number_in(old.last_row_, column, old.separator_, old.decimal_mark_).value_or(NAN);
  };
  // A spreadsheet may have kept only a few digits. A tiny kinetic energy may be rounding noise.
  const auto near = [](double a, double b) { return std::abs(a - b) <= 1e-5 * std::abs(b); };
  if (old.last_step_ != moment.step) return cell(1) > moment.time ? Match::no : Match::no_row;
  return near(cell(1), moment.time) && near(cell(3), means.mass) && near(cell(4), means.energy) &&
                 near(cell(5) + 1e-6 * means.energy, means.kinetic + 1e-6 * means.energy)
             ? Match::yes
             : Match::no;
}

History::~History() {
  if (descriptor_ >= 0) close(descriptor_);
}

void History::add(const Moment& moment, const std::vector<double>& values) {
  if (descriptor_ < 0) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail();
    std::ignore = ftruncate(descriptor_, size_);  // A pipe or a device has no length.
  }
  if (moment.step == last_step_) return;
  std::string row = std::to_string(moment.step) + separator_ + text_of(moment.time);
  for (const double value : values) row += separator_ + text_of(value);
  std::ranges::replace(row, '.', decimal_mark_);
  append(std::exchange(owed_, {}) + row + line_end_);
}

void History::sync() {
  if (descriptor_ >= 0 && fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void History::append(const std::string& line) {
  for (std::size_t done = 0; done < line.size();) {
    const ssize_t written = ::write(descriptor_, line.data() + done, line.size() - done);
    if (written < 0 && errno != EINTR) {
      const int cause = errno;
      std::ignore = ftruncate(descriptor_, size_);  // Half a row would read as a wrong number.
      errno = cause;
      fail();
    }
    done += std::max<ssize_t>(written, 0);
  }
  size_ += std::ssize(line);
}

void History::fail() const {
  const std::string cause = std::strerror(errno);
  throw FileError("cannot write \"" + path_.string() + "\": " + cause);
}

}  // namespace spillway::weno
