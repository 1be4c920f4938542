// A host code that asks MPI for a level of thread support, and runs what that level allows: the
// runtime on its main thread, on another thread, or two at once.

#include <iostream>
#include <thread>

#include "spillway/spillway.hpp"

namespace spillway {
namespace {

/// Through a file, so that the I/O threads and HDF5 take part.
std::uint64_t count_cells(MPI_Comm ranks, const std::filesystem::path& file) {
  Runtime runtime(ranks);
  Array<std::uint64_t, 1> u(runtime, {100'000});
  for_each_tile("nothing", update(u), [](const Tile<1>&, View<std::uint64_t, 1>) {});
  save(u, file);
  const auto loaded = load<std::uint64_t, 1>(runtime, file);
  return fetch(loaded, loaded.domain()).get().size();
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  const std::string level = argc > 1 ? argv[1] : "";
  int wanted = level == "single" ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED;
  if (level == "multiple") wanted = MPI_THREAD_MULTIPLE;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  MPI_Comm second = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &second);
  std::uint64_t cells[2] = {};
  {
    std::jthread other;
    if (wanted != MPI_THREAD_SINGLE) {
      other = std::jthread([&] { cells[1] = spillway::count_cells(second, "second.h5"); });
    }
    if (wanted != MPI_THREAD_SERIALIZED)
      cells[0] = spillway::count_cells(MPI_COMM_WORLD, "first.h5");
  }
  int level_now = 0;
  MPI_Query_thread(&level_now);
  std::cout << std::to_string(cells[0] + cells[1]) + (level_now == wanted ? "\n" : " changed\n");
  // A runtime that is still there finishes its work when MPI does.
  spillway::Runtime late(MPI_COMM_WORLD);
  spillway::save_async(spillway::Array<char, 1>(late, {7}), "late.raw");
  MPI_Finalize();
}
