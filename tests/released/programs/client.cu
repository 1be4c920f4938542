// A user's C++ program, written against release f8eb918. It is never edited.
//
// `released-cpp STEPS` goes on from the checkpoint in `kept`, if there is one, up to that step.
// It then tries the rest of the interface on the result, and prints one line for each part.

#include <array>
#include <atomic>
#include <iostream>
#include <spillway/spillway.hpp>
#include <string>

namespace sw = spillway;

namespace {

using Grid = sw::Array<double, 2>;
using Pair = std::array<float, 2>;
constexpr sw::Shape<2> shape{12, 10};
constexpr sw::Layout whole_rows{.ranks = {0, 1}, .scratch = true};

template <class... Values>
void say(const sw::Runtime& runtime, const char* part, const Values&... values) {
  if (runtime.rank() != 0) return;
  ((std::cout << part) << ... << (' ' + std::to_string(values))) << '\n';
}

Grid advanced(sw::Runtime& runtime, std::int64_t steps) {
  sw::Checkpoints checkpoints(runtime, "kept", "program: released-cpp\n");
  Grid u = sw::generate("start", runtime, shape, whole_rows, SPILLWAY_KERNEL((sw::Index<2> i) {
                          return static_cast<double>((7 * i[0] + i[1]) % 11);
                        }));
  sw::Array<Pair, 2> pairs(u, shape);
  std::int64_t step = 0;
  if (const auto last = checkpoints.resume()) {
    u = last->load<double, 2>("u", whole_rows);
    pairs = last->load<Pair, 2>("pairs", whole_rows);
    step = last->step();
    say(runtime, "resumed", step, last->state().size());
  }
  for (; step < steps; ++step) {
    u = sw::map("smooth", sw::read(u, sw::star<1>, sw::periodic), SPILLWAY_KERNEL((auto t) {
                  return 0.5 * t(0, 0) + 0.125 * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1));
                }));
    sw::for_each("count", sw::update(pairs), sw::position,
                 SPILLWAY_KERNEL((Pair& pair, sw::Index<2> i) {
                   pair[0] += 1;
                   pair[1] += static_cast<float>(i[1]);
                 }));
  }
  checkpoints.write(steps, {{"u", u}, {"pairs", pairs}}, std::string("a\0b", 3));
  sw::save(pairs, "pairs.npy", {.replace = true});
  sw::save(pairs, "pairs.h5", {sw::Format::hdf5, "cells/pairs", true, 0644});
  return u;
}

void reduce(sw::Runtime& runtime, const Grid& u) {
  const auto edges = sw::Edges<double>(sw::clamp).set(1, sw::mirror, sw::constant(2.0));
  const std::array<double, 2> weights{1, 3};
  const auto corners =
      sw::sum("corners", sw::read(u, sw::box<1>, edges), sw::table(weights), sw::operations(3),
              SPILLWAY_KERNEL((auto t, std::span<const double> w) {
                return w[0] * t(-1, -1) + w[1] * t(1, 1);
              }));
  const sw::Histogram counts = sw::histogram(u, 2, 0, 10).get();
  say(runtime, "reduce", sw::sum(u).get(), sw::min(u).get(), sw::max(u).get(), corners.get(),
      counts.counts[0]);
  const auto sums = sw::sweep("running sum", sw::forward<1>(0.0), sw::read(u),
                              SPILLWAY_KERNEL((double& sum, double x) { return sum += x; }));
  say(runtime, "pick", sw::sample(sums, {{3, 9}}).get()[0],
      sw::fetch(u, sw::Box<2>{{2, 1}, {9, 9}}, sw::Index<2>{3, 4}).get()[5]);
}

struct Doubling {
  sw::View<const double, 2> from;
  sw::View<double, 2> to;
  sw::Box<2> box;

