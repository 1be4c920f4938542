// An MPI code with its own Cartesian decomposition hands its inner loop over, and checks the result
// against that loop: Jacobi sweeps for a plate that is heated evenly and held at zero all round.

#include <array>
#include <iostream>
#include <spillway/spillway.hpp>
#include <vector>

namespace sw = spillway;

namespace {

constexpr sw::Shape<2> plate{90, 70};
constexpr int sweeps = 100;

/// What the code had before: each rank's box of the plate, with one layer of ghosts.
struct Patch {
  MPI_Comm grid = MPI_COMM_NULL;
  sw::Box<2> box;
  int rows = 0;
  int pitch = 0;
  std::vector<double> u;

  Patch() {
    int ranks = 0;
    std::array<int, 2> counts{};
    std::array<int, 2> periodic{};
    std::array<int, 2> place{};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, counts.data());
    MPI_Cart_create(MPI_COMM_WORLD, 2, counts.data(), periodic.data(), 1, &grid);
    MPI_Cart_get(grid, 2, counts.data(), periodic.data(), place.data());
    for (int axis = 0; axis < 2; ++axis) {
      box.lo[axis] = plate[axis] * place[axis] / counts[axis];
      box.hi[axis] = plate[axis] * (place[axis] + 1) / counts[axis];
    }
    rows = static_cast<int>(box.extent(0)) + 2;
    pitch = static_cast<int>(box.extent(1)) + 2;
    u.resize(rows * pitch);
  }

  void exchange_ghosts() {
    for (int axis = 0; axis < 2; ++axis) {
      const int step = axis == 0 ? pitch : 1;
      const int last = (axis == 0 ? rows : pitch) - 1;
      MPI_Datatype line = MPI_DATATYPE_NULL;
      MPI_Type_vector(axis == 0 ? pitch : rows, 1, axis == 0 ? 1 : pitch, MPI_DOUBLE, &line);
      MPI_Type_commit(&line);
      int low = 0;
      int high = 0;
      MPI_Cart_shift(grid, axis, 1, &low, &high);
      MPI_Sendrecv(&u[step], 1, line, low, 0, &u[last * step], 1, line, high, 0, grid,
                   MPI_STATUS_IGNORE);
      MPI_Sendrecv(&u[(last - 1) * step], 1, line, high, 0, u.data(), 1, line, low, 0, grid,
                   MPI_STATUS_IGNORE);
      MPI_Type_free(&line);
    }
  }

  void sweep() {
    exchange_ghosts();
    const std::vector<double> old = u;
    for (int i = 1; i + 1 < rows; ++i) {
      for (int at = i * pitch + 1; at + 1 < (i + 1) * pitch; ++at) {
        u[at] = (old[at - pitch] + old[at + pitch] + old[at - 1] + old[at + 1] + 1) / 4;
      }
    }
  }
};

/// The same sweeps, on whatever device there is and whether or not the plate fits it.
void hand_over(Patch& patch) {
  sw::Runtime runtime(patch.grid);
  const sw::Local mine(patch.u.data(), patch.box, 1);
  sw::Array<double, 2> u(runtime, plate);
  sw::import_from(mine, u);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    u = sw::map("jacobi", sw::read(u, sw::star<1>, sw::constant(0.0)), SPILLWAY_KERNEL((auto t) {
                  return (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) + 1) / 4;
                }));
  }
  sw::export_to(mine, u);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Patch own;
  own.sweep();
  Patch handed = own;
  for (int sweep = 0; sweep < sweeps; ++sweep) own.sweep();
  hand_over(handed);

  own.exchange_ghosts();
  handed.exchange_ghosts();
  int same = own.u == handed.u ? 1 : 0;
  int rank = 0;
  MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_MIN, own.grid);
  MPI_Comm_rank(own.grid, &rank);
  if (rank == 0) std::cout << (same != 0 ? "same bits\n" : "different\n");
  MPI_Finalize();
  return same != 0 ? 0 : 1;
}
