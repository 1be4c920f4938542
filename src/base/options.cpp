#include "spillway/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway {
namespace {

template <class T>
T parse_choice(std::string_view text, std::initializer_list<std::pair<const char*, T>> choices) {
  const std::string word = detail::lower_case(detail::trim(text));
  std::string names;
  for (const auto& [name, value] : choices) {
    if (word == name) return value;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  throw UsageError(fmt::format("\"{}\" is not one of {}.", text, names));
}

template <class T, T Least, T Most = std::numeric_limits<T>::max()>
T parse_number(std::string_view text) {
  const std::string_view digits = detail::trim(text);
  T value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end() || value < Least || value > Most) {
    throw UsageError(fmt::format("\"{}\" is not a whole number from {} to {}.", text, Least, Most));
  }
  return value;
}

std::optional<double> to_real(std::string_view text) {
  const std::string_view digits = detail::trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc{} && end == digits.end() ? std::optional(value) : std::nullopt;
}

double parse_seconds(std::string_view text) {
  const double seconds = to_real(text).value_or(-1);
  if (seconds >= 0 && seconds <= 1e9) return seconds;
  throw UsageError(fmt::format("\"{}\" is not a number of seconds from 0 to 1e9.", text));
}

std::vector<double> parse_weights(std::string_view text) {
  if (detail::lower_case(detail::trim(text)) == "even") return {1};
  std::vector<double> weights;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t comma = std::min(text.find(',', at), text.size());
    const double weight = to_real(text.substr(at, comma - at)).value_or(0);
    if (std::isnan(weight) || weight < 1e-6 || weight > 1e6) {
      throw UsageError(
          fmt::format("\"{}\" is not even, or numbers from 1e-6 to 1e6 such as 3,1.", text));
    }
    weights.push_back(weight);
    at = comma + 1;
  }
  return weights;
}

std::uint64_t parse_rate(std::string_view text) {
  text = detail::trim(text);
  const std::uint64_t bytes =
      Budget::parse(text.substr(0, text.size() - (text.ends_with("/s") ? 2 : 0))).bytes_of(0);
  if (bytes == 0)
    throw UsageError(fmt::format("\"{}\" is not bytes a second, such as 12.5GB.", text));
  return bytes;
}

std::filesystem::path parse_path(std::string_view text) {
  if (text.empty()) throw UsageError("the path is empty.");
  return text;
}

std::string parse_name(std::string_view text) {
  if (text.empty()) throw UsageError("the name is empty.");
  return std::string(text);
}

DeviceKind parse_device(std::string_view text) {
  using enum DeviceKind;
  return parse_choice<DeviceKind>(text, {{"auto", automatic}, {"cuda", cuda}, {"cpu", cpu}});
}

Transport parse_transport(std::string_view text) {
  using enum Transport;
  return parse_choice<Transport>(text, {{"auto", automatic}, {"nccl", nccl}, {"mpi", mpi}});
}

LogLevel parse_level(std::string_view text) {
  using enum LogLevel;
  return parse_choice<LogLevel>(
      text, {{"quiet", quiet}, {"warning", warning}, {"info", info}, {"debug", debug}});
}

bool parse_switch(std::string_view text) {
  return parse_choice<bool>(text, {{"on", true},
                                   {"off", false},
                                   {"1", true},
                                   {"0", false},
                                   {"true", true},
                                   {"false", false},
                                   {"yes", true},
                                   {"no", false}});
}

Fuse parse_fuse(std::string_view text) {
  using enum Fuse;
  return parse_choice<Fuse>(text, {{"auto", automatic}, {"on", on}, {"off", off}});
}

StandIn parse_stand_in(std::string_view text) {
  using enum StandIn;
  return parse_choice<StandIn>(text, {{"off", off}, {"rim", rim}, {"ghosts", ghosts}});
}

struct Setting {
  Options::Flag flag;
  void (*assign)(Options&, std::string_view);
  bool (*is_set)(const Options&);
};

template <auto Field, auto Parse>
constexpr Setting setting(Options::Flag flag) {
  return {flag, [](Options& options, std::string_view text) { options.*Field = Parse(text); },
          [](const Options& options) { return (options.*Field).has_value(); }};
}

