// Losses are those of the rank that the others wait for, since only its time is the run's.

#include "trace/findings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "trace/kernels.hpp"
#include "trace/words.hpp"

namespace spillway::detail::trace {
namespace {

constexpr double least_share = 0.1;
constexpr double least_seconds = 0.02;

/// Every program takes some time to start and to end.
constexpr double least_setup_share = 0.25;
constexpr double least_setup_seconds = 3;

/// What a pinned copy reaches over PCIe 4, and what any copy or kernel takes at least.
constexpr double pinned_rate = 25e9;
constexpr double copy_latency = 10e-6;
constexpr double shortest_kernel = 3e-6;

/// What makes a loop of short passes, and how many of the launches that end them are named.
constexpr double least_steps = 4;
constexpr double most_launches_in_step = 16;
constexpr std::size_t most_names = 3;

/// As `--device-memory` reads it, rounded up.
std::string budget_flag(double bytes) {
  const double mebibytes = std::ceil(bytes / MiB);
  const bool whole = std::fmod(mebibytes, 1024) == 0;
  return "--device-memory " + number_text(whole ? mebibytes / 1024 : mebibytes) +
         (whole ? "GiB" : "MiB");
}

struct Work {
  double count = 0;
  double seconds = 0;
  double bytes = 0;
};

class Detective {
 public:
  Detective(const Trace& trace, std::span<const Breakdown> breakdowns)
      : trace_(&trace), all_(breakdowns) {
    const auto critical = std::ranges::min_element(all_, {}, [](const Breakdown& each) {
      const Shares& total = each.total();
      return std::tuple(total[State::computing] == 0, total[State::neighbour],
                        -total[State::computing]);
    });
    states_ = &*critical;
    rank_ = &trace.ranks[critical - all_.begin()];
    left_ = states_->total();
    device_ = rank_->multiprocessors > 0 ? "GPU" : "device";
    who_ = all_.size() > 1 ? fmt::format("Rank {}'s {}", rank_->number, device_) : "The " + device_;
  }

  std::vector<Finding> run() && {
    result_every_step();
    starved_window();
    slow_rank();
    small_grids();
    pageable_copies();
    copies();
    disk();
    network();
    host();
    std::ranges::stable_sort(findings_, std::greater(), &Finding::seconds);
    return std::move(findings_);
  }

 private:
  [[nodiscard]] double run_seconds() const { return trace_->length * microsecond; }

  /// False if it is too small to mention.
  bool report(Finding finding) {
    if (finding.seconds < std::max(least_seconds, least_share * run_seconds())) return false;
    finding.saves = std::clamp(finding.saves, 0.0, finding.seconds);
    findings_.push_back(std::move(finding));
    return true;
  }

  template <class Wanted>
  [[nodiscard]] Work work_of(const Rank& rank, const Wanted& wanted) const {
    Work work;
    trace_->each_span(rank, [&](const Span& span, const Label& label) {
      if (!wanted(label)) return;
      work = {work.count + 1, work.seconds + span.duration * microsecond, work.bytes + span.bytes};
    });
    return work;
  }

  [[nodiscard]] Work work_of(const Rank& rank, SpanKind kind) const {
    return work_of(rank, [&](const Label& label) { return label.kind == kind; });
  }

  static bool is_copy(const Label& label) {
    return label.kind == SpanKind::upload || label.kind == SpanKind::download;
  }

  /// A streamed pass that the program has cut short by asking for a result.
  static bool is_cut_short(const Label& label) {
    return label.kind == SpanKind::pass && label.args.has("awaited") && label.args.has("budget") &&
           label.args.number("launches") <= most_launches_in_step;
  }

  void result_every_step() {
    Shares lost;
    Work passes;
    double launches = 0;
    std::set<std::string> names;
    const Args* last = nullptr;
    trace_->each_span(*rank_, [&](const Span& span, const Label& label) {
      if (!is_cut_short(label)) return;
      const Shares within = states_->between(span.start, span.end());
      for (const State state : {State::upload, State::download}) lost[state] += within[state];
      ++passes.count;
      launches += label.args.number("launches");
      if (names.size() < most_names)
        names.insert(fmt::format("\"{}\"", label.args.text("awaited")));
      last = &label.args;
    });
    if (last == nullptr || passes.count < least_steps) return;
    Finding finding{
        "get-every-step",
        fmt::format("The loop waits for the result of {} in every step", fmt::join(names, " and ")),
        lost.copies()};
    finding.detail = fmt::format(
        "Each get() ends a pass, and the cells that do not fit the device cross the bus again. "
        "There are {}, with {} launches each on average.",
        counted(passes.count, "such pass", "such passes"), number_text(launches / passes.count));
    finding.advice =
        "Call get() only every few dozen steps, or take a method that needs no sum in each step, "
        "such as Chebyshev's iteration.";
    if (last->number("fits") != 0 && last->number("better_budget") > last->number("budget")) {
      finding.advice += " Or give it enough device memory to hold the data.";
      finding.flags = {budget_flag(last->number("better_budget"))};
      finding.saves = lost.copies();
    }
    steps_explained_ = report(finding);
    if (!steps_explained_) return;
    for (const State state : {State::upload, State::download}) left_[state] -= lost[state];
  }

