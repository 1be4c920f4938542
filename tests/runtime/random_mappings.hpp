#pragma once

// A random program that also relates arrays of different shapes.

#include <algorithm>

#include "runtime/random_program.hpp"

namespace spillway::test {

/// Stirs the array that it updates, and returns the new cell.
template <int N>
struct Feedback : Blend<N, Near> {
  template <class... Others>
  SPILLWAY_HOST_DEVICE Cell operator()(Cell& cell, const Others&... others) const {
    return cell = this->mixed(cell, others...);
  }
};

struct RunningMix {
  SPILLWAY_HOST_DEVICE void operator()(Cell& state, Cell& cell, Cell other) const {
    cell = state = mix(mix(state, cell), other);
  }
};

template <int N>
class RandomMappings : RandomProgram<N> {
  using Base = RandomProgram<N>;
  using Base::any;
  using Base::dice_;
  using Base::some_cell;

 public:
  RandomMappings(Runtime& runtime, Dice dice, const Shape<N>& shape)
      : Base(runtime, dice, shape), points_(runtime, cells_ = some_points()) {
    Shape<N> halved;
    for (int axis = 0; axis < N; ++axis) halved[axis] = (shape[axis] + 1) / 2;
    this->restart(coarse_, halved, dice_.one_in(2) ? this->layout_ : this->some_layout());
    Box<N> layer = this->some_box(shape);
    for (int axis = 0; axis < N; ++axis)
      layer.hi[axis] = std::max(layer.hi[axis], layer.lo[axis] + 1);
    corner_ = layer.lo;
    this->restart(thin_, minus(layer.hi, corner_), this->some_layout());
    const Shape<2> steps{5, points_.size()};
    const Noise<2> noise{some_cell()};
    series_ = {generate("series", runtime, steps, noise), Naive<Cell, 2>(steps)};
    each_cell(series_.model.domain(), [&](const Index<2>& i) { series_.model[i] = noise(i); });
  }

  void run(int steps) {
    for (; steps > 0; --steps) {
      switch (dice_.between(0, 17)) {
        case 0: halve(); break;
        case 1: correct_coarse(); break;
        case 2: prolong(); break;
        case 3: smooth(other()); break;
        case 4:
        case 5: absorb(); break;
        case 6: shift(); break;
        case 7: write_thinned(); break;
        case 8: profile(); break;
        case 9: project(); break;
        case 10: transpose_twice(); break;
        case 11: sweep_lines(); break;
        case 12:
        case 13: use_points(); break;
        case 14: dice_.one_in(2) ? this->observe(other()) : this->snapshot(other()); break;
        default: this->step(); break;
      }
    }
    this->compare();
    EXPECT_TRUE(cells_of(coarse_.real) == coarse_.model.cells);
    EXPECT_TRUE(cells_of(thin_.real) == thin_.model.cells);
    EXPECT_TRUE(cells_of(series_.real) == series_.model.cells);
  }

 private:
  static Index<N> minus(Index<N> a, const Index<N>& b) {
    for (int axis = 0; axis < N; ++axis) a[axis] -= b[axis];
    return a;
  }

  /// `corner + position * times / over`.
  static Index<N> mapped(Index<N> position, const Index<N>& corner, int times = 1, int over = 1) {
    for (int axis = 0; axis < N; ++axis)
      position[axis] = corner[axis] + position[axis] * times / over;
    return position;
  }

  Twin<Cell, N>& other() { return dice_.one_in(2) ? coarse_ : thin_; }

  void smooth(Twin<Cell, N>& array) { array = this->template converted<Cell, Cube>(array); }

  Index<N> some_corner(int most) {
    Index<N> corner;
    for (int axis = 0; axis < N && dice_.one_in(2); ++axis)
      corner[axis] = dice_.between(-most, most);
    return corner;
  }

  std::vector<Index<N>> some_points() {
    std::vector<Index<N>> cells(dice_.between(1, 40));
    for (std::size_t k = 0; k < cells.size(); ++k) {
      for (int axis = 0; axis < N; ++axis) {
        cells[k][axis] = dice_.between(0, static_cast<int>(this->base_[axis]) - 1);
      }
      if (k > 0 && dice_.one_in(4)) cells[k] = cells[dice_.between(0, static_cast<int>(k) - 1)];
    }
    return cells;
  }

  void halve() {
    const Twin<Cell, N>& fine = any();
    const Edges<Cell> edges = this->template some_edges<Cell>();
    const Index<N> corner = some_corner(1);
    const Blended<N, Cube> kernel{{some_cell()}};
    const Shape<N> shape = coarse_.model.shape;
    coarse_ = {map("halve", shape, read(fine.real, every<2>.at(corner), Cube{}, edges), kernel),
               Base::template modelled<Cell>(shape, [&](const Index<N>& cell) {
                 return kernel(fine.model.around(mapped(cell, corner, 2), edges));
               })};
  }

