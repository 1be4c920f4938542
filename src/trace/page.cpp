// The page gets JSON, and the spans as columns in base64: starts, durations and bytes as float64
// and labels as uint32, lane after lane. page/20_spans.js reads them.

#include "trace/page.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "trace/page_text.hpp"
#include "trace/words.hpp"

namespace spillway::detail::trace {
namespace {

static_assert(std::endian::native == std::endian::little);

using Json = nlohmann::ordered_json;

/// They make a page of 150 MB, which a browser still opens.
constexpr std::size_t most_drawn = 4'000'000;

struct ShownLane {
  int rank;
  std::string name;
  std::span<const Span> spans;
  std::size_t first_label;
};

/// The states' labels follow the trace's own.
std::vector<ShownLane> lanes_of(Summary& summary) {
  Trace& trace = summary.trace;
  std::vector<ShownLane> lanes;
  for (std::size_t i = 0; i < trace.ranks.size(); ++i) {
    const Rank& rank = trace.ranks[i];
    lanes.push_back({rank.number, "state", summary.breakdowns[i].spans(), trace.labels.size()});
    for (const Lane& lane : rank.lanes) lanes.push_back({rank.number, lane.name, lane.spans, 0});
  }
  const auto count = [&] {
    std::size_t sum = 0;
    for (const ShownLane& lane : lanes) sum += lane.spans.size();
    return sum;
  };
  if (count() <= most_drawn) return lanes;
  double until = trace.length;
  while (count() > most_drawn) {
    until = until > 1 ? 0.95 * until : 0;
    for (ShownLane& lane : lanes) {
      lane.spans = {lane.spans.begin(),
                    std::ranges::lower_bound(lane.spans, until, {}, &Span::start)};
    }
  }
  trace.notes.push_back("The timeline has room for the first " + time_text(until * microsecond) +
                        " only. All else on this page is of the whole run.");
  return lanes;
}

Json blocks_json(const Rank& rank, const BlockTable& table) {
  const auto column = [&](std::size_t index, double unit) {
    Json values = Json::array();
    for (const auto& row : table.rows) {
      values.push_back(unit == 1 ? Json(row[index]) : Json(static_cast<double>(row[index]) / unit));
    }
    return values;
  };
  return {{"name", table.launch},
          {"rank", rank.number},
          {"multiprocessors", rank.multiprocessors},
          {"threads", table.threads},
          {"total", table.total},
          {"sm", column(0, 1)},
          {"start", column(1, 1000)},
          {"end", column(2, 1000)},
          {"busy", column(3, 1)}};
}

std::string data_of(const Summary& summary, const std::vector<ShownLane>& lanes) {
  Json data{{"summary", Json::parse(summary.json())},
            {"lanes", Json::array()},
            {"labels", Json::array()},
            {"blocks", Json::array()}};
  for (const ShownLane& lane : lanes) {
    data["lanes"].push_back(
        {{"rank", lane.rank}, {"name", lane.name}, {"count", lane.spans.size()}});
  }
  for (const Label& label : summary.trace.labels) {
    Json args = Json::object();
    for (const auto& [key, value] : label.args.values) {
      args[key] = std::visit([](const auto& each) { return Json(each); }, value);
    }
    const std::string_view kind = span_kinds[static_cast<std::size_t>(label.kind)];
    data["labels"].push_back({{"name", label.name}, {"kind", kind}, {"args", args}});
  }
  for (const std::string_view state : state_names) {
    data["labels"].push_back(
        {{"name", state}, {"kind", fmt::format("state-{}", state)}, {"args", Json::object()}});
  }
  for (const Rank& rank : summary.trace.ranks) {
    for (const BlockTable& table : rank.blocks) data["blocks"].push_back(blocks_json(rank, table));
  }
  std::string text;
  for (const char letter : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    letter == '<' ? text += "\\u003c" : text += letter;  // Nothing in it can end its element.
  }
  return text;
}

std::string base64(std::string bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  bytes.resize((bytes.size() + 2) / 3 * 3);  // The page ignores what follows the columns.
  std::string text;
  text.reserve(bytes.size() / 3 * 4);
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    unsigned group = 0;
    for (std::size_t k = 0; k < 3; ++k)
      group = group << 8U | static_cast<unsigned char>(bytes[i + k]);
    for (const unsigned shift : {18U, 12U, 6U, 0U}) text += digits[group >> shift & 63U];
  }
  return text;
}

std::string columns_of(const std::vector<ShownLane>& lanes) {
  std::string bytes;
  const auto add = [&](auto value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  for (const auto column : {&Span::start, &Span::duration, &Span::bytes}) {
    for (const ShownLane& lane : lanes) {
      for (const Span& span : lane.spans) add(span.*column);
    }
  }
  for (const ShownLane& lane : lanes) {
    for (const Span& span : lane.spans)
      add(static_cast<std::uint32_t>(lane.first_label + span.label));
  }
  return bytes;
}

}  // namespace

void write_page(Summary summary, Output& output) {
  const std::vector<ShownLane> lanes = lanes_of(summary);
  const PageText text = page_text();
  std::string_view rest = text.html;
  const auto write_until = [&](std::string_view mark) {
    const std::size_t at = rest.find(mark);
    output.write(rest.substr(0, at));
    rest.remove_prefix(at + mark.size());
  };
  write_until("@STYLE@");
  output.write(text.style);
  write_until("@DATA@");
  output.write(data_of(summary, lanes));
  write_until("@SPANS@");
  output.write(base64(columns_of(lanes)));
  write_until("@SCRIPT@");
  for (const std::string_view script : text.scripts) output.write(script);
  output.write(rest);
}

}  // namespace spillway::detail::trace