  /// The runtime has noted in each streamed pass what its cost model expects of a better plan.
  void starved_window() {
    Shares lost;
    Work passes;
    double gain = 0;
    double one_trip = 0;  // With any budget, the data crosses the bus once.
    const Args* neediest = nullptr;
    trace_->each_span(*rank_, [&](const Span& span, const Label& label) {
      if (label.kind != SpanKind::pass || label.args.number("gain") < least_share) return;
      if (steps_explained_ && is_cut_short(label)) return;
      const Shares within = states_->between(span.start, span.end());
      lost[State::computing] += within[State::computing] * (1 - label.args.number("useful"));
      for (const State state : {State::upload, State::download, State::host}) {
        lost[state] += within[state];
      }
      gain += label.args.number("gain") * span.duration * microsecond;
      one_trip = std::max(one_trip, within.copies());
      ++passes.count;
      if (neediest == nullptr ||
          label.args.number("better_budget") > neediest->number("better_budget"))
        neediest = &label.args;
    });
    if (neediest == nullptr) return;
    const Args& pass = *neediest;
    const bool fits = pass.number("fits") != 0;
    const double seconds = lost[State::computing] + lost.copies() + lost[State::host];
    // Data that does not fit needs as much pinned memory under any budget.
    const auto pins = [](const Label& label) { return label.name == "pin host memory"; };
    const double stays = one_trip + (fits ? 0 : work_of(*rank_, pins).seconds);
    Finding finding{"starved-window", "The window on the data is too small to hide the transfers",
                    seconds, std::min(gain, seconds - stays)};
    if (finding.saves < least_share * run_seconds() / 2) return;
    finding.detail = fmt::format(
        "The data streams through {} of device memory, in tiles of {} and with {} for each trip "
        "over the bus. In {} the {} waits {} for copies and {} for the host, and spends {} on the "
        "tiles' edges.",
        size_text(pass.number("budget")), counted(pass.number("tile_planes"), "plane"),
        counted(pass.number("launches"), "launch", "launches"),
        counted(passes.count, "such pass", "such passes"), device_, time_text(lost.copies()),
        time_text(lost[State::host]), time_text(lost[State::computing]));
    if (pass.number("better_budget") > pass.number("budget")) {
      finding.advice =
          fits ? "Give it enough device memory to hold the data."
               : "Give it more device memory, so that it does more with each byte it moves.";
      finding.flags = {budget_flag(pass.number("better_budget"))};
    }
    if (pass.has("forced")) {
      finding.advice += fmt::format("{}Leave out {}, and let the planner choose.",
                                    finding.advice.empty() ? "" : " ", pass.text("forced"));
    }
    if (finding.advice.empty()) return;
    if (rank_->multiprocessors == 0) allow_for_the_cache(finding);
    if (!report(finding)) return;
    for (const State state : {State::upload, State::download, State::host})
      left_[state] -= lost[state];
  }

  /// A small window lies in the CPU's cache. Outside it, kernels go no faster than the copies did.
  void allow_for_the_cache(Finding& finding) const {
    const Work copies = work_of(*rank_, is_copy);
    const Work kernels = work_of(*rank_, SpanKind::kernel);
    if (copies.bytes == 0) return;
    finding.saves -= std::max(kernels.bytes * copies.seconds / copies.bytes - kernels.seconds, 0.0);
    finding.advice +=
        " On the CPU device a larger window also leaves the cache, which costs some or all of the "
        "gain.";
  }

