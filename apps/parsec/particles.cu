// A thread gathers the terms of one particle, in the order in which PARSEC's serial program
// scatters them and with its roundings. So there are no atomic sums of floats, and the bits are
// that program's.

#include "parsec/particles.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spillway/teams.hpp"
#include "spillway/tile.hpp"

namespace spillway::parsec {
namespace {

constexpr float time_step = 0.001F;
constexpr int radix = 32;  // Of the tree that sums the cells' counts.

struct alignas(16) Place {
  Vector place;
  int cell;
};

struct alignas(16) Motion {
  Vector velocity;
  float density;
};

/// Calls `Step(state, i)` for each `i` below `count`.
template <auto Step, class State>
struct Each {
  static constexpr int threads = 128;
  State state;
  int count;

  SPILLWAY_HOST_DEVICE void operator()(const Team& team) const {
    const auto first = static_cast<int>(team.number() * threads);
    team.each(std::min(count - first, +threads), [&](int i) { Step(state, first + i); });
  }
};

template <auto Step, class State>
void run_each(const Worker& worker, const State& state, int count) {
  using Kernel = Each<Step, State>;
  for_each_team(worker, {(count - 1) / Kernel::threads + 1, Kernel::threads}, Kernel{state, count});
}

/// Counts, and the sums of each `radix` of them.
struct Level {
  int* counts;
  int size;
  int* sums;
};

SPILLWAY_HOST_DEVICE void sum_up(const Level& level, int group) {
  int sum = 0;
  for (int i = group * radix; i < std::min((group + 1) * radix, level.size); ++i)
    sum += level.counts[i];
  level.sums[group] = sum;
}

SPILLWAY_HOST_DEVICE void hand_down(const Level& level, int group) {
  int sum = level.size > radix ? level.sums[group] : 0;
  for (int i = group * radix; i < std::min((group + 1) * radix, level.size); ++i) {
    const int count = level.counts[i];
    level.counts[i] = sum;
    sum += count;
  }
}

/// Replaces each count by the sum of those before it. It needs the room for as many after them.
// NOLINTNEXTLINE(misc-no-recursion)
void sum_before(const Worker& worker, int* counts, int size) {
  const Level level{counts, size, counts + size};
  const int groups = (size - 1) / radix + 1;
  if (groups > 1) {
    run_each<sum_up>(worker, level, groups);
    sum_before(worker, level.sums, groups);
  }
  run_each<hand_down>(worker, level, groups);
}

struct Frame {
  Fluid fluid;
  Particle* particles;
  std::uint64_t* faults;  ///< By `Ending`. After one, no more pairs are looked at.
  // In the order of the cells.
  Place* places;
  Motion* motions;
  Vector* half_steps;
  int* members;  ///< Each particle's old number, in any order within a cell.
  int* slots;    ///< By the old number: its place among those of its cell.
  int* starts;   ///< Of each cell, and the end.

