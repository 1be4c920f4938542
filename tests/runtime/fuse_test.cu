// What the random chains do not reach of fused steps: other forms and cells, and arrays with many
// tiles. Each program must give the bits of its unfused steps, and is seen to be fused.

#include <gtest/gtest.h>

#include <cmath>

#include "runtime/scramble.hpp"
#include "spillway/spillway.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

template <class T, int N>
struct Ripple {
  SPILLWAY_HOST_DEVICE T operator()(const Index<N>& cell) const {
    return static_cast<T>(mix(7, cell) % 251);
  }
};

/// `program` returns an array. Of its launches, `steps` are to be fused.
void expect_the_unfused_bits(int steps, const auto& program) {
  const auto bytes_with = [&](Options options, Fuse fuse) {
    options.fuse = fuse;
    Runtime runtime(MPI_COMM_WORLD, options);
    const auto cells = cells_of(program(runtime));
    return std::string(reinterpret_cast<const char*>(cells.data()),
                       cells.size() * sizeof(cells[0]));
  };
  const std::string expected = bytes_with(quiet(), Fuse::off);
  EXPECT_TRUE(bytes_with(quiet(), Fuse::on) == expected) << "in core";
  EXPECT_TRUE(bytes_with(streaming(29), Fuse::on) == expected) << "streamed";

  for (const Fuse fuse : {Fuse::on, Fuse::off}) {
    Options options = quiet();
    options.fuse = fuse;
    Runtime dry(DryRun{.gpu = "h100"}, options);
    const auto result = program(dry);
    EXPECT_EQ(dry.forecast().fused_steps, fuse == Fuse::on ? steps : 0);
  }
}

/// A few cells become a NaN whose sign is set. Stored, it would lose that, which later steps see.
struct Diffuse {
  double rate;

  template <class Neighbours>
  SPILLWAY_HOST_DEVICE double operator()(const Neighbours& u, const Index<3>& cell) const {
    const auto at = [](double value) {
      if (value == value) return value;  // NOLINT(misc-redundant-expression)
      return std::signbit(value) ? -1.0 : 1.0;
    };
    if (cell[0] == 50 && cell[1] % 61 == 30 && cell[2] % 99 == 70) {
      return std::copysign(std::numeric_limits<double>::quiet_NaN(), -rate);
    }
    return rate * (at(u(-1, 0, 0)) + 2 * at(u(1, 0, 0)) + 3 * at(u(0, -1, 0)) + 4 * at(u(0, 1, 0)) +
                   5 * at(u(0, 0, -1)) + 6 * at(u(0, 0, 1)) - at(u(0, 0, 0)));
  }
};

Edges<double> walls_at(int step) {
  Edges<double> edges(constant(step));
  return edges.set(0, mirror, edges.face(0, 1)).set(1, edges.face(1, 0), clamp).set(2, symmetric);
}

TEST(Fusion, KeepsTheBitsOfStepsWhoseCapturesAndConstantsChange) {
  for (const bool walls : {false, true}) {
    expect_the_unfused_bits(11, [&](Runtime& runtime) {
      auto u = generate("ripple", runtime, Shape<3>{103, 77, 181}, Ripple<double, 3>{});
      for (int step = 0; step < 11; ++step) {
        const Edges<double> edges = walls ? walls_at(step) : periodic;
        u = map("diffuse", read(u, star<1>, edges), position, Diffuse{0.05 + 0.001 * step});
      }
      return u;
    });
  }
}

/// Its first stencil has the type of its result, so that is the one which each step hands on.
template <int N, class T, class Reach>
struct Conduct {
  template <class Neighbours, class Coefficients, class Pair>
  SPILLWAY_HOST_DEVICE T operator()(const Pair& pair, const Neighbours& u,
                                    const Coefficients& k) const {
    const Cell state = mix_around<N, Reach>(mix(pair[0], pair[1]), u);
    return static_cast<T>(mix_around<N, std::remove_cvref_t<decltype(star<1>)>>(state, k) >> 9U);
  }
};

