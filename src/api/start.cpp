#include "spillway/start.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace spillway {

// NOLINTBEGIN(concurrency-mt-unsafe): they are called as a program starts.

bool launcher_is_present() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* sign) { return std::getenv(sign) != nullptr; });
}

// Open MPI can skip its helper process and its search for networks. It needs no temporary folder
// either: Open MPI 4 has all of a user's runs share one, and a run that ends removes it from under
// one that starts.
std::vector<std::string> prepare_lone_start() {
  std::vector<std::string> names;
  if (launcher_is_present() || std::getenv("SLURM_PROCID") != nullptr) return names;
  for (const auto& [name, value] :
       {std::pair{"OMPI_MCA_ess_singleton_isolated", "1"},
        {"OMPI_MCA_orte_create_session_dirs", "0"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self"},
        {"HWLOC_COMPONENTS", "-linuxio,-pci,-opencl,-cuda,-nvml,-gl"}}) {
    if (std::getenv(name) == nullptr && setenv(name, value, 0) == 0) names.emplace_back(name);
  }
  return names;
}

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace spillway
