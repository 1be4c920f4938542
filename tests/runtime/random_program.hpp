#pragma once

// A random program on arrays of about one shape, with a naive interpreter beside it.

#include <gtest/gtest.h>

#include <numeric>

#include "runtime/naive.hpp"
#include "runtime/scramble.hpp"
#include "spillway/spillway.hpp"
#include "support/dice.hpp"
#include "support/world.hpp"

namespace spillway::test {

template <const auto& Declared>
using ReachOf = std::remove_cvref_t<decltype(Declared)>;
using Near = ReachOf<star<1>>;
using Far = ReachOf<star<3>>;
using Cube = ReachOf<box<1>>;
using Behind = ReachOf<reach<2, 0, 1, 0, 0, 2>>;
using Ahead = ReachOf<reach<0, 3, 0, 1, 1, 0>>;

template <class T, int N>
struct Twin {
  Array<T, N> real;
  Naive<T, N> model;
};

template <int N>
class RandomProgram {
 public:
  RandomProgram(Runtime& runtime, Dice dice, const Shape<N>& shape)
      : runtime_(&runtime),
        dice_(dice),
        base_(shape),
        staggered_(dice_.one_in(3)),
        periodic_(dice_.one_in(3)) {
    layout_ = some_layout();
    for (auto& array : arrays_) restart(array);
    const Shape<N> shared = some_shape();
    for (int k = 0; k < 2; ++k) {
      pair_[k] = Array<Cell, N>(runtime, shared, layout_);
      pair_model_[k] = Naive<Cell, N>(shared);
    }
    narrow();
  }

  void run(int steps) {
    for (; steps > 0; --steps) step();
    compare();
  }

 protected:
  void step() {
    switch (dice_.between(0, 19)) {
      case 0: restart(any()); break;
      case 1: narrow(); break;
      case 2: widen(); break;
      case 3: cross_pair(); break;
      case 4: observe(); break;
      case 5: snapshot(); break;
      case 6:
      case 7: on_tiles(); break;
      case 8:
      case 9:
      case 10: stir(); break;
      case 11:
      case 12: repeat(); break;
      case 13:
      case 14: leap(); break;
      default: combine(); break;
    }
  }

  void compare() {
    for (auto& array : arrays_) {
      if (dice_.one_in(3)) array.real = {};
    }
    for (const auto& check : checks_) check();
    for (const auto& array : arrays_) {
      if (array.real) {
        EXPECT_TRUE(cells_of(array.real) == array.model.cells);
      }
    }
    EXPECT_TRUE(cells_of(pair_[1]) == pair_model_[1].cells);
    EXPECT_TRUE(cells_of(bytes_.real) == bytes_.model.cells);
  }

  Twin<Cell, N>& any() { return arrays_[dice_.between(0, 2)]; }
  Cell some_cell() { return static_cast<Cell>(dice_.bits()); }

  /// Often a grid of ranks that the library would not choose.
  Layout some_layout() {
    Layout layout;
    int left = runtime_->ranks();
    for (int axis = dice_.one_in(2) ? N - 1 : -1; axis >= 0; --axis) {
      int ranks = axis == 0 ? left : dice_.between(1, left);
      while (left % ranks != 0) ++ranks;
      left /= layout.ranks[axis] = ranks;
    }
    return layout;
  }

  Shape<N> some_shape() {
    Shape<N> shape = base_;
    for (int axis = 0; axis < N && staggered_; ++axis) shape[axis] += dice_.between(0, 1);
    return shape;
  }

  Edge some_edge() { return periodic_ ? periodic : static_cast<Edge>(dice_.between(0, 3)); }

  template <class T>
  Edges<T> some_edges() {
    const auto wall = [&]() -> Face<T> {
      if (dice_.one_in(4)) return constant(some_cell());
      return static_cast<Edge>(dice_.between(1, 3));
    };
    Edges<T> edges(periodic);
    for (int axis = 0; axis < N; ++axis) {
      if (periodic_ || dice_.one_in(3)) continue;
      const Face<T> low = wall();
      edges.set(axis, low, wall());
    }
    return edges;
  }