  SPILLWAY_HOST_DEVICE void operator()(const sw::Team& team) const {
    const std::int64_t row = box.lo[0] + team.number();
    team.each(static_cast<int>(box.extent(1)),
              [&](int i) { to(row, box.lo[1] + i) = 2 * from(row, box.lo[1] + i); });
  }
};

void own_kernels_and_memory(sw::Runtime& runtime, const Grid& u) {
  Grid twice(u, shape);
  sw::for_each_tile("twice", sw::read(u), sw::write(twice), sw::workspace(8),
                    [](const sw::Tile<2>& tile, auto from, auto to) {
                      sw::for_each_team(tile, {.count = tile.box().extent(0)},
                                        Doubling{from, to, tile.box()});
                    });
  std::array<double, 120> cells{};
  sw::export_to(sw::Local(cells.data(), twice.domain()), twice);
  Grid again(runtime, shape);
  sw::import_from(sw::Local(cells.data(), again.owned(), again.domain()), again);
  say(runtime, "tiles", cells[17], sw::sum(again).get());
}

void files(sw::Runtime& runtime, const Grid& u) {
  sw::save_async(u, "u.npy", {.replace = true}).get();
  sw::save(u, "u.raw", {.replace = true});
  sw::Hdf5File file(runtime, "u.h5",
                    {.datasets = {{"u", sw::element_of<double>, {12, 10}}},
                     .attributes = {{"u", "dt", std::vector{0.25}}}},
                    {.replace = true});
  file.write("u", u);
  file.commit();
  const auto [element, extents] = sw::inspect(runtime, "u.h5", "u");
  const auto ones = sw::load_with<int>(runtime, shape, [](const sw::Box<2>& box, int* cells) {
    std::fill_n(cells, box.volume(), 1);
  });
  const auto pairs = sw::load<Pair, 2>(runtime, "pairs.h5", {"cells/pairs", whole_rows});
  say(runtime, "files", element.size, extents[0],
      sw::load_attribute(runtime, "u.h5", "u", "dt").value_or(std::vector{0.0})[0],
      sw::sum(sw::load<double, 2>(runtime, "u.npy")).get(),
      sw::sum(sw::load_raw<double, 2>(runtime, "u.raw", shape)).get(),
      sw::load_records<double>(runtime, "u.raw", {.offset = 16}).bytes, sw::sum(ones).get(),
      sw::sample(pairs, {{0, 7}}).get()[0][1]);
  try {
    sw::check_output(runtime, "u.npy");
  } catch (const sw::FileError&) {
    say(runtime, "refused");
  }
}

struct Greeting final : sw::Batch {
  explicit Greeting(std::atomic<int>& its_count) : count(&its_count) {}
  Load fill(std::span<std::byte> /*host*/, const std::atomic<bool>& /*stop*/) override {
    return {};
  }
  void compute(const sw::Worker& /*worker*/, std::span<const std::byte> /*in*/,
               std::span<std::byte> /*out*/) override {}
  void drain(std::span<const std::byte> /*host*/, const std::atomic<bool>& /*stop*/) override {
    ++*count;
  }
  std::atomic<int>* count;
};

void batches(sw::Runtime& runtime) {
  sw::Share share = sw::share_of(runtime, 9);
  std::atomic<int> drained = 0;
  sw::run_batches(runtime, "greet", [&](std::size_t /*bytes*/) -> std::unique_ptr<sw::Batch> {
    return share.first++ < share.end ? std::make_unique<Greeting>(drained) : nullptr;
  });
  int all = 0;
  for (const std::string& count : runtime.gather(std::to_string(drained))) all += std::stoi(count);
  say(runtime, "batches", all, runtime.any(runtime.statistics().passes > 0));
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 2) throw sw::UsageError("give the number of steps");
    const Grid u = advanced(runtime, std::stoi(argv[1]));
    reduce(runtime, u);
    own_kernels_and_memory(runtime, u);
    files(runtime, u);
    batches(runtime);
  });
}
