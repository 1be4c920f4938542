#include <gtest/gtest.h>

#include <array>

#include "spillway/runtime.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

class Sweeper : public testing::EmptyTestEventListener {
 public:
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
      std::filesystem::remove_all(shared_folder());
      std::filesystem::create_directory(shared_folder());
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

}  // namespace

const std::filesystem::path& shared_folder() {
  static const std::filesystem::path folder = [] {
    std::array<char, 4096> name{};
    if (world_rank() == 0) make_folder().string().copy(name.data(), name.size() - 1);
    MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
    return std::filesystem::path(name.data());
  }();
  return folder;
}

bool on_gpu() {
  static const bool found = Runtime(MPI_COMM_WORLD, quiet()).info().device == DeviceKind::cuda;
  return found;
}

}  // namespace spillway::test

int main(int argc, char** argv) {
  using namespace spillway::test;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int rank = world_rank();
  const std::filesystem::path& folder = shared_folder();
  if (rank != 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Sweeper);
  const int status = RUN_ALL_TESTS();
  if (rank == 0) std::filesystem::remove_all(folder);
  MPI_Finalize();
  return status;
}
