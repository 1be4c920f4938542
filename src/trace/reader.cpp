#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <tuple>

#include "base/text.hpp"
#include "io/file.hpp"
#include "trace/events.hpp"
#include "trace/trace.hpp"
#include "trace/words.hpp"

namespace spillway::detail::trace {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Several processes of one recorded rank each have a rank's allowance of spans.
constexpr std::uint64_t most_events = 4 * most_spans;

/// Builds a trace from its events, which come in any order.
class Assembler {
 public:
  explicit Assembler(const std::filesystem::path& path) : label_(in_quotes(path)) {}

  void take(Event& event) {
    if (++events_ > most_events) {
      throw FileError(fmt::format("{} has more than {} events", label_, most_events));
    }
    const std::string phase = event.fields.text("ph");
    const std::string name = event.fields.text("name");
    Process& process = processes_[static_cast<int>(field(event, "pid", 0, 1 << 30))];
    const auto lane = static_cast<int>(field(event, "tid", 0, 1 << 30));
    if (phase == "X") {
      process.lanes[lane].spans.push_back(span_of(event));
    } else if (phase == "i") {
      take_fact(process, name, event.args, field(event, "ts", -1e15, 1e15));
    } else if (phase == "M" && name == "process_name") {
      process.rank.name = event.args.text("name");
    } else if (phase == "M" && name == "thread_name") {
      process.lanes[lane].name = event.args.text("name");
    }
  }

  Trace finish() && {
    if (begin_ == never) begin_ = 0;
    trace_.length = std::max(std::min(end_, full_at_) - begin_, 0.0);
    std::vector<int> unfinished;
    for (auto& [number, process] : processes_) {
      Rank& rank = trace_.ranks.emplace_back(std::move(process.rank));
      rank.number = number;
      if (rank.name.empty()) rank.name = fmt::format("rank {}", number);
      for (auto& [id, lane] : process.lanes) {
        settle(lane.spans);
        if (!lane.spans.empty()) rank.lanes.push_back(std::move(lane));
      }
      std::ranges::stable_sort(rank.lanes, {}, [&](const Lane& lane) { return place_of(lane); });
      if (!process.ended) unfinished.push_back(number);
    }
    if (!unfinished.empty()) {
      note(fmt::format(
          "The record of rank {}{} was not closed, so its last half second may be missing.",
          unfinished[0],
          unfinished.size() > 1 ? fmt::format(" and {} more", unfinished.size() - 1) : ""));
    }
    if (full_at_ != never) {
      note(fmt::format("The trace filled up after {}, and shows no more of the run.",
                       time_text(trace_.length * microsecond)));
    }
    if (clock_error_ > 0) note("The hosts' clocks agree to " + time_text(clock_error_) + '.');
    return std::move(trace_);
  }

 private:
  struct Process {
    Rank rank;
    std::map<int, Lane> lanes;
    bool ended = false;
  };

  [[nodiscard]] FileError damaged(const std::string& what) const {
    return FileError{fmt::format("{} is damaged: event {} {}", label_, events_ + 1, what)};
  }

  [[nodiscard]] double field(const Event& event, const char* key, double least, double most) const {
    const double value = event.fields.number(key);
    if (value < least || value > most || !event.fields.text(key).empty()) {
      throw damaged(fmt::format("has an impossible \"{}\"", key));
    }
    return value;
  }

  Span span_of(Event& event) {
    if (!event.fields.has("ts") || !event.fields.has("dur")) throw damaged("has no times");
    Span span{field(event, "ts", -1e15, 1e15), field(event, "dur", 0, 1e15),
              std::clamp(event.args.number("bytes"), 0.0, 1e18)};
    begin_ = std::min(begin_, span.start);
    end_ = std::max(end_, span.end());
    event.args.values.erase("bytes");
    const auto* known = std::ranges::find(span_kinds, event.fields.text("cat"));
    const SpanKind kind = known != span_kinds.end()
                              ? static_cast<SpanKind>(known - span_kinds.begin())
                              : SpanKind::host;
    const auto [entry, is_new] = labels_.try_emplace(
        {kind, event.fields.text("name"), std::move(event.args)}, trace_.labels.size());
    if (is_new)
      trace_.labels.push_back({kind, std::get<1>(entry->first), std::get<2>(entry->first)});
    span.label = entry->second;
    return span;
  }

