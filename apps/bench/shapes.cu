// Launches that relate arrays of different shapes, in core, beside a copy on the device.

#include "bench/bench.hpp"
#include "bench/noise.hpp"
#include "spillway/spillway.hpp"

namespace spillway::bench {
namespace {

/// The sum of the eight cells from a position's own.
struct Octet {
  SPILLWAY_ANY_CALLEE
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE float operator()(const Neighbours& u) const {
    return u(0, 0, 0) + u(0, 0, 1) + u(0, 1, 0) + u(0, 1, 1) + u(1, 0, 0) + u(1, 0, 1) +
           u(1, 1, 0) + u(1, 1, 1);
  }
};

/// Multiples of 2^-48 with exponents of all sizes, whose sums no double holds.
struct SquaredNoise {
  template <int N>
  SPILLWAY_HOST_DEVICE float operator()(const Index<N>& cell) const {
    const float value = Noise<float>{1}(cell);
    return value * value;
  }
};

struct Same {
  SPILLWAY_HOST_DEVICE float operator()(float value) const { return value; }
};

struct Widened {
  SPILLWAY_HOST_DEVICE double operator()(float value) const { return value; }
};

struct Centre {
  SPILLWAY_ANY_CALLEE
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE float operator()(const Neighbours& u) const {
    return u(0, 0, 0);
  }
};

struct Product {
  SPILLWAY_HOST_DEVICE float operator()(float a, float b) const { return a * b; }
};

struct Assign {
  SPILLWAY_HOST_DEVICE void operator()(float& to, float from) const { to = from; }
};

/// Times launches on one cube of noise, and checks some cells of what they make.
class ShapeTrials {
 public:
  explicit ShapeTrials(Bench& bench)
      : bench_(&bench),
        copy_(device_copy_rate(bench)),
        runtime_(MPI_COMM_SELF, bench.options),
        side_(1024 / bench.shrink),
        u_(generate("noise", runtime_, cube_of(side_), noise_)) {}

  void mappings() {
    const Shape<3> half = cube_of(side_ / 2);
    const auto twice = [](const Index<3>& i) { return Index<3>{2 * i[0], 2 * i[1], 2 * i[2]}; };
    run(
        "every second cell", 1.0 / 4 + 1.0 / 8,
        [&] { return map("thin", half, read(u_, every<2>), Same{}); },
        [&](const Index<3>& i) { return noise_(twice(i)); });
    run(
        "sums of 2 x 2 x 2 cells", 1 + 1.0 / 8,
        [&] {
          return map("halve", half, read(u_, every<2>, reach<0, 1, 0, 1, 0, 1>, clamp), Octet{});
        },
        [&](const Index<3>& i) {
          return Octet{}([&](int a, int b, int c) { return noise_(moved(twice(i), {a, b, c})); });
        });
    const auto coarse = generate("noise", runtime_, half, noise_);
    run(
        "each cell twice", 1 + 1.0 / 8,
        [&] { return map("double", u_.shape(), read(coarse, repeated<2>), Same{}); },
        [&](const Index<3>& i) { return noise_(Index<3>{i[0] / 2, i[1] / 2, i[2] / 2}); });

    const Index<3> corner{3, 5, 7};
    const Shape<3> inner = cube_of(side_ - 16);
    const double both =
        2 * static_cast<double>(Box<3>{{}, inner}.volume()) / static_cast<double>(u_.size());
    run(
        "a crop", both, [&] { return map("crop", inner, read(u_, at(corner)), Same{}); },
        [&](const Index<3>& i) { return noise_(moved(i, corner)); });
    const auto part = generate("noise", runtime_, inner, noise_);
    const auto clamped = [&](const Index<3>& i) {
      Index<3> cell;
      for (int k = 0; k < 3; ++k)
        cell[k] = std::clamp<std::int64_t>(i[k] - corner[k], 0, inner[k] - 1);
      return noise_(cell);
    };
    run(
        "padding", 1 + both / 2,
        [&] {
          return map("pad", u_.shape(), read(part, at(-3, -5, -7), star<0>, clamp), Centre{});
        },
        clamped);
    auto whole = map("pad", u_.shape(), read(part, at(-3, -5, -7), star<0>, clamp), Centre{});
    time("a write at an offset", both, 0.8, [&] {
      for_each("join", Box<3>{{}, inner}, write(whole, at(corner)), read(part), Assign{});
    });
    check("a write at an offset", whole, clamped);

    const auto flat = generate("noise", runtime_, Shape<2>{side_, side_}, noise_);
    run(
        "times a plane", 2,
        [&] { return map("flatten", read(u_), read(flat, along<1, 2>), Product{}); },
        [&](const Index<3>& i) { return noise_(i) * noise_(Index<2>{i[1], i[2]}); });
    const auto profile = generate("noise", runtime_, Shape<1>{side_}, noise_);
    run(
        "times a profile", 2,
        [&] { return map("weigh", read(u_), read(profile, along<0>), Product{}); },
        [&](const Index<3>& i) { return noise_(i) * noise_(Index<1>{i[0]}); });
  }

