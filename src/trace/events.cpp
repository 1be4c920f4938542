#include "trace/events.hpp"

#include <istream>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "io/file.hpp"
#include "spillway/files.hpp"
#include "spillway/size.hpp"
#include "trace/feed.hpp"

namespace spillway::detail::trace {
namespace {

constexpr int deepest = 32;
constexpr std::uint64_t longest_event = 32 * MiB;

class FeedBuffer final : public std::streambuf {
 public:
  explicit FeedBuffer(const std::filesystem::path& path) : feed_(feed_of(path)), path_(path) {}

  std::uint64_t bytes = 0;
  std::uint64_t limit = longest_event;
  bool ended = false;

 protected:
  int_type underflow() override {
    if (bytes > limit) {
      throw FileError(fmt::format(
          "{} is no Spillway trace: it goes on for more than {} without the end of an event",
          in_quotes(path_), format_bytes(longest_event)));
    }
    piece_ = feed_();
    if (bytes == 0) name_a_foreign_start();
    bytes += piece_.size();
    ended = piece_.empty();
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return ended ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

 private:
  void name_a_foreign_start() const {
    if (piece_.empty()) throw FileError(fmt::format("{} is empty", in_quotes(path_)));
    if (piece_.starts_with("<!DOCTYPE html>")) {
      throw FileError(
          fmt::format("{} is a page, not a trace. Open it in a browser.", in_quotes(path_)));
    }
    if (ByteOrderMark::of(piece_).utf16) {
      throw FileError(fmt::format("{} is UTF-16. Save it as UTF-8.", in_quotes(path_)));
    }
  }

  Feed feed_;
  std::filesystem::path path_;
  std::string piece_;
};

/// Depth 1 is the file's object, 2 the list of events, 3 an event and 4 its details.
class EventParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  EventParser(const std::filesystem::path& path, const std::function<void(Event&)>& take)
      : buffer_(path), label_(in_quotes(path)), take_(&take) {}

  void run() {
    std::istream text(&buffer_);
    nlohmann::json::sax_parse(text, this);
    if (!marked_) throw foreign("it is JSON, but has no trace events");
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override { return keep(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    return keep(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return keep(value); }
  bool string(string_t& value) override { return keep(std::move(value)); }

  bool key(string_t& value) override {
    key_ = std::move(value);
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == 3) in_args_ = key_ == "args";
    return descend();
  }

  bool end_object() override {
    if (--depth_ == 2 && in_events_) finish_event();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) throw foreign("it is a JSON list");
    if (depth_ == 1) in_events_ = key_ == "traceEvents";
    if (depth_ == 3) in_args_ = false;
    return descend();
  }

  bool end_array() override {
    if (--depth_ == 1) in_events_ = false;
    return true;
  }

  bool parse_error(std::size_t at, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    if (buffer_.ended && depth_ > 0) {
      throw FileError(
          fmt::format("{} is cut off: its JSON stops after {} bytes. Was it copied whole?", label_,
                      buffer_.bytes));
    }
    if (marked_)
      throw FileError(fmt::format("{} is damaged: its JSON is wrong at byte {}", label_, at));
    throw foreign("it is not JSON");
  }

 private:
  [[nodiscard]] FileError foreign(const std::string& why) const {
    return FileError{label_ + " is no Spillway trace: " + why +
                     ".\nRecord one with --trace, or with spillway-trace record."};
  }

  bool descend() {
    if (++depth_ > deepest) throw foreign(fmt::format("it nests more than {} deep", deepest));
    return true;
  }

  bool keep(std::variant<double, std::string> value) {
    if (in_events_ && depth_ == 3)
      event_.fields.values[key_] = std::move(value);
    else if (in_events_ && in_args_ && depth_ == 4)
      event_.args.values[key_] = std::move(value);
    return true;
  }

  void finish_event() {
    buffer_.limit = buffer_.bytes + longest_event;
    if (marked_) {
      (*take_)(event_);
    } else if (event_.fields.text("name") != "spillway_trace") {
      throw foreign("another tool has recorded it, and Perfetto may open it");
    } else if (event_.args.number("version") != format_version) {
      throw FileError(
          fmt::format("{} is a trace of version {:g}, and this release reads version {}", label_,
                      event_.args.number("version"), format_version));
    }
    marked_ = true;
    event_ = {};
  }

  FeedBuffer buffer_;
  std::string label_;
  const std::function<void(Event&)>* take_;
  int depth_ = 0;
  std::string key_;
  bool in_events_ = false;
  bool in_args_ = false;
  bool marked_ = false;
  Event event_;
};

}  // namespace

void read_events(const std::filesystem::path& path, const std::function<void(Event&)>& take) {
  EventParser(path, take).run();
}

}  // namespace spillway::detail::trace
