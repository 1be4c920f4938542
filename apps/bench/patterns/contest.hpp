#pragma once

// Times a lambda with staging and without, and kernels written by hand, on the same noise. They
// must all end in the same bits.

#include <functional>
#include <optional>
#include <string>

#include "bench/bench.hpp"
#include "bench/gpu.hpp"
#include "bench/noise.hpp"
#include "bench/patterns/tuned.hpp"
#include "spillway/launch.hpp"
#include "spillway/local.hpp"

namespace spillway::bench {

/// The least ratios that are wanted, if any.
struct Targets {
  std::optional<double> copy{};
  std::optional<double> direct{};
  std::optional<double> tuned{};
};

template <class T, int N>
class Contest {
 public:
  /// Advances `u`. `v` is other noise.
  using Step = std::function<void(Array<T, N>& u, const Array<T, N>& v)>;
  /// The same by hand. Returns where the result is: `u` or `spare`.
  using ByHand = std::function<T*(T* u, T* spare, const T* v)>;

  static constexpr int steps = 16;

  /// A step moves `arrays` times the bytes of one array.
  Contest(Bench& bench, std::string name, const Shape<N>& shape, int arrays)
      : bench_(&bench), name_(std::move(name)), shape_(shape), arrays_(arrays) {
    if (6 * bytes() > bench.machine.device_budget) {
      throw Skip("it needs " + format_bytes(6 * bytes()) + " of device memory");
    }
  }

  /// The direct version that counts is the faster of the library's and `plain`.
  void run(const Targets& targets, const Step& step, const ByHand& tuned, const ByHand& plain = {},
           const std::string& tuned_name = "hand-tuned") {
    const double copy = device_copy_rate(*bench_);
    const double staged = by_library(true, step);
    add("device copy", staged, copy, targets.copy);
    if (!bench_->on_gpu()) return;
    const double direct = by_library(false, step);
    const double plainly = plain ? by_hand(plain) : 0;
    add("direct", staged, std::max(direct, plainly), targets.direct,
        plain ? "--staging off " + rounded(direct) + ", a plain kernel " + rounded(plainly) : "");
    add(tuned_name, staged, by_hand(tuned), targets.tuned);
  }

 private:
  [[nodiscard]] std::size_t cells() const { return Box<N>{{}, shape_}.volume(); }
  [[nodiscard]] std::size_t bytes() const { return cells() * sizeof(T); }

  void add(const std::string& baseline_name, double value, double baseline,
           std::optional<double> target, const std::string& note = {}) const {
    bench_->figures.add({name_, value, "GB/s", baseline_name, baseline,
                         target ? bench_->target(*target) : std::nullopt, note});
  }

  /// The median of three runs after one to warm up, each on fresh noise.
  double timed(const std::function<void()>& prepare, const std::function<void()>& work) const {
    std::vector<double> times;
    for (int run = 0; run < 4; ++run) {
      prepare();
      const double seconds = seconds_of(work);
      if (run > 0) times.push_back(seconds);
    }
    return rate(bytes() * arrays_ * steps, median(times));
  }

  Array<T, N> noise(Runtime& runtime, std::uint64_t seed) const {
    return generate("noise", runtime, shape_, {.ranks = {1, 1, 1}}, Noise<T>{seed});
  }

  double by_library(bool staging, const Step& step) {
    Options options = bench_->options;
    options.staging = staging;
    Runtime runtime(MPI_COMM_SELF, options);
    Array<T, N> u;
    const Array<T, N> v = noise(runtime, 2);
    const auto prepare = [&] {
      u = noise(runtime, 1);
      runtime.wait();
    };
    const double speed = timed(prepare, [&] {
      for (int i = 0; i < steps; ++i) step(u, v);
      runtime.wait();
    });
#if SPILLWAY_CUDA_SOURCE
    if (bench_->on_gpu()) {
      const auto result = device_memory<T>(cells());
      export_to(Local(result.get(), u.domain()), u);
      require_same_bits(result.get());
    }
#endif
    return speed;
  }

#if SPILLWAY_CUDA_SOURCE
  double by_hand(const ByHand& step) {
    Runtime runtime(MPI_COMM_SELF, bench_->options);
    const std::array memory{device_memory<T>(cells()), device_memory<T>(cells()),
                            device_memory<T>(cells())};
    T* u = memory[0].get();
    T* spare = memory[1].get();
    const Box<N> all{{}, shape_};
    export_to(Local(memory[2].get(), all), noise(runtime, 2));
    const double speed = timed([&] { export_to(Local(u, all), noise(runtime, 1)); },
                               [&] {
                                 for (int i = 0; i < steps; ++i) {
                                   if (step(u, spare, memory[2].get()) != u) std::swap(u, spare);
                                 }
                                 check(cudaDeviceSynchronize());
                                 check(cudaGetLastError());
                               });
    require_same_bits(u);
    return speed;
  }

  void require_same_bits(const T* result) {
    const std::uint64_t digest = tuned::digest(result, bytes());
    if (digest != digest_.value_or(digest))
      throw Error(name_ + ": the versions give different bits");
    digest_ = digest;
  }
#else
  static double by_hand(const ByHand& /*step*/) { return 0; }
#endif

  Bench* bench_;
  std::string name_;
  Shape<N> shape_;
  int arrays_;
  std::optional<std::uint64_t> digest_;
};

}  // namespace spillway::bench