  template <int... Axes>
  void sums() {
    run(
        "sums over" + ((' ' + std::to_string(Axes)) + ...), 1,
        [&] { return sum(u_, over<Axes...>); },
        [&](const auto& i) { return fold<Axes...>(i, std::plus()); });
  }

  template <int Axis>
  void double_sums() {
    const auto wide = map("widen", read(u_), Widened{});
    run(
        "as FP64, sums over " + std::to_string(Axis), 2, [&] { return sum(wide, over<Axis>); },
        [&](const auto& i) { return fold<Axis>(i, std::plus()); });
  }

  template <int Axis>
  void maxima() {
    run(
        "maxima over " + std::to_string(Axis), 1, [&] { return max(u_, over<Axis>); },
        [&](const auto& i) { return fold<Axis>(i, std::ranges::max); });
  }

  void transposed(const Index<3>& order) {
    run(
        "transpose to " + std::to_string(order[0]) + ' ' + std::to_string(order[1]) + ' ' +
            std::to_string(order[2]),
        2, [&] { return transpose(u_, order); },
        [&](const Index<3>& i) {
          Index<3> cell;
          for (int k = 0; k < 3; ++k) cell[order[k]] = i[k];
          return noise_(cell);
        },
        0.7);
  }

 private:
  static Shape<3> cube_of(std::int64_t side) { return {side, side, side}; }

  static Index<3> moved(const Index<3>& i, const Index<3>& by) {
    return {i[0] + by[0], i[1] + by[1], i[2] + by[2]};
  }

  template <int... Axes, int N>
  [[nodiscard]] double fold(const Index<N>& kept, const auto& combine) const {
    __extension__ using Wide = __int128;
    Wide result = 0;
    for (std::int64_t n = 0; n < (N == 1 ? side_ * side_ : side_); ++n) {
      Index<3> cell;
      std::int64_t rest = n;
      for (int axis = 0, own = 0; axis < 3; ++axis) {
        cell[axis] =
            ((axis == Axes) || ...) ? std::exchange(rest, rest / side_) % side_ : kept[own++];
      }
      result = combine(result, static_cast<Wide>(noise_(cell) * 0x1p48));
    }
    return static_cast<double>(result) * 0x1p-48;
  }

  /// The work must move `cubes` times the cube's bytes.
  void time(const std::string& name, double cubes, double target,
            const std::function<void()>& work) {
    const double seconds = median_seconds([&] {
      work();
      runtime_.wait();
    });
    bench_->figures.add({"FP32 " + text_of(u_.shape()) + ", " + name,
                         cubes * rate(4 * u_.size(), seconds), "GB/s", "device copy", copy_,
                         bench_->target(target)});
  }

  template <class T, int N>
  void check(const std::string& name, const Array<T, N>& made, const auto& expected) const {
    std::vector<Index<N>> cells(16);
    for (std::size_t k = 1; k < cells.size(); ++k) {
      for (int axis = 0; axis < N; ++axis) {
        const std::int64_t extent = made.shape()[axis];
        cells[k][axis] =
            k == 1 ? extent - 1 : static_cast<std::int64_t>(scrambled(3 * k + axis) % extent);
      }
    }
    const std::vector<T> found = sample(made, cells).get();
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (found[k] != expected(cells[k])) throw Error('"' + name + "\" gave wrong values");
    }
  }

  void run(const std::string& name, double cubes, const auto& make, const auto& expected,
           double target = 0.8) {
    decltype(make()) made;
    time(name, cubes, target, [&] {
      made = {};
      made = make();
    });
    check(name, made, expected);
  }

  Bench* bench_;
  double copy_;
  Runtime runtime_;
  std::int64_t side_;
  SquaredNoise noise_;
  Array<float, 3> u_;
};

}  // namespace

void measure_shapes(Bench& bench) {
  if (bench.sized(24 * GiB) > bench.machine.device_budget)
    throw Skip("it needs 24 GiB of device memory");
  ShapeTrials trials(bench);
  trials.mappings();
  trials.sums<0>();
  trials.sums<1>();
  trials.sums<2>();
  trials.sums<0, 2>();
  trials.sums<1, 2>();
  trials.double_sums<0>();
  trials.maxima<0>();
  trials.maxima<2>();
  for (const Index<3>& order : {Index<3>{1, 0, 2}, {0, 2, 1}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}) {
    trials.transposed(order);
  }
}

}  // namespace spillway::bench
