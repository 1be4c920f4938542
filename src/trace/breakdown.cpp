#include "trace/breakdown.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace spillway::detail::trace {
namespace {

std::optional<State> state_of(const Label& label) {
  switch (label.kind) {
    case SpanKind::kernel:
    case SpanKind::copy: return State::computing;
    case SpanKind::upload: return State::upload;
    case SpanKind::download: return State::download;
    case SpanKind::message:
    case SpanKind::wait: return State::neighbour;
    case SpanKind::file: return State::disk;
    default: break;
  }
  // The driver stages pageable memory within the call, and the GPU sees only a part of that.
  if (label.name.starts_with("cuMemcpyHtoD")) return State::upload;
  if (label.name.starts_with("cuMemcpyDtoH")) return State::download;
  return std::nullopt;
}

/// Something begins or ends. A pass's edge changes no count.
struct Change {
  double time;
  State state;
  std::int8_t step;
};

/// Calls `visit(start, end)` from `time` to each change in turn, with `active` as it is meanwhile.
template <class Visit>
void follow(std::span<const Change> changes, double time, Shares& active, const Visit& visit) {
  for (const Change& change : changes) {
    if (change.time > time) visit(time, change.time);
    time = change.time;
    active[change.state] += change.step;
  }
}

}  // namespace

Breakdown::Breakdown(const Trace& trace, const Rank& rank) {
  std::vector<Change> changes{{trace.length, State::host, 0}};
  trace.each_span(rank, [&](const Span& span, const Label& label) {
    const std::optional<State> state = state_of(label);
    if (!state && label.kind != SpanKind::pass) return;
    const std::int8_t step = state ? 1 : 0;
    changes.push_back({span.start, state.value_or(State::host), step});
    changes.push_back({std::min(span.end(), trace.length), state.value_or(State::host),
                       static_cast<std::int8_t>(-step)});
  });
  std::ranges::sort(changes, {}, &Change::time);

  Shares active;  // How many spans of each state are open.
  double time = 0;
  for (auto first = changes.begin(); first != changes.end();) {
    auto last = std::find_if(first, changes.end(), [](const Change& c) { return c.step == 0; });
    if (last != changes.end()) ++last;
    const std::span<const Change> pass(first, last);
    std::array order{State::computing, State::neighbour, State::disk, State::upload,
                     State::download};
    Shares busy;
    Shares ahead = active;
    follow(pass, time, ahead, [&](double start, double end) {
      for (const State state : order) busy[state] += ahead[state] > 0 ? end - start : 0;
    });
    std::ranges::stable_sort(std::span(order).subspan(2), {}, [&](State s) { return -busy[s]; });
    follow(pass, time, active, [&](double start, double end) {
      const auto* cause = std::ranges::find_if(order, [&](State s) { return active[s] > 0; });
      add(cause != order.end() ? *cause : State::host, start, end);
    });
    time = pass.back().time;
    first = last;
  }
}

void Breakdown::add(State state, double start, double end) {
  total_[state] += (end - start) * microsecond;
  const auto label = static_cast<std::uint32_t>(state);
  if (spans_.empty() || spans_.back().label != label) spans_.push_back({start, 0, 0, label});
  spans_.back().duration = end - spans_.back().start;
}

Shares Breakdown::between(double start, double end) const {
  Shares shares;
  auto at = std::ranges::partition_point(spans_, [&](const Span& s) { return s.end() <= start; });
  for (; at != spans_.end() && at->start < end; ++at) {
    shares.seconds[at->label] +=
        (std::min(at->end(), end) - std::max(at->start, start)) * microsecond;
  }
  return shares;
}

}  // namespace spillway::detail::trace