  void slow_rank() {
    std::vector<double> computing;
    std::vector<double> speeds;
    double all_work = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      computing.push_back(all_[i].total()[State::computing]);
      const double work = std::max(work_of(trace_->ranks[i], SpanKind::kernel).bytes, 1.0);
      speeds.push_back(computing[i] > 0 ? work / computing[i] : 0);
      all_work += computing[i] > 0 ? work : 0;
    }
    const std::size_t slowest = std::ranges::max_element(computing) - computing.begin();
    Work others;
    double waits = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (i == slowest || speeds[i] == 0) continue;
      others = {others.count + 1, others.seconds + computing[i]};
      const Shares& total = all_[i].total();
      waits += std::min(computing[slowest] - computing[i],
                        total[State::neighbour] + (trace_->uses_library ? 0 : total[State::host]));
    }
    if (others.count == 0) return;
    const Rank& rank = trace_->ranks[slowest];
    const double balanced = all_work / std::accumulate(speeds.begin(), speeds.end(), 0.0);
    Finding finding{"slow-rank",
                    fmt::format("Rank {} is slow, and the others wait for it", rank.number),
                    waits / others.count, computing[slowest] - balanced};
    finding.detail = fmt::format(
        "The device of {} computes for {}, and the others for {} on average.", rank.name,
        time_text(computing[slowest]), time_text(others.seconds / others.count));
    finding.advice = "Give it less of the work, or see whether its device is shared or throttled.";
    if (trace_->uses_library && speeds.size() <= 64 && std::ranges::min(speeds) > 0) {
      std::string weights;
      for (const double speed : speeds)
        weights += ',' + number_text(speed / std::ranges::min(speeds));
      finding.flags = {"--weights " + weights.substr(1)};
    }
    report(finding);
  }

  void small_grids() {
    const std::vector<KernelTotal> kernels = total_kernels(*trace_, {rank_, 1});
    double busy = work_of(*rank_, SpanKind::copy).seconds;
    double unused = 0;
    for (const KernelTotal& kernel : kernels) {
      busy += kernel.seconds;
      unused += kernel.unused_seconds;
    }
    if (unused == 0) return;
    // Kernels on other streams fill what one leaves.
    const double real = std::clamp((left_[State::computing] - busy + unused) / unused, 0.0, 1.0);
    for (const KernelTotal& kernel : kernels) {
      if (!kernel.fit) continue;
      const GridFit& fit = *kernel.fit;
      const double seconds = real * kernel.unused_seconds;
      const bool ragged = fit.waves > 1;
      report(
          {ragged ? "last-wave" : "small-grid",
           ragged ? fmt::format("The last wave of \"{}\" leaves the GPU part empty", kernel.title())
                  : fmt::format("The grid of \"{}\" is too small for the GPU", kernel.title()),
           seconds, std::min(seconds, kernel.seconds - kernel.calls * shortest_kernel),
           fmt::format("It has {} of {} for {}, which keeps about {} of the GPU busy in {}.",
                       counted(fit.blocks(), "block"),
                       counted(fit.block[0] * fit.block[1] * fit.block[2], "thread"),
                       counted(fit.multiprocessors, "multiprocessor"), percent_text(fit.use),
                       counted(kernel.calls, "call")),
           ragged
               ? "Split the work into more and shorter blocks."
               : fmt::format("Launch at least {}: give each thread less to do, or each launch more "
                             "data. On a larger problem or fewer GPUs the grid may grow by itself.",
                             counted(fit.blocks() / fit.waves, "block"))});
    }
  }

  void pageable_copies() {
    const Work pageable = work_of(*rank_, [](const Label& label) {
      return is_copy(label) && label.args.text("memory") == "pageable";
    });
    if (pageable.seconds == 0) return;
    const double share = pageable.seconds / work_of(*rank_, is_copy).seconds;
    const double seconds = share * left_.copies();
    if (!report(
            {"pageable-copies", who_ + " stands idle during copies of pageable memory", seconds,
             seconds - pageable.bytes / pinned_rate - pageable.count * copy_latency,
             fmt::format("{} move in {} from or to ordinary host memory. The driver passes each "
                         "through a buffer of its own, and the calling thread waits meanwhile.",
                         size_text(pageable.bytes), counted(pageable.count, "copy", "copies")),
             "Allocate these buffers with cudaMallocHost (in PyTorch, pin_memory=True). Then copy "
             "with cudaMemcpyAsync on a second stream, so that kernels run at the same time."})) {
      return;
    }
    for (const State state : {State::upload, State::download}) left_[state] *= 1 - share;
  }

  void copies() {
    report({"copies", who_ + " waits for copies to and from the host", left_.copies(), 0,
            fmt::format("{} go up and {} come down, and there is too little computing beside them "
                        "to hide that.",
                        size_text(work_of(*rank_, SpanKind::upload).bytes),
                        size_text(work_of(*rank_, SpanKind::download).bytes)),
            trace_->uses_library
                ? "Do more with the data for each trip: record more launches before you read a "
                  "result or save. On more ranks, each bus carries less."
                : "Keep the data on the GPU between kernels, or copy the next piece on a second "
                  "stream while a kernel works on this one."});
  }

