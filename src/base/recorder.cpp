#include "base/recorder.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/file_size_limit.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

void append_text(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void append_number(std::string& json, double value) {
  std::array<char, 32> digits{};
  if (!std::isfinite(value)) value = 0;
  const bool whole = std::abs(value) < 1e15 && value == std::trunc(value);
  json.append(digits.data(),
              whole ? std::to_chars(digits.begin(), digits.end(), std::llround(value)).ptr
                    : std::to_chars(digits.begin(), digits.end(), value).ptr);
}

void append_time(std::string& json, std::string_view key, std::int64_t nanoseconds) {
  append_number(json.append(",\"").append(key).append("\":"),
                static_cast<double>(nanoseconds) / 1000);
}

}  // namespace

Details& Details::text(std::string_view key, std::string_view value) {
  append_text(json_.append(json_.empty() ? "\"" : ",\"").append(key).append("\":"), value);
  return *this;
}

Details& Details::number(std::string_view key, double value) {
  append_number(json_.append(json_.empty() ? "\"" : ",\"").append(key).append("\":"), value);
  return *this;
}

std::int64_t Recorder::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::filesystem::path Recorder::part(const std::filesystem::path& folder, int rank, bool done) {
  return folder / (std::to_string(rank) + (done ? ".done" : ".open"));
}

Recorder::Recorder(Setup setup)
    : setup_(std::move(setup)),
      file_(std::fopen(part(setup_.folder, setup_.rank, false).c_str(), "wxe"), &std::fclose),
      spans_left_(most_spans / setup_.ranks),
      threads_{{std::this_thread::get_id(), "host"}} {
  if (!file_) {
    const std::string cause = std::generic_category().message(errno);
    throw FileError("cannot write a trace into \"" + setup_.folder.string() + "\": " + cause +
                    ".\nA trace's folder must be shared by all ranks.");
  }
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  begin_event('M', 0, "", "process_name");
  end_event(Details().text("name", "rank " + std::to_string(setup_.rank) + " on " + host.data()));
  write_out();
  ticker_ = std::thread([this] { serve(); });
}

Recorder::~Recorder() { close(); }

void Recorder::begin_event(char phase, int lane, std::string_view category, std::string_view name) {
  append_number(lines_.append(R"({"ph":")").append(1, phase).append(R"(","pid":)"), setup_.rank);
  append_number(lines_.append(R"(,"tid":)"), lane);
  if (!category.empty()) append_text(lines_.append(R"(,"cat":)"), category);
  append_text(lines_.append(R"(,"name":)"), name.substr(0, 1000));
}

void Recorder::end_event(const Details& details) {
  if (!details.json().empty()) lines_.append(R"(,"args":{)").append(details.json()).append("}");
  lines_ += "}\n";
  if (lines_.size() > 1U << 20U) write_out();
}

int Recorder::lane_number(std::string_view lane) {
  if (lane.empty()) {
    std::string& name = threads_[std::this_thread::get_id()];
    if (name.empty()) name = setup_.threads + ' ' + std::to_string(threads_.size() - 1);
    lane = name;
  }
  if (const auto known = lanes_.find(lane); known != lanes_.end()) return known->second;
  const int number = static_cast<int>(lanes_.size()) + 1;
  lanes_.emplace(lane, number);
  begin_event('M', number, "", "thread_name");
  end_event(Details().text("name", lane));
  return number;
}

void Recorder::span(SpanKind kind, std::string_view lane, std::string_view name, std::int64_t start,
                    std::int64_t end, const Details& details) {
  const std::scoped_lock lock(mutex_);
  if (!file_ || spans_left_ == 0) return;
  begin_event('X', lane_number(lane), span_kinds[static_cast<std::size_t>(kind)], name);
  append_time(lines_, "ts", start - setup_.origin);
  append_time(lines_, "dur", std::max<std::int64_t>(end - start, 0));
  end_event(details);
  if (--spans_left_ == 0) add_fact("full", {}, end);
}

void Recorder::add_fact(std::string_view name, const Details& details, std::int64_t time) {
  begin_event('i', 0, "fact", name);
  lines_ += R"(,"s":"p")";  // Of the process. Perfetto would take lane 0 for the rank's number.
  append_time(lines_, "ts", time - setup_.origin);
  end_event(details);
}

void Recorder::fact(std::string_view name, const Details& details, std::int64_t time) {
  const std::scoped_lock lock(mutex_);
  if (file_) add_fact(name, details, time);
}

void Recorder::write_out() {
  if (failure_.empty()) {
    written_ += lines_.size();
    if (written_ > file_size_limit()) {
      failure_ = "it is past the limit on a file's size (ulimit -f)";
    } else if (std::fwrite(lines_.data(), 1, lines_.size(), file_.get()) != lines_.size() ||
               std::fflush(file_.get()) != 0) {
      failure_ = std::generic_category().message(errno);
    }
  }
  lines_.clear();
}

void Recorder::before_writing(std::function<void()> collect) {
  const std::scoped_lock lock(ticking_);
  collect_ = std::move(collect);
}

void Recorder::serve() {
  std::unique_lock tick(ticking_);
  while (!wake_.wait_for(tick, std::chrono::milliseconds(500), [this] { return closing_; })) {
    if (collect_) collect_();
    const std::scoped_lock lock(mutex_);
    write_out();
  }
}

std::string Recorder::close() {
  if (!ticker_.joinable()) return failure_;
  {
    const std::scoped_lock lock(ticking_);
    closing_ = true;
  }
  wake_.notify_one();
  ticker_.join();
  const std::scoped_lock lock(mutex_);
  write_out();
  if (std::fclose(file_.release()) != 0 && failure_.empty())
    failure_ = std::generic_category().message(errno);
  if (failure_.empty()) {
    std::rename(part(setup_.folder, setup_.rank, false).c_str(),
                part(setup_.folder, setup_.rank, true).c_str());
  }
  return failure_;
}

}  // namespace spillway::detail
