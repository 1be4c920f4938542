#include "weno/solver/start.hpp"

#include "spillway/launch.hpp"
#include "spillway/load.hpp"
#include "weno/output/snapshot.hpp"

namespace spillway::weno {
namespace {

/// The two quantities of a `Pair` first and last, and the velocity between them.
template <int N>
using Primitives = Fields<double, N>;

template <int N>
Array<double, N> initial_field(Runtime& runtime, const Physics& physics, const InitialField& field,
                               double time) {
  if (field.file)
    return load<double, N>(runtime, field.file->path,
                           {.dataset = field.file->dataset, .unpack = true});
  const Grid grid = physics.grid;
  const Expression expression = field.expression;
  Array<double, N> values(runtime, index_of<N>(grid.cells));
  for_each("start", write(values), position, table(physics.code),
           operations(20.0 * expression.count),
           SPILLWAY_KERNEL((double& value, Index<N> index, std::span<const Instruction> code) {
             value = evaluate(expression, code.data(), grid.centre(cell_of(index), time));
           }));
  return values;
}

template <int N>
Primitives<N> primitives_in(Runtime& runtime, const std::filesystem::path& snapshot) {
  using Vector = std::array<double, 3>;
  const auto vectors =
      load<Vector, N>(runtime, snapshot, {.dataset = velocity_dataset, .unpack = true});
  auto velocity = arrays_like<double, N>(vectors);
  for_each("split the velocity", write(velocity), read(vectors),
           SPILLWAY_KERNEL((std::array<double, N>& components, const Vector& vector) {
             for (int axis = 0; axis < N; ++axis) components[axis] = vector[axis];
           }));
  Primitives<N> primitives;
  std::ranges::move(velocity, primitives.begin() + 1);
  primitives.front() =
      load<double, N>(runtime, snapshot, {.dataset = density_dataset, .unpack = true});
  primitives.back() =
      load<double, N>(runtime, snapshot, {.dataset = pressure_dataset, .unpack = true});
  return primitives;
}

template <int N>
Primitives<N> primitives_of(Runtime& runtime, const Case& flow, double time) {
  const Initial& initial = flow.initial;
  if (initial.snapshot) return primitives_in<N>(runtime, initial.snapshot->path);
  Primitives<N> primitives;
  primitives.front() = initial_field<N>(runtime, flow.physics, initial.first, time);
  for (int axis = 0; axis < N; ++axis) {
    primitives[1 + axis] = initial_field<N>(runtime, flow.physics, initial.velocity[axis], time);
  }
  primitives.back() = initial_field<N>(runtime, flow.physics, initial.second, time);
  return primitives;
}

}  // namespace

template <class T, int N>
Fields<T, N> initial_fields(Runtime& runtime, const Case& flow, double time) {
  const Primitives<N> primitives = primitives_of<N>(runtime, flow, time);
  const Gas gas = flow.physics.gas;
  const Pair pair = flow.initial.pair;
  Fields<T, N> fields = arrays_like<T, N + 2>(primitives[0]);
  for_each("conserve", write(fields), read(primitives),
           SPILLWAY_KERNEL((std::array<T, N + 2>& q, const std::array<double, N + 2>& given) {
             std::array<double, 3> velocity{};
             for (int axis = 0; axis < N; ++axis) velocity[axis] = given[1 + axis];
             const State<T> state = gas.state<T>(pair, given[0], given[N + 1], velocity);
             for (int k = 0; k <= N; ++k) q[k] = state[k];
             q[N + 1] = state[energy];
           }));
  return fields;
}

#define INSTANCE(T, N) template Fields<T, N> initial_fields<T, N>(Runtime&, const Case&, double);
WENO_FOR_EVERY_FLOW(INSTANCE)
#undef INSTANCE

}  // namespace spillway::weno