  Box<N> some_box(const Shape<N>& shape) {
    Box<N> box{{}, shape};
    for (int axis = 0; axis < N; ++axis) {
      if (!dice_.one_in(3)) continue;
      box.lo[axis] = dice_.between(0, static_cast<int>(shape[axis]) - 1);
      box.hi[axis] = dice_.between(static_cast<int>(box.lo[axis]), static_cast<int>(shape[axis]));
    }
    return box;
  }

  template <class T, class Value>
  static Naive<T, N> modelled(const Shape<N>& shape, const Value& value) {
    Naive<T, N> model(shape);
    each_cell(model.domain(), [&](const Index<N>& cell) { model[cell] = value(cell); });
    return model;
  }

  std::filesystem::path new_path() { return shared_folder() / (std::to_string(files_++) + ".npy"); }

  void restart(Twin<Cell, N>& array) { restart(array, some_shape(), layout_); }

  void restart(Twin<Cell, N>& array, const Shape<N>& shape, const Layout& layout) {
    if (dice_.one_in(6)) {
      array = {Array<Cell, N>(*runtime_, shape, layout), Naive<Cell, N>(shape)};
      return;
    }
    const Noise<N> noise{some_cell()};
    array = {generate("noise", *runtime_, shape, layout, noise), modelled<Cell>(shape, noise)};
    if (dice_.one_in(4)) {
      const std::filesystem::path path = new_path();
      save(std::move(array.real), path, {.replace = true});
      array.real = load<Cell, N>(*runtime_, path, {.layout = layout});
    }
  }

  void combine() {
    const Twin<Cell, N>& a = any();
    const Twin<Cell, N>& b = any();
    const Edges<Cell> first = some_edges<Cell>();
    const Edge second = some_edge();
    const Edges<Cell> second_edges(second);
    const Scramble<N, Cell, Near, Behind> kernel{some_cell()};
    const Shape<N> shape = some_shape();
    any() = {
        map("combine", shape, read(a.real, Near{}, first), read(b.real, Behind{}, second), kernel),
        modelled<Cell>(shape, [&](const Index<N>& cell) {
          return kernel(a.model.around(cell, first), b.model.around(cell, second_edges));
        })};
  }

  template <class To, class Reach, class From>
  Twin<To, N> converted(const Twin<From, N>& from) {
    const Edges<From> edges = some_edges<From>();
    const Scramble<N, To, Reach> kernel{some_cell()};
    return {map("convert", read(from.real, Reach{}, edges), kernel),
            modelled<To>(from.model.shape, [&](const Index<N>& cell) {
              return kernel(from.model.around(cell, edges));
            })};
  }

  void narrow() { bytes_ = converted<std::uint8_t, Ahead>(any()); }
  void widen() { any() = converted<Cell, Cube>(bytes_); }

  /// In place, on a box, perhaps reading the very array that it updates. It also sums.
  void stir() {
    Twin<Cell, N>& target = any();
    const Twin<Cell, N>& source = any();
    const Edges<Cell> edges = some_edges<Cell>();
    const Box<N> box = some_box(target.model.shape);
    const std::vector<Cell> values{some_cell(), some_cell(), some_cell()};
    const Stir<N, Far> kernel;
    const auto total = sum("stir", box, update(target.real), read(source.real, Far{}, edges),
                           position, table(values), kernel);
    const Naive<Cell, N> old = source.model;
    std::uint64_t expected = 0;
    each_cell(box, [&](const Index<N>& cell) {
      expected += kernel(target.model[cell], old.around(cell, edges), cell, values);
    });
    if (dice_.one_in(2)) expect_later([=] { EXPECT_EQ(total.get(), expected); });
  }

  /// Steps that can be fused, unless something between them wants a version.
  void repeat() {
    Twin<Cell, N>& array = any();
    Edges<Cell> edges = some_edges<Cell>();
    for (int steps = dice_.between(2, 10); steps > 0; --steps) {
      if (dice_.one_in(12)) edges = some_edges<Cell>();
      const Scramble<N, Cell, Cube> kernel{some_cell()};
      array = {map("repeat", read(array.real, Cube{}, edges), kernel),
               modelled<Cell>(array.model.shape, [&](const Index<N>& cell) {
                 return kernel(array.model.around(cell, edges));
               })};
      if (dice_.one_in(12)) observe();
    }
  }

