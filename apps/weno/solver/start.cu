#include "weno/solver/start.hpp"

#include <functional>

#include "spillway/launch.hpp"
#include "spillway/load.hpp"
#include "weno/output/snapshot.hpp"
#include "weno/solver/line_sums.hpp"
#include "weno/solver/regrid.hpp"

namespace spillway::weno {
namespace {

/// The two quantities of a `Pair` first and last, and the velocity between them.
template <int N>
using Given = Fields<double, N>;

struct IsGas {
  SPILLWAY_HOST_DEVICE double operator()(double density) const { return density != 0 ? 1 : 0; }
};

template <class T, int N>
Array<T, N> loaded(Runtime& runtime, const Case& flow, const CaseFile& file) {
  return load<T, N>(runtime, file.path,
                    {.dataset = file.dataset, .layout = layout_of(flow), .unpack = true});
}

template <int N>
Array<double, N> initial_field(Runtime& runtime, const Case& flow, const InitialField& field,
                               double time) {
  if (field.file) return loaded<double, N>(runtime, flow, *field.file);
  const Grid grid = flow.physics.grid;
  const Expression expression = field.expression;
  Array<double, N> values(runtime, index_of<N>(grid.cells), layout_of(flow));
  for_each("start", write(values), position, table(flow.physics.code),
           table(*flow.physics.stations), operations(20.0 * expression.count),
           SPILLWAY_KERNEL((double& value, Index<N> index, std::span<const Instruction> code,
                            std::span<const Station> stations) {
             value = evaluate(expression, code.data(),
                              grid.with(stations.data()).centre(cell_of(index), time));
           }));
  return values;
}

template <int N>
void load_velocity(Runtime& runtime, const Case& flow, const CaseFile& file, Given<N>& given) {
  using Vector = std::array<double, 3>;
  const auto vectors = loaded<Vector, N>(runtime, flow, file);
  auto velocity = arrays_like<double, N>(vectors);
  for_each("split the velocity", write(velocity), read(vectors),
           SPILLWAY_KERNEL((std::array<double, N>& components, const Vector& vector) {
             for (int axis = 0; axis < N; ++axis) components[axis] = vector[axis];
           }));
  std::ranges::move(velocity, given.begin() + 1);
}

template <int N>
Given<N> given_in(Runtime& runtime, const Case& flow, const std::filesystem::path& snapshot) {
  Given<N> given;
  load_velocity<N>(runtime, flow, {snapshot, velocity_dataset, ""}, given);
  given.front() = loaded<double, N>(runtime, flow, {snapshot, density_dataset, ""});
  given.back() = loaded<double, N>(runtime, flow, {snapshot, pressure_dataset, ""});
  if (!flow.initial.interpolates) return given;
  const std::array<Positions, 3> places = positions_in(runtime, snapshot, flow.physics.grid);
  const auto regrid = [&](const Array<double, N>& values) {
    return regridded(runtime, values, places, flow.physics.grid, layout_of(flow));
  };
  Array<double, N> share_of_gas;
  if (has_bodies(runtime, snapshot)) share_of_gas = regrid(map("gas", read(given[0]), IsGas{}));
  for (Array<double, N>& values : given) {
    values = regrid(values);
    if (share_of_gas)
      values = map("leave out the bodies", read(values), read(share_of_gas), std::divides<>());
  }
  return given;
}

template <int N>
Given<N> given_by(Runtime& runtime, const Case& flow, double time) {
  const Initial& initial = flow.initial;
  if (initial.snapshot) return given_in<N>(runtime, flow, initial.snapshot->path);
  Given<N> given;
  given.front() = initial_field<N>(runtime, flow, initial.first, time);
  if (initial.vectors) load_velocity<N>(runtime, flow, *initial.vectors, given);
  for (int axis = 0; axis < N && !initial.vectors; ++axis)
    given[1 + axis] = initial_field<N>(runtime, flow, initial.velocity[axis], time);
  given.back() = initial_field<N>(runtime, flow, initial.second, time);
  return given;
}

}  // namespace

template <class T, int N>
Fields<T, N> initial_fields(Runtime& runtime, const Case& flow, double time) {
  const Given<N> primitives = given_by<N>(runtime, flow, time);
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
