#include "weno/output/past.hpp"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iterator>
#include <set>
#include <sstream>

#include "spillway/error.hpp"

namespace spillway::weno {
namespace {

constexpr std::string_view snapshot_prefix = "snapshot-";

/// The numbers of the snapshots among rank 0's `names`.
std::set<std::int64_t> shared_numbers(Runtime& runtime, const std::vector<std::string>& names) {
  std::string listed;
  for (const std::string& name : names) {
    if (const auto number = snapshot_number(name); number && name.ends_with(".vtkhdf"))
      listed += std::to_string(*number) + ' ';
  }
  std::istringstream text(runtime.gather(listed)[0]);
  return {std::istream_iterator<std::int64_t>(text), {}};
}

/// A file that cannot be read is of no run's past.
double time_in(Runtime& runtime, const std::filesystem::path& snapshot) {
  try {
    return moment_in(runtime, snapshot).time;
  } catch (const FileError&) {
    return HUGE_VAL;
  }
}

}  // namespace

std::string numbered(std::string_view stem, std::int64_t number) {
  std::ostringstream name;
  name << stem << '-' << std::setfill('0') << std::setw(4) << number;
  return name.str();
}

std::string snapshot_stem(std::int64_t number) { return numbered("snapshot", number); }

std::optional<std::int64_t> snapshot_number(const std::filesystem::path& name) {
  const std::string stem = name.stem();
  std::int64_t number = -1;
  if (stem.starts_with(snapshot_prefix))
    std::from_chars(&stem[snapshot_prefix.size()], stem.data() + stem.size(), number);
  return number >= 0 && stem == snapshot_stem(number) ? std::optional(number) : std::nullopt;
}

Past::Past(Runtime& runtime, const std::filesystem::path& folder, double time,
           const std::vector<std::string>& names, const std::vector<std::string>& own) {
  const std::set<std::int64_t> candidates = shared_numbers(runtime, own);
  for (const std::int64_t number : shared_numbers(runtime, names)) {
    const double its_time = candidates.contains(number)
                                ? time_in(runtime, folder / (snapshot_stem(number) + ".vtkhdf"))
                                : HUGE_VAL;
    if (its_time < time || same_but_for_rounding(its_time, time)) {
      times_[number] = its_time;
    } else {
      stale_.push_back(number);
    }
  }
}

std::optional<std::int64_t> Past::place_for(std::int64_t number, double time) {
  if (!shift_) {
    const auto is_now = [&](const auto& each) { return same_but_for_rounding(each.second, time); };
    if (std::ranges::any_of(times_, is_now)) return std::nullopt;
    // With a new interval, the clock's number may be taken, or leave a stale snapshot before it.
    const std::int64_t next = times_.empty() ? number : times_.rbegin()->first + 1;
    const auto is_skipped = [&](std::int64_t other) { return other >= next && other < number; };
    shift_ = number < next || std::ranges::any_of(stale_, is_skipped) ? next - number : 0;
  }
  return number + *shift_;
}

}  // namespace spillway::weno
