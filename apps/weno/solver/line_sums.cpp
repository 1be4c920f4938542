#include "weno/solver/line_sums.hpp"

#include "spillway/fetch.hpp"
#include "spillway/reduce_lines.hpp"
#include "weno/solver/tiles.hpp"

namespace spillway::weno {
namespace {

constexpr const char* array_name = "statistics";

template <int M>
void add_sample(Array<Sums, M>& total, const Array<Sums, M>& sample) {
  for_each_tile("add to the statistics", update(total), read(sample), any_axis,
                [](const Tile<M>& tile, const auto& to, const auto& from) {
                  run_task(tile, AddSums{lattice_of(tile, to), from.data, to.data});
                });
}

template <int M>
Array<double, M> means_of(const Array<Sums, M>& total, const TakeMean& how) {
  Array<double, M> means(total, total.shape());
  for_each_tile("mean", write(means), read(total), any_axis,
                [how](const Tile<M>& tile, const auto& to, const auto& from) {
                  run_task(tile, TakeMean{lattice_of(tile, to), from.data, to.data, how.which,
                                          how.weight, how.constant});
                });
  return means;
}

}  // namespace

Layout layout_of(const Case& flow) {
  Layout layout;
  const int axis = flow.output.statistics.value_or(Averaging{}).line_axis;
  if (axis >= 0) layout.ranks.at(flow.physics.grid.axes - 1 - axis) = 1;
  return layout;
}

LineSums::LineSums(Runtime& runtime, const Grid& grid, int line_axis, const Checkpoint* resumed)
    : line_axis_(line_axis) {
  const int axes = grid.axes - (line_axis < 0 ? 0 : 1);
  if (axes == 2) sums_.emplace<1>();
  if (axes == 3) sums_.emplace<2>();
  std::visit(
      [&]<int M>(Array<Sums, M>& array) {
        array = resumed != nullptr ? resumed->load<Sums, M>(array_name)
                                   : Array<Sums, M>(runtime, index_of<M>(squeezed(grid.cells)));
      },
      sums_);
}

Cell LineSums::squeezed(const Cell& cell) const {
  Cell rest = cell;
  for (int axis = line_axis_; axis >= 0 && axis < 2; ++axis) rest[axis] = cell[axis + 1];
  return rest;
}

template <class T, int N>
void LineSums::add(const Fields<T, N>& q, const std::shared_ptr<const Physics>& physics,
                   double time, double weight) {
  const auto callback = [=, axis = line_axis_](const Tile<N>& tile, const auto& results,
                                               const auto& from, auto... spans) {
    const Tables tables{spans...};
    Lattice lines = lattice_of(tile, results);
    if (axis >= 0) lines.extent.size[axis] = 1;
    run_task(tile, SumLines<T>{tables.block<T>(physics->grid, tile, from),
                               tables.outside(*physics, time),
                               {physics->gas},
                               axis,
                               weight,
                               lines,
                               results.data});
  };
  const auto record = [&](const auto& launch) {
    launch(read(q, star<1>, edges_of(physics->grid)), table(physics->rules),
           table(code_for_steps(*physics)), table(*physics->stations), operations(600), callback);
  };
  if (line_axis_ < 0) {
    return record([&](const auto&... rest) {
      for_each_tile("statistics", update(std::get<N - 1>(sums_)), any_axis, rest...);
    });
  }
  if constexpr (N > 1) {
    const auto along = [&](auto axes) {
      record([&](const auto&... rest) {
        add_sample(std::get<N - 2>(sums_), reduce_lines<Sums>("statistics", axes, rest...));
      });
    };
    if (line_axis_ == 0) return along(over<N - 1>);
    line_axis_ == 1 ? along(over<N - 2>) : along(over<0>);
  }
}

Later<Sums> LineSums::in(const Extent& cells) const {
  return std::visit(
      [&]<int M>(const Array<Sums, M>& array) -> Later<Sums> {
        const Box<M> box = box_of<M>({squeezed(cells.first), squeezed(cells.size)});
        return [future = fetch(array, box)] { return future.get(); };
      },
      sums_);
}

void LineSums::write(Hdf5File& file, const std::string& dataset, int which, double weight,
                     double constant) const {
  const TakeMean how{{}, nullptr, nullptr, which, weight, constant};
  std::visit([&](const auto& array) { file.write(dataset, means_of(array, how)); }, sums_);
}

NamedArray LineSums::array() const {
  return std::visit([](const auto& array) { return NamedArray(array_name, array); }, sums_);
}

#define INSTANCE(T, N)                                                                          \
  template void LineSums::add<T, N>(const Fields<T, N>&, const std::shared_ptr<const Physics>&, \
                                    double, double);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
