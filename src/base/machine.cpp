#include "base/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>
#include <limits>
#include <sstream>

#include "base/text.hpp"

namespace spillway::detail {
namespace {

namespace fs = std::filesystem;

/// Empty if the file is missing or says `max`.
std::optional<double> number_in(const fs::path& file, int skipped = 0) {
  std::ifstream text(file);
  double value = 0;
  for (int i = 0; i <= skipped; ++i) text >> value;
  return text ? std::optional(value) : std::nullopt;
}

/// Of the line that has `name` after `skipped` other words.
std::optional<double> field_in(const fs::path& file, std::string_view name, int skipped = 0) {
  std::ifstream text(file);
  for (std::string key; text >> key;) {
    for (int i = 0; i < skipped; ++i) text >> key;
    double value = 0;
    if (key == name && text >> value) return value;
    text.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return std::nullopt;
}

void apply_group(const fs::path& group, double& memory, std::optional<double>& cores) {
  const bool second = fs::exists(group / "memory.max");
  if (const auto limit = number_in(group / (second ? "memory.max" : "memory.limit_in_bytes"))) {
    double used =
        number_in(group / (second ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
    for (const char* cache : {"inactive_file", "active_file"}) {  // The kernel gives these back.
      used -= field_in(group / "memory.stat", fmt::format("{}{}", second ? "" : "total_", cache))
                  .value_or(0);
    }
    memory = std::min(memory, std::max(*limit - std::max(used, 0.0), 0.0));
  }
  const bool one_file = fs::exists(group / "cpu.max");
  const auto quota = number_in(group / (one_file ? "cpu.max" : "cpu.cfs_quota_us"));
  const auto period =
      one_file ? number_in(group / "cpu.max", 1) : number_in(group / "cpu.cfs_period_us");
  if (quota && period && *quota > 0 && *period > 0) {
    cores = std::min(cores.value_or(*quota / *period), *quota / *period);
  }
}

/// Entry `node` of a list such as `4(x2),3`.
int tasks_on_node(const char* list, int node) {
  std::istringstream text(list != nullptr ? list : "");
  for (int tasks = 0; node >= 0 && text >> tasks; text.ignore(2, ',')) {
    int repeats = 1;
    if (text.peek() == '(') text.ignore(2) >> repeats;
    if (node < repeats) return tasks;
    node -= std::max(repeats, 1);
  }
  return 0;
}

/// -1 if there is none.
int number_of(const char* text) {
  int value = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), value);
  return value;
}

/// What is free on NUMA nodes without processors. On a GH200 those are the GPUs' memory.
double free_beyond_cores(const fs::path& nodes) {
  double bytes = 0;
  std::error_code missing;
  for (const fs::directory_entry& node : fs::directory_iterator(nodes, missing)) {
    if (number_in(node.path() / "cpulist") || !fs::exists(node.path() / "cpulist", missing))
      continue;
    bytes += 1024 * field_in(node.path() / "meminfo", "MemFree:", 2).value_or(0);
  }
  return bytes;
}

}  // namespace

std::optional<Launched> launched_processes(
    const std::function<const char*(const char*)>& variable) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const int count = number_of(variable(name)); count > 0) return Launched{count, name};
  }
  return std::nullopt;
}

std::optional<NodePlace> launcher_place(const std::function<const char*(const char*)>& variable) {
  const auto number = [&](const char* name) { return number_of(variable(name)); };
  for (const NodePlace place :
       {NodePlace{number("OMPI_COMM_WORLD_LOCAL_RANK"), number("OMPI_COMM_WORLD_LOCAL_SIZE")},
        NodePlace{number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS")},
        NodePlace{number("SLURM_LOCALID"),
                  tasks_on_node(variable("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID"))}}) {
    if (place.rank >= 0 && place.rank < place.ranks) return place;
  }
  return std::nullopt;
}

std::size_t memory_page_bytes() { return getpagesize(); }

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

Allowance read_allowance(const fs::path& root) {
  const auto free_pages = static_cast<double>(sysconf(_SC_AVPHYS_PAGES));
  double memory =
      1024 *
      field_in(root / "proc/meminfo", "MemAvailable:").value_or(free_pages * getpagesize() / 1024);
  memory = std::max(memory - free_beyond_cores(root / "sys/devices/system/node"), 0.0);
  std::optional<double> cores;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // id:controllers:/path
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    fs::path group = root / "sys/fs/cgroup" / line.substr(first + 1, second - first - 1);
    std::error_code ignored;
    if (!fs::is_directory(group, ignored)) continue;
    apply_group(group, memory, cores);
    for (const fs::path& part : fs::path(line.substr(second + 1)).relative_path()) {
      group /= part;
      if (access(group.c_str(), X_OK) == 0) apply_group(group, memory, cores);
    }
  }
  return {static_cast<std::uint64_t>(memory), cores};
}

}  // namespace spillway::detail