  void leap() {
    const int first = dice_.between(0, 2);
    Twin<Cell, N>& old = arrays_[first];
    Twin<Cell, N>& now = arrays_[(first + 1) % 3];
    if (old.model.shape != now.model.shape) old = converted<Cell, Cube>(now);
    const auto coefficient = converted<std::uint16_t, Near>(now);
    const Edges<Cell> edges = some_edges<Cell>();
    for (int steps = dice_.between(2, 10); steps > 0; --steps) {
      const Leap<N, Near> kernel{some_cell()};
      for_each("leap", update(old.real), read(now.real, Near{}, edges), read(coefficient.real),
               position, kernel);
      each_cell(old.model.domain(), [&](const Index<N>& cell) {
        kernel(old.model[cell], now.model.around(cell, edges), coefficient.model[cell], cell);
      });
      std::swap(old, now);
      if (dice_.one_in(12)) dice_.one_in(2) ? observe() : snapshot();
    }
  }

  void cross_pair() {
    Twin<Cell, N>& third = any();
    const Edge edge = some_edge();
    const Edges<Cell> edges(edge);
    const Box<N> box{{}, base_};
    const CrossPair<N, Near> kernel;
    for_each("pair", box, write(pair_), read(pair_, Near{}, edge), update(third.real), kernel);
    const auto old = pair_model_;
    each_cell(box, [&](const Index<N>& cell) {
      std::array<Cell, 2> next{};
      kernel(next, std::array{old[0].around(cell, edges), old[1].around(cell, edges)},
             third.model[cell]);
      for (int k = 0; k < 2; ++k) pair_model_[k][cell] = next[k];
    });
  }

  void on_tiles(auto... promise) {
    Twin<Cell, N>& target = any();
    const Twin<Cell, N>& source = any();
    const Edges<Cell> edges = some_edges<Cell>();
    const Box<N> box = some_box(target.model.shape);
    const auto launch = [&](auto... permission) {
      return for_each_tile("tiles", box, read(source.real, Cube{}, edges), write(target.real),
                           workspace(sizeof(Cell)), accumulators<std::uint64_t>(1), permission...,
                           &scramble_tile<N, Cube>);
    };
    const auto total = dice_.one_in(3) ? launch(promise...) : launch(any_axis, promise...);
    const Naive<Cell, N> old = source.model;
    std::uint64_t expected = 0;
    each_cell(box, [&](const Index<N>& cell) {
      expected += target.model[cell] = mix_around<N, Cube>(mix(0, cell), old.around(cell, edges));
    });
    expect_later([=] { EXPECT_EQ(total.get()[0], expected); });
  }

  void observe() { observe(any()); }

  void observe(const Twin<Cell, N>& array) {
    const auto total = sum(array.real);
    const auto expected =
        std::accumulate(array.model.cells.begin(), array.model.cells.end(), std::uint64_t{0});
    std::vector<Index<N>> cells(3);
    std::vector<Cell> values(3);
    for (int i = 0; i < 3; ++i) values[i] = array.model[cells[i] = some_box(array.model.shape).lo];
    const auto sampled = sample(array.real, cells);
    expect_later([=] {
      EXPECT_EQ(total.get(), expected);
      EXPECT_EQ(sampled.get(), values);
    });
  }

  void snapshot() { snapshot(any()); }

  void snapshot(const Twin<Cell, N>& array) {
    const std::filesystem::path path = new_path();
    const auto saved = save_async(array.real, path, {.format = Format::raw, .replace = true});
    expect_later([saved, path, expected = array.model.cells] {
      saved.get();
      EXPECT_TRUE(cells_in<Cell>(path) == expected);
    });
  }

  void expect_later(const std::function<void()>& check) {
    dice_.one_in(4) ? check() : checks_.push_back(check);
  }

  Runtime* runtime_;
  Dice dice_;
  Shape<N> base_;
  bool staggered_;
  bool periodic_;
  Layout layout_;
  int files_ = 0;
  std::array<Twin<Cell, N>, 3> arrays_;
  Twin<std::uint8_t, N> bytes_;
  std::array<Array<Cell, N>, 2> pair_;
  std::array<Naive<Cell, N>, 2> pair_model_;
  std::vector<std::function<void()>> checks_;
};

}  // namespace spillway::test