  /// As an imaging condition does.
  void correct_coarse() {
    const Twin<Cell, N>& fine = any();
    const Box<N> box = this->some_box(coarse_.model.shape);
    const Blend<N, Near> kernel{some_cell()};
    for_each("image", box, update(coarse_.real), read(fine.real, every<2>), position, kernel);
    each_cell(box, [&](const Index<N>& cell) {
      kernel(coarse_.model[cell], fine.model[mapped(cell, {}, 2)], cell);
    });
  }

  void prolong() {
    Twin<Cell, N>& fine = any();
    const Edges<Cell> edges = this->template some_edges<Cell>();
    const Index<N> corner = some_corner(2);
    const Blend<N, Near> kernel{some_cell()};
    for_each("prolong", update(fine.real),
             read(coarse_.real, repeated<2>.at(corner), Near{}, edges), kernel);
    each_cell(fine.model.domain(), [&](const Index<N>& cell) {
      kernel(fine.model[cell], coarse_.model.around(mapped(cell, corner, 1, 2), edges));
    });
  }

  /// A thin array and a large one update each other, through stencils.
  void absorb() {
    for (int steps = dice_.between(1, 3); steps > 0; --steps) {
      Twin<Cell, N>& large = any();
      const Edges<Cell> edges = this->template some_edges<Cell>();
      const Blend<N, Behind> inward{some_cell()};
      for_each("layer", update(thin_.real), read(large.real, at(corner_), Behind{}, edges), inward);
      each_cell(thin_.model.domain(), [&](const Index<N>& cell) {
        inward(thin_.model[cell], large.model.around(mapped(cell, corner_), edges));
      });
      const Feedback<N> outward{{some_cell()}};
      const auto total = sum("feed back", update(large.real, at(corner_)),
                             read(thin_.real, Near{}, edges), outward);
      std::uint64_t expected = 0;
      each_cell(thin_.model.domain(), [&](const Index<N>& cell) {
        expected += outward(large.model[mapped(cell, corner_)], thin_.model.around(cell, edges));
      });
      if (dice_.one_in(3)) this->expect_later([=] { EXPECT_EQ(total.get(), expected); });
    }
  }

  /// Crops, pads and rolls, perhaps of the very array that is updated.
  void shift() {
    Twin<Cell, N>& target = dice_.one_in(3) ? other() : any();
    const Twin<Cell, N>& source = dice_.one_in(4) ? other() : any();
    const Edges<Cell> edges = this->template some_edges<Cell>();
    const Index<N> corner = some_corner(dice_.one_in(2) ? 3 : 40);
    Box<N> box = this->some_box(target.model.shape);
    for (int axis = 0; axis < N; ++axis)
      box.hi[axis] = std::min(box.hi[axis], source.model.shape[axis] + 500);
    const Blend<N, Behind> kernel{some_cell()};
    for_each("shift", box, update(target.real), read(source.real, at(corner), Behind{}, edges),
             kernel);
    const Naive<Cell, N> old = source.model;
    each_cell(box, [&](const Index<N>& cell) {
      kernel(target.model[cell], old.around(mapped(cell, corner), edges));
    });
  }

  /// No array has the launch's own positions.
  void write_thinned() {
    Twin<Cell, N>& target = any();
    const Twin<Cell, N>& source = any();
    Box<N> box;
    Index<N> corner;
    for (int axis = 0; axis < N; ++axis) {
      corner[axis] = dice_.between(0, 1);
      box.hi[axis] = (this->base_[axis] - corner[axis] + 2) / 3;
    }
    const Blend<N, Near> kernel{some_cell()};
    for_each("thin out", box, update(target.real, every<3>.at(corner)), read(source.real, every<2>),
             read(coarse_.real, repeated<2>), kernel);
    const Naive<Cell, N> old = source.model;
    each_cell(box, [&](const Index<N>& cell) {
      kernel(target.model[mapped(cell, corner, 3)], old[mapped(cell, {}, 2)],
             coarse_.model[mapped(cell, {}, 1, 2)]);
    });
  }