constexpr std::array settings{
    setting<&Options::device, parse_device>(
        {"device", "auto|cuda|cpu", "Where kernels run; auto takes a GPU if there is one", false}),
    setting<&Options::threads, parse_number<int, 1, 4096>>(
        {"threads", "N", "Threads per rank, for files and for CPU kernels", false}),
    setting<&Options::device_memory, Budget::parse>(
        {"device-memory", "SIZE", "Device memory per rank: 512MiB, 2G, 1.5 GB, 80%", false}),
    setting<&Options::host_memory, Budget::parse>(
        {"host-memory", "SIZE", "Pinned host memory per rank", false}),
    setting<&Options::scratch, parse_path>(
        {"scratch", "DIR", "Where data beyond the host budget goes", false}),
    setting<&Options::transport, parse_transport>(
        {"transport", "auto|nccl|mpi", "How ghosts travel; auto is NCCL if each rank has a GPU",
         false}),
    setting<&Options::weights, parse_weights>(
        {"weights", "W,W,...|even", "Fix each rank's part of the cells", false}),
    setting<&Options::timeout, parse_seconds>(
        {"timeout", "SECONDS", "End the job if a rank is silent so long; 0 is never", false}),
    setting<&Options::network, parse_rate>(
        {"network", "RATE", "What a rank can send in a second, for planning: 12.5GB", false}),
    setting<&Options::report, parse_path>(
        {"report", "FILE", "Write the run's figures as JSON", false}),
    setting<&Options::trace, parse_path>(
        {"trace", "FILE", "Record a timeline: run.json, or the page run.html", false}),
    setting<&Options::trace_blocks, parse_name>(
        {"trace-blocks", "LAUNCH|all", "With --trace: also where each block of its kernels ran",
         false}),
    setting<&Options::force, parse_switch>({"force", "", "Replace an existing output", false}),
    setting<&Options::log, parse_level>(
        {"log", "quiet|warning|info|debug", "What rank 0 says; debug shows each pass", false}),
    setting<&Options::check_bounds, parse_switch>(
        {"check-bounds", "", "Fail if a kernel reads outside its declared reach; slower", false}),
    setting<&Options::alone, parse_switch>(
        {"alone", "", "Run on one rank even if the launcher has started several processes", true}),
    setting<&Options::fuse, parse_fuse>(
        {"fuse", "auto|on|off", "Run repeated steps in one kernel; auto does where that pays",
         true}),
    setting<&Options::staging, parse_switch>(
        {"staging", "on|off", "With off, GPU kernels load each cell from global memory", true}),
    setting<&Options::tile_planes, parse_number<std::int64_t, 1, std::int64_t{1} << 40U>>(
        {"tile-planes", "N", "Stream every pass, in tiles of at most N planes", true}),
    setting<&Options::pass_launches, parse_number<int, 1, 512>>(
        {"pass-launches", "N", "Put N launches in a pass wherever they fit", true}),
    setting<&Options::stream_axis, parse_number<int, 0, 1>>(
        {"stream-axis", "0|1", "Stream along this axis wherever a pass can", true}),
    setting<&Options::shuffle, parse_number<std::uint64_t, 0>>(
        {"shuffle", "SEED", "Test mode: check plans, poison memory, shuffle CPU queues", true}),
    setting<&Options::slow_link, parse_rate>(
        {"slow-link", "RATE", "Test mode: send no more than this in a second, 10 us late", true}),
    setting<&Options::stand_in, parse_stand_in>(
        {"stand-in", "off|rim|ghosts", "Test mode: one rank is its own neighbour", true}),
};

const Setting* find(std::string_view name) {
  const auto* found = std::ranges::find(settings, name, [](auto& s) { return s.flag.name; });
  return found == settings.end() ? nullptr : found;
}

void assign(const Setting& setting, Options& options, std::string_view source,
            std::string_view text) {
  try {
    setting.assign(options, text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", source, error.what()));
  }
}

}  // namespace

std::span<const Options::Flag> Options::flags() {
  static constexpr auto all = [] {
    std::array<Flag, settings.size()> list{};
    std::ranges::transform(settings, list.begin(), &Setting::flag);
    return list;
  }();
  return all;
}

void Options::set(std::string_view name, std::string_view value) {
  const Setting* setting = find(name);
  if (setting == nullptr) throw UsageError(fmt::format("there is no option --{}", name));
  assign(*setting, *this, fmt::format("--{}", name), value);
}

void Options::take_flags(int& argc, char** argv) {
  int kept = std::min(argc, 1);
  bool flags_ended = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const std::size_t equals = word.find('=');
    flags_ended = flags_ended || word == "--";
    const Setting* setting =
        !flags_ended && word.starts_with("--") ? find(word.substr(0, equals).substr(2)) : nullptr;
    if (setting == nullptr) {
      argv[kept++] = argv[i];
    } else if (equals != std::string_view::npos) {
      set(setting->flag.name, word.substr(equals + 1));
    } else if (setting->flag.value.empty()) {
      set(setting->flag.name, "true");
    } else if (i + 1 < argc) {
      set(setting->flag.name, argv[++i]);
    } else {
      throw UsageError(fmt::format("{} needs a value: {}", word, setting->flag.value));
    }
  }
  if (kept < argc) argv[kept] = nullptr;
  argc = kept;
}

Options Options::with_environment() const {
  Options result = *this;
  for (const Setting& setting : settings) {
    std::string variable = "SPILLWAY_";
    for (const char c : setting.flag.name) {
      variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
    }
    const char* text = std::getenv(variable.c_str());
    if (text != nullptr && *text != '\0' && !setting.is_set(result)) {
      assign(setting, result, variable, text);
    }
  }
  return result;
}

}  // namespace spillway
