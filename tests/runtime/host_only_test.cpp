// Kernels in a file that no CUDA compiler has seen.

#include <gtest/gtest.h>

#include "spillway/spillway.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

std::int64_t sum_of_indices(Runtime& runtime) {
  return sum(generate("count", runtime, Shape<1>{100}, [](Index<1> i) { return i[0]; })).get();
}

TEST(HostOnlyKernels, RunOnTheCpuDevice) {
  Options options = quiet();
  options.device = DeviceKind::cpu;
  Runtime runtime(MPI_COMM_WORLD, options);
  EXPECT_EQ(sum_of_indices(runtime), 4950);
}

TEST(HostOnlyKernels, AreRefusedByNameOnAGpu) {
  if (!on_gpu()) GTEST_SKIP() << "there is no GPU";
  Runtime runtime(MPI_COMM_WORLD, quiet());
  EXPECT_TRUE(
      throws<UsageError>("\"count\" was compiled without nvcc", [&] { sum_of_indices(runtime); }));
}

}  // namespace
}  // namespace spillway::test