  void disk() {
    const Work all = work_of(*rank_, SpanKind::file);
    const Work scratch = work_of(*rank_, [](const Label& label) {
      return label.kind == SpanKind::file && label.name.ends_with("scratch");
    });
    Finding finding{"slow-disk", who_ + " waits for the disk", left_[State::disk]};
    if (finding.seconds == 0) return;
    finding.detail = fmt::format("It reads and writes {}, which is {} for the time that it waits.",
                                 size_text(all.bytes), rate_text(all.bytes / finding.seconds));
    finding.advice = "Put the files on a faster disk, or save less or less often.";
    if (scratch.seconds > all.seconds / 2) {
      finding.detail +=
          fmt::format(" {} of that is scratch, for data that does not fit host memory.",
                      size_text(scratch.bytes));
      finding.advice =
          "Raise --host-memory or run on more nodes, so that the data stays in memory. "
          "Failing that, point --scratch at a faster disk.";
    }
    report(finding);
  }

  void network() {
    const Work messages = work_of(*rank_, SpanKind::message);
    report(
        {"network", "Every rank waits for the others", left_[State::neighbour], 0,
         fmt::format("Rank {} waits the least. It has {}{}. Either the network is slow, or the "
                     "ranks take turns at being late.",
                     rank_->number, counted(messages.count, "message"),
                     messages.bytes > 0 ? " of " + size_text(messages.bytes) + " in all" : ""),
         trace_->uses_library
             ? "Give each rank more cells, which hides the exchange better. See that "
               "spillway-info shows the transport that you expect, and that no ranks share cores."
             : "Give each rank more work, or compute while the messages travel."});
  }

  void host() {
    const std::vector<Span>& states = states_->spans();
    const auto computes = [](const Span& span) { return span.label == 0; };
    const auto first = std::ranges::find_if(states, computes);
    if (first == states.end()) return;
    const double start = first->start;
    const double end = std::ranges::find_if(states.rbegin(), states.rend(), computes)->end();
    double setup = states_->total()[State::host] - states_->between(start, end)[State::host];
    trace_->each_span(*rank_, [&](const Span& span, const Label& label) {
      const bool once = label.name == "pin host memory" || label.name.starts_with("cuModuleLoad") ||
                        label.name.starts_with("cuLibraryLoad");
      if (once && span.start >= start && span.end() <= end) {
        setup += states_->between(span.start, span.end())[State::host];
      }
    });
    setup = std::min(setup, left_[State::host]);
    if (setup >= std::max(least_setup_seconds, least_setup_share * run_seconds())) {
      report({"setup", who_ + " is idle while the program starts and ends", setup, 0,
              fmt::format("Its first kernel comes after {}, and its last {} before the end. "
                          "Loading code and pinning memory count here too.",
                          time_text(start * microsecond),
                          time_text((trace_->length - end) * microsecond)),
              "Do more in each run, or move the preparation of the data to the device."});
    }
    host_between_kernels(left_[State::host] - setup);
  }

  void host_between_kernels(double seconds) {
    const Work kernels = work_of(*rank_, SpanKind::kernel);
    const Work allocations = work_of(*rank_, [](const Label& label) {
      return label.name.starts_with("cuMemAlloc") || label.name.starts_with("cuMemFree") ||
             label.name.starts_with("cuMemHost") || label.name == "allocate device memory";
    });
    if (kernels.count == 0) return;
    Finding finding{"host", who_ + " waits for the host to give it work", seconds};
    finding.detail =
        fmt::format("It runs {} of {} on average, with {} between them.",
                    counted(kernels.count, "kernel"), time_text(kernels.seconds / kernels.count),
                    time_text(std::max(seconds, 0.0) / kernels.count));
    if (allocations.seconds > seconds / 2) {
      finding.detail +=
          fmt::format(" Allocating and freeing take {}.", time_text(allocations.seconds));
      finding.advice = "Allocate memory once, before the loop, and use it again.";
    } else if (seconds / kernels.count < 50e-6) {
      finding.advice = fmt::format(
          "Launch fewer and larger kernels: join neighbouring ones{}, or give each more data.",
          trace_->uses_library ? "" : ", capture them in a CUDA graph");
    } else {
      finding.advice =
          "Launch the next work before you wait for a result, and move the host's own "
          "work out of the loop or to the device.";
    }
    report(finding);
  }

  const Trace* trace_;
  std::span<const Breakdown> all_;
  const Breakdown* states_;
  const Rank* rank_;
  Shares left_;  ///< What no finding has explained yet.
  bool steps_explained_ = false;
  std::string device_;
  std::string who_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_losses(const Trace& trace, std::span<const Breakdown> breakdowns) {
  if (trace.blind || breakdowns.empty()) return {};
  return Detective(trace, breakdowns).run();
}

}  // namespace spillway::detail::trace
