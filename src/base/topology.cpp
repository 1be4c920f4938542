#include "base/topology.hpp"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>
#include <unistd.h>

#include <memory>

#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

class Bitmap {
 public:
  explicit Bitmap(const CoreSet& cores = {}) {
    for (unsigned core = 0; core < cores.size(); ++core) {
      if (cores[core]) hwloc_bitmap_set(get(), core);
    }
  }

  [[nodiscard]] hwloc_bitmap_t get() const { return bits_.get(); }

  [[nodiscard]] CoreSet cores() const {
    CoreSet cores;
    for (unsigned core = 0; core < cores.size(); ++core) {
      cores[core] = hwloc_bitmap_isset(get(), core) != 0;
    }
    return cores;
  }

 private:
  std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bits_{hwloc_bitmap_alloc(),
                                                                  hwloc_bitmap_free};
};

/// The cores and the NUMA nodes, for as long as the process lasts. Finding them reads hundreds of
/// files, so it waits until there is a choice of memory to make.
hwloc_topology_t topology() {
  static hwloc_topology* const loaded = [] {
    hwloc_topology_t found = nullptr;
    if (hwloc_topology_init(&found) != 0) throw Error("hwloc cannot start");
    hwloc_topology_set_all_types_filter(found, HWLOC_TYPE_FILTER_KEEP_NONE);
    // That component visits every core, to ask it about its caches.
    hwloc_topology_set_components(found, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(found) != 0) throw Error("hwloc cannot describe this machine");
    return found;
  }();
  return loaded;
}

}  // namespace

std::size_t online_cores() { return static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN)); }

CoreSet allowed_cores() {
  cpu_set_t mask;
  const bool known = sched_getaffinity(0, sizeof(mask), &mask) == 0;
  const std::size_t online = online_cores();
  CoreSet cores;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    cores[core] = known ? CPU_ISSET(core, &mask) : core < online;
  }
  return cores;
}

std::string describe(const CoreSet& cores) {
  const Bitmap bits(cores);
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bits.get()), ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bits.get());
  return text;
}

CoreSet parse_cores(const std::string& list) {
  const Bitmap bits;
  return hwloc_bitmap_list_sscanf(bits.get(), list.c_str()) == 0 ? bits.cores() : CoreSet{};
}

void bind_thread(const CoreSet& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (std::size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]) CPU_SET(core, &mask);
  }
  sched_setaffinity(0, sizeof(mask), &mask);
}

CoreSet cores_near(const std::string& address, const std::filesystem::path& root) {
  const auto mask = root / "sys/bus/pci/devices" / lower_case(address) / "local_cpus";
  const Bitmap bits;
  return hwloc_linux_read_path_as_cpumask(mask.c_str(), bits.get()) == 0 ? bits.cores() : CoreSet{};
}

void prefer_memory_near(const CoreSet& cores, void* start, std::size_t bytes) {
  if (cores.none() || cores.count() >= online_cores()) return;
  const Bitmap near(cores);
  // One node: others that share its cores are a GPU's memory, or slower. Unless it is asked to be
  // strict, hwloc binds by preference.
  for (hwloc_obj_t node = hwloc_get_obj_by_type(topology(), HWLOC_OBJ_NUMANODE, 0); node != nullptr;
       node = node->next_cousin) {
    if (hwloc_bitmap_intersects(node->cpuset, near.get()) == 0) continue;
    hwloc_set_area_membind(topology(), start, bytes, node->nodeset, HWLOC_MEMBIND_BIND,
                           HWLOC_MEMBIND_BYNODESET);
    return;
  }
}

}  // namespace spillway::detail
