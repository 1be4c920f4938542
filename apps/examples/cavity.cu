// A cubic cavity under a sliding lid, at a Reynolds number of 100, by the D3Q19 lattice-Boltzmann
// method: cavity SIDE STEPS. It writes the velocity along the lid's path to cavity.npy.

#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

constexpr int directions = 19;
constexpr float lid_speed = 0.1F;  // The lid is the upper face of axis 0, and moves along axis 2.
using Populations = std::array<float, directions>;

/// Direction 0 is rest, and 2 n - 1 is opposite to 2 n.
SPILLWAY_HOST_DEVICE constexpr int along(int q, int axis) {
  constexpr int pairs[10][3] = {{0, 0, 0},  {1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0},
                                {1, -1, 0}, {1, 0, 1}, {1, 0, -1}, {0, 1, 1}, {0, 1, -1}};
  return (q % 2 == 1 ? 1 : -1) * pairs[(q + 1) / 2][axis];
}

SPILLWAY_HOST_DEVICE constexpr float weight(int q) {
  if (q == 0) return 1.0F / 3;
  return q <= 6 ? 1.0F / 18 : 1.0F / 36;
}

/// Populations are stored less their values at rest, so an array of zeros is a fluid at rest.
struct Moments {
  float excess = 0;
  float velocity[3] = {};

  SPILLWAY_HOST_DEVICE explicit Moments(const Populations& f) {
    SPILLWAY_UNROLL
    for (int q = 0; q < directions; ++q) {
      excess += f[q];
      for (int axis = 0; axis < 3; ++axis) {
        if (along(q, axis) != 0) velocity[axis] += along(q, axis) > 0 ? f[q] : -f[q];
      }
    }
    for (float& u : velocity) u /= 1 + excess;
  }

  [[nodiscard]] SPILLWAY_HOST_DEVICE float equilibrium(int q) const {
    float with = 0;
    float squared = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (along(q, axis) != 0) with += along(q, axis) > 0 ? velocity[axis] : -velocity[axis];
      squared += velocity[axis] * velocity[axis];
    }
    return weight(q) * (excess + (1 + excess) * (3 * with + 4.5F * with * with - 1.5F * squared));
  }
};

/// Each cell pulls what streams to it, or bounces back off a wall, and lets it collide.
void advance(std::array<sw::Array<float, 3>, directions>& f, int side, float relaxation) {
  sw::for_each("stream and collide", sw::write(f), sw::read(f, sw::box<1>, sw::clamp), sw::position,
               SPILLWAY_KERNEL((Populations& next, auto old, sw::Index<3> cell) {
                 SPILLWAY_UNROLL
                 for (int q = 0; q < directions; ++q) {
                   bool wall = false;
                   for (int axis = 0; axis < 3; ++axis) {
                     wall |=
                         along(q, axis) != 0 && cell[axis] == (along(q, axis) > 0 ? 0 : side - 1);
                   }
                   const bool lid = along(q, 0) < 0 && cell[0] == side - 1;
                   const float push = lid ? 6 * weight(q) * lid_speed * along(q, 2) : 0;
                   next[q] = wall ? old[q % 2 == 1 ? q + 1 : q - 1](0, 0, 0) + push
                                  : old[q](-along(q, 0), -along(q, 1), -along(q, 2));
                 }
                 const Moments moments(next);
                 SPILLWAY_UNROLL
                 for (int q = 0; q < directions; ++q) {
                   next[q] += relaxation * (moments.equilibrium(q) - next[q]);
                 }
               }));
}

void simulate(sw::Runtime& runtime, int side, int steps) {
  std::array<sw::Array<float, 3>, directions> f;
  for (auto& array : f) array = {runtime, {side, side, side}};
  const float viscosity = lid_speed * static_cast<float>(side) / 100;
  for (int step = 0; step < steps; ++step) advance(f, side, 1 / (3 * viscosity + 0.5F));
  sw::save(sw::map("velocity", sw::read(f), SPILLWAY_KERNEL((const Populations& cell) {
                     return Moments(cell).velocity[2] / lid_speed;
                   })),
           "cavity.npy");
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 3) throw sw::UsageError("usage: cavity SIDE STEPS");
    simulate(runtime, std::stoi(argv[1]), std::stoi(argv[2]));
  });
}