  /// Reduces an array to the axes `Kept`, and mixes that into another.
  template <auto Over, int... Kept>
  void reduce_and_spread() {
    const Twin<Cell, N>& source = any();
    Twin<Cell, N>& target = any();
    const Box<N> box{{}, this->base_};
    const auto kept = [](const Index<N>& cell) { return Index<sizeof...(Kept)>(cell[Kept]...); };
    const Blended<N, Near> term{{some_cell()}};
    const auto reduced = sum("reduce", Over, box, read(source.real), position, term);
    Naive<std::uint64_t, sizeof...(Kept)> model(kept(box.hi));
    each_cell(box,
              [&](const Index<N>& cell) { model[kept(cell)] += term(source.model[cell], cell); });
    const Blend<N, Near> kernel{some_cell()};
    for_each("spread", box, update(target.real), read(reduced, along<Kept...>), kernel);
    each_cell(box, [&](const Index<N>& cell) { kernel(target.model[cell], model[kept(cell)]); });
  }

  void profile() {
    if constexpr (N == 2) reduce_and_spread<over<1>, 0>();
    if constexpr (N == 3) {
      dice_.one_in(2) ? reduce_and_spread<over<0, 2>, 1>() : reduce_and_spread<over<0, 1>, 2>();
    }
  }

  void project() {
    if constexpr (N == 2) reduce_and_spread<over<0>, 1>();
    if constexpr (N == 3) {
      dice_.one_in(2) ? reduce_and_spread<over<0>, 1, 2>() : reduce_and_spread<over<2>, 0, 1>();
    }
  }

  void transpose_twice() {
    std::array<int, N> axes{};
    std::iota(axes.begin(), axes.end(), 0);
    for (int turns = dice_.between(0, 5); turns > 0; --turns) std::ranges::next_permutation(axes);
    const Twin<Cell, N>& source = any();
    Index<N> order;
    Index<N> back;
    Shape<N> shape;
    for (int axis = 0; axis < N; ++axis) {
      order[axis] = axes[axis];
      back[axes[axis]] = axis;
      shape[axis] = source.model.shape[axes[axis]];
    }
    const auto permuted = [](const Index<N>& cell, const Index<N>& by) {
      Index<N> result;
      for (int axis = 0; axis < N; ++axis) result[axis] = cell[by[axis]];
      return result;
    };
    const Twin<Cell, N> turned{transpose(source.real, order, this->some_layout()),
                               Base::template modelled<Cell>(shape, [&](const Index<N>& cell) {
                                 return source.model[permuted(cell, back)];
                               })};
    const auto changed = this->template converted<Cell, Cube>(turned);
    Twin<Cell, N> result{
        transpose(changed.real, back, this->layout_),
        Base::template modelled<Cell>(source.model.shape, [&](const Index<N>& cell) {
          return changed.model[permuted(cell, order)];
        })};
    any() = std::move(result);
  }

  template <int Axis, bool Backward>
  void sweep_along() {
    Twin<Cell, N>& target = any();
    const Twin<Cell, N>& source = any();
    const Box<N> box = this->some_box(this->base_);
    const Cell start = some_cell();
    sweep("sweep", Course<Axis, Backward, Cell>{start}, box, update(target.real), read(source.real),
          RunningMix{});
    const Naive<Cell, N> old = source.model;
    Box<N> starts = box;
    starts.hi[Axis] = std::min(box.hi[Axis], box.lo[Axis] + 1);
    each_cell(starts, [&](Index<N> cell) {
      Cell state = start;
      for (std::int64_t i = 0; i < box.extent(Axis); ++i) {
        cell[Axis] = Backward ? box.hi[Axis] - 1 - i : box.lo[Axis] + i;
        RunningMix()(state, target.model[cell], old[cell]);
      }
    });
  }

  void sweep_lines() {
    for (int sweeps = dice_.between(1, 3); sweeps > 0; --sweeps) {
      dice_.one_in(2) ? sweep_along<0, true>() : sweep_along<N - 1, false>();
    }
    if (dice_.one_in(2)) this->on_tiles(whole_lines<(N - 1) / 2>);
  }

  void use_points() {
    for (int steps = dice_.between(1, 4); steps > 0; --steps) {
      Twin<Cell, N>& array = any();
      const int step = dice_.between(0, 4);
      const bool adds = dice_.one_in(2);
      adds ? scatter(array.real, points_, series_.real, step)
           : sample(array.real, points_, series_.real, step);
      for (int k = 0; k < points_.size(); ++k) {
        Cell& value = series_.model[{step, k}];
        adds ? array.model[cells_[k]] += value : value = array.model[cells_[k]];
      }
      if (dice_.one_in(2)) this->step();
    }
  }

  std::vector<Index<N>> cells_;
  Points<N> points_;
  Twin<Cell, N> coarse_;
  Twin<Cell, N> thin_;
  Index<N> corner_;
  Twin<Cell, 2> series_;
};

}  // namespace spillway::test
