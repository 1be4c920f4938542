// Loops of plain lambdas, fused and with --fuse off. The two must end in the same bits.

#include "bench/bench.hpp"
#include "bench/noise.hpp"
#include "bench/patterns/formulas.hpp"
#include "spillway/reduce.hpp"

namespace spillway::bench {
namespace {

template <class T>
using Field = Array<T, 3>;

/// The README's loop.
template <class T, class Edges>
void heat_step(Field<T>& u, const Edges& edges) {
  u = map("heat", read(u, star<1>, edges), SPILLWAY_KERNEL((auto t) {
            return T(0.4) * t(0, 0, 0) + T(0.1) * (t(-1, 0, 0) + t(1, 0, 0) + t(0, -1, 0) +
                                                   t(0, 1, 0) + t(0, 0, -1) + t(0, 0, 1));
          }));
}

void flat_heat_step(Array<double, 2>& u) {
  u = map("heat", read(u, star<1>, clamp), SPILLWAY_KERNEL((auto t) {
            return 0.6 * t(0, 0) + 0.1 * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1));
          }));
}

SPILLWAY_ANY_CALLEE
template <class Neighbours>
SPILLWAY_HOST_DEVICE double laplacian(const Neighbours& t) {
  return t(-1, 0, 0) + t(1, 0, 0) + t(0, -1, 0) + t(0, 1, 0) + t(0, 0, -1) + t(0, 0, 1) -
         6 * t(0, 0, 0);
}

void conduction_step(Field<double>& u, const Field<double>& conductivity) {
  u = map("conduction", read(u, star<1>, periodic), read(conductivity),
          SPILLWAY_KERNEL((auto t, double k) { return t(0, 0, 0) + 0.1 * k * laplacian(t); }));
}

void wave_step(Field<double>& now, Field<double>& old) {
  for_each("wave", update(old), read(now, star<1>, periodic),
           SPILLWAY_KERNEL((double& u, auto t) { u = 2 * t(0, 0, 0) - u + 0.1 * laplacian(t); }));
  std::swap(old, now);
}

void box_step(Field<float>& u, const Weights<27>& weights) {
  u = map("box", read(u, box<1>, periodic),
          SPILLWAY_KERNEL((auto t) { return box_sum(weights, t); }));
}

/// It is bound by computing, which the runtime has to find out.
void reaction_step(Array<double, 2>& u) {
  u = map("reaction", read(u, star<1>, periodic), SPILLWAY_KERNEL((auto t) {
            double x = 0.2 * (t(0, 0) + t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1));
            for (int i = 0; i < 40; ++i) x = 2.5 * x * (1 - x);
            return x;
          }));
}

struct Fingerprint {
  template <class T, int N>
  SPILLWAY_HOST_DEVICE std::uint64_t operator()(T value, const Index<N>& cell) const {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    std::uint64_t bits{std::bit_cast<Bits>(value)};
    for (int axis = 0; axis < N; ++axis) bits = scrambled(bits + cell[axis]);
    return bits;
  }
};

/// Gcell/s.
struct Rates {
  std::string name;
  double fused = 0;
  double unfused = 0;
};