  [[nodiscard]] SPILLWAY_HOST_DEVICE int cell_of(const Vector& place) const {
    int cell = 0;
    SPILLWAY_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      const float along = (place[axis] - fluid.low[axis]) / fluid.width[axis];
      const auto last = static_cast<float>(fluid.cells[axis] - 1);
      cell = cell * fluid.cells[axis] + static_cast<int>(along > 0 ? std::min(along, last) : 0);
    }
    return cell;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE std::array<int, 3> index_of(int cell) const {
    const int row = cell / fluid.cells[0];
    return {cell % fluid.cells[0], row % fluid.cells[1], row / fluid.cells[1]};
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE bool is_crowded() const {
    return faults[static_cast<int>(Ending::crowded)] != 0;
  }

  /// Calls `pair(j, offset, square)` for the particles within the radius. First come those before
  /// `i`: in its cell, and then in the others with x slowest. Those after it follow in their order.
  template <class Pair>
  SPILLWAY_HOST_DEVICE void for_neighbours(int i, const Pair& pair) const {
    const Place own = places[i];
    const auto [x, y, z] = index_of(own.cell);
    const auto [nx, ny, nz] = fluid.cells;
    const auto visit = [&](int first, int end) {
      for (int j = first; j < end; ++j) {
        const Place other = places[j];
        const Vector e{own.place[0] - other.place[0], own.place[1] - other.place[1],
                       own.place[2] - other.place[2]};
        const float square = e[0] * e[0] + e[1] * e[1] + e[2] * e[2];
        if (square < fluid.radius * fluid.radius) pair(j, e, square);
      }
    };
    const auto inside = [](int at, int size) { return at >= 0 && at < size; };
    visit(starts[own.cell], i);
    SPILLWAY_UNROLL
    for (int k = 0; k < 27; ++k) {
      const int dx = k / 9 - 1;
      const int dy = k / 3 % 3 - 1;
      const int dz = k % 3 - 1;
      const int cell = own.cell + (dz * ny + dy) * nx + dx;
      if (9 * dz + 3 * dy + dx < 0 && inside(x + dx, nx) && inside(y + dy, ny) &&
          inside(z + dz, nz))
        visit(starts[cell], starts[cell + 1]);
    }
    const int before = x > 0 ? 1 : 0;
    const int after = x + 1 < nx ? 2 : 1;
    visit(i + 1, starts[own.cell + after]);
    SPILLWAY_UNROLL
    for (int k = 5; k < 9; ++k) {
      const int cell = own.cell + ((k / 3 - 1) * ny + k % 3 - 1) * nx;
      if (inside(y + k % 3 - 1, ny) && inside(z + k / 3 - 1, nz))
        visit(starts[cell - before], starts[cell + after]);
    }
  }
};

SPILLWAY_HOST_DEVICE void empty_cell(const Frame& frame, int cell) { frame.starts[cell] = 0; }

SPILLWAY_HOST_DEVICE void take_slot(const Frame& frame, int i) {
  frame.slots[i] = Team::fetch_add(frame.starts[frame.cell_of(frame.particles[i].place)], 1);
  if (frame.slots[i] == most_in_a_cell)
    Team::add(frame.faults[static_cast<int>(Ending::crowded)], 1);
}

SPILLWAY_HOST_DEVICE void enter_cell(const Frame& frame, int i) {
  frame.members[frame.starts[frame.cell_of(frame.particles[i].place)] + frame.slots[i]] = i;
}

/// Slots go to whoever comes first. Counting the earlier members makes the sort stable.
SPILLWAY_HOST_DEVICE void take_rank(const Frame& frame, int i) {
  if (frame.is_crowded()) return;
  const Particle particle = frame.particles[i];
  const int cell = frame.cell_of(particle.place);
  int rank = frame.starts[cell];
  for (int at = rank; at < frame.starts[cell + 1]; ++at) rank += frame.members[at] < i ? 1 : 0;
  frame.places[rank] = {particle.place, cell};
  frame.motions[rank] = {particle.velocity, 0};
  frame.half_steps[rank] = particle.half_step_velocity;
}

SPILLWAY_HOST_DEVICE void find_density(const Frame& frame, int i) {
  if (frame.is_crowded()) return;
  const float reach = frame.fluid.radius * frame.fluid.radius;
  float sum = 0;
  frame.for_neighbours(i, [&](int /*j*/, const Vector& /*offset*/, float square) {
    const float gap = reach - square;
    sum += gap * gap * gap;
  });
  frame.motions[i].density = (sum + reach * reach * reach) * frame.fluid.density_factor;
}

SPILLWAY_HOST_DEVICE Vector acceleration_of(const Frame& frame, int i) {
  const Fluid& fluid = frame.fluid;
  const Motion own = frame.motions[i];
  Vector sum{0, -9.8F, 0};
  frame.for_neighbours(i, [&](int j, const Vector& offset, float square) {
    const Motion other = frame.motions[j];
    const float distance = std::sqrt(std::max(square, 1e-12F));
    const float gap = fluid.radius - distance;
    const float slope = gap * gap / distance;
    const float excess = own.density + other.density - 2000;
    const float scale = 1 / (own.density * other.density);
    SPILLWAY_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float slip = other.velocity[axis] - own.velocity[axis];
      sum[axis] += (offset[axis] * fluid.pressure_factor * slope * excess +
                    slip * fluid.viscosity_factor * gap) *
                   scale;
    }
  });
  return sum;
}

/// In the cells at a wall, a damped spring pushes back, and what still passes the wall bounces.
SPILLWAY_HOST_DEVICE void move(const Frame& frame, int i) {
  if (frame.is_crowded()) return;
  const Vector acceleration = acceleration_of(frame, i);
  const std::array cell = frame.index_of(frame.places[i].cell);
  Particle particle{frame.places[i].place, frame.half_steps[i], frame.motions[i].velocity};
  SPILLWAY_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    float& p = particle.place[axis];
    float& u = particle.half_step_velocity[axis];
    float& v = particle.velocity[axis];
    const float low = frame.fluid.low[axis];
    const float high = frame.fluid.high[axis];
    const bool first = cell[axis] == 0;
    const bool last = cell[axis] == frame.fluid.cells[axis] - 1;
    float a = acceleration[axis];
    const float ahead = p + u * time_step;
    if (const float depth = 0.0002F - (ahead - low); first && depth > 1e-10F)
      a += 30000 * depth - 128 * v;
    if (const float depth = 0.0002F - (high - ahead); last && depth > 1e-10F)
      a -= 30000 * depth + 128 * v;
    const float next = u + a * time_step;
    p += next * time_step;
    v = (u + next) * 0.5F;
    u = next;
    const auto bounce_to = [&](float mirrored) {
      p = mirrored;
      u = -u;
      v = -v;
    };
    if (first && p < low) bounce_to(low - (p - low));
    if (last && p > high) bounce_to(high + (high - p));
    const bool bounded = std::fabs(p) <= largest_value && std::fabs(u) <= largest_value;
    if (!bounded) Team::add(frame.faults[static_cast<int>(Ending::blown_up)], 1);
  }
  frame.particles[i] = particle;
}

constexpr std::size_t sorted_bytes =
    sizeof(Place) + sizeof(Motion) + sizeof(Vector) + 2 * sizeof(int);

std::size_t tree_bytes(const Fluid& fluid) {
  return sizeof(int) * (fluid.all_cells() + fluid.all_cells() / (radix - 1) + 16);
}

void run_frame(const Worker& worker, const Frame& frame, int count) {
  const int starts = frame.fluid.all_cells() + 1;
  run_each<empty_cell>(worker, frame, starts);
  run_each<take_slot>(worker, frame, count);
  sum_before(worker, frame.starts, starts);
  run_each<enter_cell>(worker, frame, count);
  run_each<take_rank>(worker, frame, count);
  run_each<find_density>(worker, frame, count);
  run_each<move>(worker, frame, count);
}

}  // namespace