template <class T, auto Declared, int N>
void conduct(const Shape<N>& shape, Edge edge, Edge coefficient_edge, int fused_steps) {
  expect_the_unfused_bits(fused_steps, [&](Runtime& runtime) {
    auto u = generate("ripple", runtime, shape, Ripple<T, N>{});
    const auto ripple = [&] {
      return generate("ripple", runtime, shape, Ripple<std::uint8_t, N>{});
    };
    const std::array pair{ripple(), Array<std::uint8_t, N>(runtime, shape)};
    const auto k = ripple();
    for (int step = 0; step < 8; ++step) {
      u = map("conduct", read(pair), read(u, Declared, edge), read(k, star<1>, coefficient_edge),
              Conduct<N, T, std::remove_cvref_t<decltype(Declared)>>{});
    }
    return u;
  });
}

TEST(Fusion, ReadsCoefficientsWithEdgesOfTheirOwn) {
  conduct<float, star<2>, 3>({101, 60, 270}, mirror, clamp, 8);
  conduct<std::uint8_t, box<2>, 2>({500, 413}, symmetric, mirror, 8);
  conduct<std::uint8_t, box<2>, 2>({70, 260}, periodic, periodic, 8);
  conduct<std::uint8_t, box<2>, 2>({70, 260}, periodic, clamp, 0);
  conduct<std::uint64_t, star<2>, 1>({3001}, clamp, symmetric, 8);
}

struct Pixel {
  std::uint8_t red;
  std::uint8_t green;
  SPILLWAY_HOST_DEVICE explicit Pixel(int grey = 0) : red(grey), green(grey / 2) {}
};

struct Weighted {
  template <class Neighbours, class Weight>
  SPILLWAY_HOST_DEVICE void operator()(Pixel& next, const Neighbours& u, Weight& weight) const {
    next = Pixel(u(-1).red + 3 * u(1).green + weight);
  }
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE void operator()(std::array<Pixel, 1>& next, const Neighbours& u) const {
    next[0] = u[0](1);
  }
};

TEST(Fusion, TakesUnusualCellsNamesAndSignatures) {
  expect_the_unfused_bits(5, [](Runtime& runtime) {
    const auto weight = generate("ripple", runtime, Shape<1>{777}, Ripple<std::uint8_t, 1>{});
    std::array u{Array<Pixel, 1>(runtime, {777})};
    std::array next{Array<Pixel, 1>(runtime, {777})};
    for (int step = 0; step < 5; ++step) {
      for_each("step " + std::to_string(step), write(next[0]),
               read(u[0], star<1>, constant(Pixel(9))), read(weight), Weighted{});
      std::swap(u, next);
    }
    for_each("list", write(next), read(u, star<1>, clamp), Weighted{});
    return std::move(next[0]);
  });
}

/// A kernel of two levels that reads only behind itself, and nothing along axis 0.
struct Drift {
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE void operator()(float& old, const Neighbours& now) const {
    old = 0.5F * old + 0.25F * (now(0, -1) + now(0, 0));
  }
};

TEST(Fusion, GoesOnAfterAReductionAndKeepsBothLevels) {
  std::vector<double> sums;
  expect_the_unfused_bits(19, [&](Runtime& runtime) {
    auto old = generate("ripple", runtime, Shape<2>{90, 300}, Ripple<float, 2>{});
    Array<float, 2> now(old, old.shape());
    std::vector<Future<double>> later;
    for (int step = 1; step <= 19; ++step) {
      for_each("drift", update(old), read(now, reach<0, 0, 1, 0>, mirror), Drift{});
      std::swap(old, now);
      if (step % 5 == 0) later.push_back(sum(step == 10 ? old : now));
    }
    for (const auto& total : later) sums.push_back(total.get());
    for_each("drift", Box<2>{{1, 0}, {90, 300}}, update(old), read(now, reach<0, 0, 1, 0>, mirror),
             Drift{});
    return old;
  });
  for (int i = 3; i < 9; ++i) EXPECT_EQ(sums[i], sums[i % 3]);
}

}  // namespace
}  // namespace spillway::test