  void take_fact(Process& process, const std::string& name, const Args& args, double time) {
    if (name == "program") {
      if (trace_.program.empty()) trace_.program = args.text("text");
      if (args.has("recorded")) trace_.uses_library = false;
      clock_error_ = std::max(clock_error_, args.number("clock_error"));
      begin_ = std::min(begin_, time);
    } else if (name == "device") {
      process.rank.device = args.text("text");
      if (!args.has("multiprocessors")) return;
      process.rank.multiprocessors = std::clamp(args.number("multiprocessors"), 1.0, 4096.0);
      process.rank.peak_bandwidth = args.number("peak_bandwidth");
    } else if (name == "failure") {
      // The ranks that only follow the one that failed say so later.
      if (time < failed_at_) trace_.failure = args.text("text");
      failed_at_ = std::min(failed_at_, time);
    } else if (name == "note") {
      note(args.text("text"));
    } else if (name == "blind") {
      trace_.blind = true;
    } else if (name == "full") {
      full_at_ = std::min(full_at_, time);
    } else if (name == "end") {
      process.ended = true;
      end_ = std::max(end_, time);
    } else if (name == "blocks") {
      process.rank.blocks.push_back(table_of(args));
    }
  }

  [[nodiscard]] BlockTable table_of(const Args& args) const {
    BlockTable table{args.text("text"), args.number("threads"), args.number("total"), {}};
    const std::string text = args.text("table");
    const char* const end = text.data() + text.size();
    for (const char* at = text.data(); at != end;) {
      for (std::int64_t& value : table.rows.emplace_back()) {
        const auto [next, error] = std::from_chars(at, end, value);
        if (error != std::errc{} || value < 0) throw damaged("has a wrong table of blocks");
        at = next == end ? end : next + 1;
      }
    }
    return table;
  }

  void note(const std::string& text) {
    if (trace_.notes.size() < 20 && std::ranges::count(trace_.notes, text) == 0) {
      trace_.notes.push_back(text);
    }
  }

  void settle(std::vector<Span>& spans) const {
    for (Span& span : spans) span.start -= begin_;
    std::erase_if(spans, [&](const Span& span) { return span.start > trace_.length; });
    for (Span& span : spans) span.duration = std::min(span.duration, trace_.length - span.start);
    std::ranges::sort(spans, {}, [](const Span& s) { return std::pair(s.start, -s.duration); });
  }

  /// The device's lanes come first, and those of files last.
  [[nodiscard]] int place_of(const Lane& lane) const {
    constexpr std::array<std::string_view, 3> queues{"compute", "upload", "download"};
    const auto queue = static_cast<int>(std::ranges::find(queues, lane.name) - queues.begin());
    const SpanKind kind = trace_.labels[lane.spans[0].label].kind;
    if (queue < 3 || kind <= SpanKind::copy) return queue;
    if (lane.name == "host") return 4;
    return kind == SpanKind::file ? 6 : 5;
  }

  std::string label_;
  Trace trace_;
  std::map<int, Process> processes_;
  std::map<std::tuple<SpanKind, std::string, Args>, std::uint32_t> labels_;
  std::uint64_t events_ = 0;
  double begin_ = never;
  double end_ = -never;
  double full_at_ = never;
  double failed_at_ = never;
  double clock_error_ = 0;
};

}  // namespace

Trace read_trace(const std::filesystem::path& path) {
  Assembler assembler(path);
  read_events(path, [&](Event& event) { assembler.take(event); });
  return std::move(assembler).finish();
}

}  // namespace spillway::detail::trace