/// `step(u, v)` advances `u`. `v` is other noise.
template <class T, int N>
Rates race(const Bench& bench, const std::string& what, Shape<N> shape, int steps,
           const std::function<void(Array<T, N>&, Array<T, N>&)>& step) {
  Rates rates{what + " on"};
  for (int axis = 0; axis < N; ++axis) {
    shape[axis] =
        std::max<std::int64_t>(shape[axis] / bench.shrink / (N == 2 ? bench.shrink / 2 + 1 : 1), 8);
    rates.name += (axis > 0 ? " x " : " ") + std::to_string(shape[axis]);
  }
  steps = std::max(steps / static_cast<int>(bench.shrink * bench.shrink), 8);
  std::optional<std::uint64_t> expected;
  for (const bool fused : {false, true}) {
    Options options = bench.options;
    if (!fused) options.fuse = Fuse::off;
    Runtime runtime(MPI_COMM_SELF, options);
    auto u = generate("noise", runtime, shape, Noise<T>{1});
    auto v = generate("noise", runtime, shape, Noise<T>{2});
    const double seconds = median_seconds(
        [&] {
          for (int i = 0; i < steps; ++i) step(u, v);
          runtime.wait();
        },
        3);
    (fused ? rates.fused : rates.unfused) = rate(u.size() * steps, seconds);
    const std::uint64_t bits = sum("bits", read(u), position, Fingerprint{}).get();
    if (bits != expected.value_or(bits)) throw Error(rates.name + ": fusing changes the bits");
    expected = bits;
  }
  return rates;
}

template <class T, class Edges>
Rates race_heat(const Bench& bench, const std::string& what, const Shape<3>& shape, int steps,
                const Edges& edges) {
  return race<T, 3>(bench, what, shape, steps,
                    [&](Field<T>& u, Field<T>& /*v*/) { heat_step(u, edges); });
}

}  // namespace

void measure_fusion(Bench& bench) {
  if (bench.sized(34 * GiB) > bench.machine.device_budget) {
    throw Skip("it needs 34 GiB of device memory");
  }
  const double copy = device_copy_rate(bench);
  const auto add = [&](const Rates& rates, const std::string& baseline_name,
                       std::optional<double> baseline, std::optional<double> target) {
    bench.figures.add({rates.name, rates.fused, "Gcell/s", baseline_name, baseline,
                       target ? bench.target(*target) : std::nullopt,
                       rounded(rates.unfused) + " unfused"});
  };
  const auto beside_unfused = [&](const Rates& rates, double target) {
    add(rates, "unfused", rates.unfused, target);
  };
  constexpr int steps = 24;
  const Shape<3> cube{1024, 1024, 1024};
  const Rates heat = race_heat<double>(bench, "FP64 heat", cube, steps, periodic);
  add(heat, "one step's roof", copy / 16, 2.7);
  for (const Rates& rates :
       {race_heat<double>(bench, "FP64 heat, clamp,", cube, steps, clamp),
        race_heat<double>(bench, "FP64 heat, constant,", cube, steps, constant(0.5)),
        race_heat<double>(bench, "FP64 heat", {1001, 1003, 1005}, steps, periodic)}) {
    add(rates, "periodic cube", heat.fused, 0.85);
  }
  add(race_heat<float>(bench, "FP32 heat", cube, steps, periodic), "one step's roof", copy / 8,
      2.5);
  add(race<double, 2>(bench, "FP64 heat, clamp,", {32768, 32768}, steps,
                      [](auto& u, auto& /*v*/) { flat_heat_step(u); }),
      "one step's roof", copy / 16, 5);

  beside_unfused(
      race<double, 3>(bench, "FP64 heat with a coefficient", cube, steps, conduction_step), 1.8);
  Weights<27> weights{};
  for (int i = 0; i < 27; ++i) weights[i] = static_cast<float>(i + 1) / 378;
  beside_unfused(race<float, 3>(bench, "FP32 27-point box", cube, steps,
                                [&](auto& u, auto& /*v*/) { box_step(u, weights); }),
                 1.4);
  beside_unfused(race<double, 3>(bench, "FP64 wave", cube, steps, wave_step), 1);
  beside_unfused(race<double, 2>(bench, "FP64 reaction of 125 operations", {8192, 8192}, 2 * steps,
                                 [](auto& u, auto& /*v*/) { reaction_step(u); }),
                 0.97);

  add(race_heat<double>(bench, "FP64 heat", {256, 256, 256}, 1000, periodic), "", {}, 350);
  add(race_heat<double>(bench, "FP64 heat", {64, 64, 64}, 4096, periodic), "", {}, 80);
}

}  // namespace spillway::bench