Fluid::Fluid(float per_metre) : radius(1.695F / per_metre) {
  constexpr auto pi = std::numbers::pi_v<float>;
  const auto sixth = static_cast<float>(std::pow(double{radius}, 6));
  const auto ninth = static_cast<float>(std::pow(double{radius}, 9));
  const float mass = 1000 / (per_metre * per_metre * per_metre);
  density_factor = mass * static_cast<float>(315 / (64.0 * pi * ninth));
  pressure_factor = static_cast<float>(4.5 * (15 / (pi * sixth)) * mass);
  viscosity_factor = 0.4F * (45 / (pi * sixth)) * mass;
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] = static_cast<int>((high[axis] - low[axis]) / radius);
    width[axis] = (high[axis] - low[axis]) / static_cast<float>(cells[axis]);
  }
}

std::uint64_t bytes_needed(const Fluid& fluid, std::int64_t particles) {
  return particles * (sizeof(Particle) + sorted_bytes) + tree_bytes(fluid) + 8 * MiB;
}

Ending advance(const Fluid& fluid, Particles& particles, int frames) {
  const auto count = static_cast<int>(particles.size());
  const std::vector<std::uint64_t> faults =
      for_each_tile(
          "frames", update(particles), whole_lines<1>,
          workspace(sorted_bytes, 0, tree_bytes(fluid)), accumulators<std::uint64_t>(3),
          [=](const Tile<2>& tile, View<Particle, 2> all, std::span<std::uint64_t> counts) {
            auto* const places = reinterpret_cast<Place*>(tile.workspace().data());
            auto* const motions = reinterpret_cast<Motion*>(places + count);
            auto* const half_steps = reinterpret_cast<Vector*>(motions + count);
            auto* const members = reinterpret_cast<int*>(half_steps + count);
            const Frame frame{fluid,   &all(0, 0),      counts.data(),
                              places,  motions,         half_steps,
                              members, members + count, members + 2L * count};
            for (int i = 0; i < frames; ++i) run_frame(tile, frame, count);
          })
          .get();
  for (const Ending ending : {Ending::blown_up, Ending::crowded}) {
    if (faults[static_cast<int>(ending)] != 0) return ending;
  }
  return Ending::fine;
}

}  // namespace spillway::parsec
