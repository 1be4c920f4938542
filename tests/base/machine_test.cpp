#include "base/machine.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

#include <map>

#include "base/topology.hpp"
#include "device/catalogue.hpp"
#include "support/folder.hpp"

namespace spillway::detail {
namespace {

TEST(Allowance, IsTheTightestLimitAboveTheProcessWithTheCacheGivenBack) {
  const test::Folder root;
  test::write_file(root.path / "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(read_allowance(root.path).memory, 8000U * 1024);

  test::write_file(root.path / "proc/self/cgroup", "0::/job/step\n");
  const auto job = root.path / "sys/fs/cgroup/job";
  test::write_file(job / "memory.max", "5000\n");
  test::write_file(job / "memory.current", "3000\n");
  test::write_file(job / "memory.stat", "anon 1000\ninactive_file 1500\nactive_file 500\n");
  test::write_file(job / "cpu.max", "250000 100000\n");
  test::write_file(job / "step/memory.max", "max\n");
  test::write_file(job / "step/cpu.max", "max 100000\n");
  EXPECT_EQ(read_allowance(root.path).memory, 4000U);
  EXPECT_EQ(read_allowance(root.path).cores, 2.5);
}

TEST(Allowance, ReadsVersionOneGroups) {
  const test::Folder root;
  test::write_file(root.path / "proc/meminfo", "MemAvailable: 8000 kB\n");
  test::write_file(root.path / "proc/self/cgroup", "4:memory:/job\n2:cpu,cpuacct:/\n");
  test::write_file(root.path / "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  test::write_file(root.path / "sys/fs/cgroup/memory/job/memory.usage_in_bytes", "1000\n");
  test::write_file(root.path / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  test::write_file(root.path / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_allowance(root.path).memory, 6000U);
  EXPECT_EQ(read_allowance(root.path).cores, std::nullopt);
}

TEST(Allowance, LeavesOutTheMemoryOfNodesWithoutCoresAsOnAGh200) {
  const test::Folder root;
  test::write_file(root.path / "proc/meminfo", "MemAvailable: 215000 kB\n");
  const auto nodes = root.path / "sys/devices/system/node";
  test::write_file(nodes / "online", "0-2\n");
  test::write_file(nodes / "node0/cpulist", "0-71\n");
  test::write_file(nodes / "node0/meminfo",
                   "Node 0 MemTotal: 120000 kB\nNode 0 MemFree: 110000 kB\n");
  test::write_file(nodes / "node1/cpulist", "\n");
  test::write_file(nodes / "node1/meminfo",
                   "Node 1 MemTotal: 97000 kB\nNode 1 MemFree:  96000 kB\n");
  test::write_file(nodes / "node2/cpulist", "\n");
  test::write_file(nodes / "node2/meminfo", "Node 2 MemTotal: 0 kB\nNode 2 MemFree: 0 kB\n");
  EXPECT_EQ(read_allowance(root.path).memory, 119000U * 1024);
}

TEST(Cards, HaveTheLanesOfTheirDataSheets) {
  constexpr int single_to_double = 2;
  EXPECT_EQ(fp32_lanes(80) / single_to_double, 32);  // The A100
  EXPECT_EQ(fp32_lanes(90) / single_to_double, 64);  // The H100
  EXPECT_EQ(fp32_lanes(86), 128);
}

TEST(Launcher, SaysHowManyRanksShareTheNode) {
  const auto place = [](const std::map<std::string, std::string>& variables) {
    const auto found = launcher_place([&](const char* name) {
      return variables.contains(name) ? variables.at(name).c_str() : nullptr;
    });
    return found ? std::pair(found->rank, found->ranks) : std::pair(-1, -1);
  };
  const auto under_srun = [&](const char* tasks, const char* node) {
    return place({{"SLURM_LOCALID", "1"},
                  {"SLURM_STEP_TASKS_PER_NODE", tasks},
                  {"SLURM_NODEID", node}})
        .second;
  };
  EXPECT_EQ(place({{"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
                   {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"},
                   {"SLURM_LOCALID", "0"}}),
            std::pair(2, 4));
  EXPECT_EQ(place({{"MPI_LOCALRANKID", "0"}, {"MPI_LOCALNRANKS", "3"}}), std::pair(0, 3));
  EXPECT_EQ(place({{"SLURM_LOCALID", "0"}}).second, -1);
  EXPECT_EQ(under_srun("4(x12),3,2(x2)", "11"), 4);
  EXPECT_EQ(under_srun("4(x12),3,2(x2)", "12"), 3);
  EXPECT_EQ(under_srun("4(x12),3,2(x2)", "14"), 2);
  EXPECT_EQ(under_srun("4(x12),3,2(x2)", "15"), -1);
  EXPECT_EQ(under_srun("many", "0"), -1);
}

TEST(Cores, AreDescribedAsRanges) { EXPECT_EQ(describe(CoreSet(0b1011001111)), "0-3,6-7,9"); }

TEST(Cores, AreThoseThatTheKernelAllowsAThread) {
  std::jthread([] {
    const CoreSet all = allowed_cores();
    cpu_set_t mask;
    ASSERT_EQ(sched_getaffinity(0, sizeof(mask), &mask), 0);
    EXPECT_EQ(all.count(), CPU_COUNT(&mask));
    const CoreSet one = CoreSet().set(sched_getcpu());
    bind_thread(one);
    EXPECT_EQ(allowed_cores(), one);
  }).join();
}

}  // namespace
}  // namespace spillway::detail
