#include <iostream>

#include "common/program.hpp"
#include "common/rank_json.hpp"
#include "common/table.hpp"

namespace spillway {
namespace {

void print_ranks(const std::vector<RankInfo>& ranks) {
  apps::Table table{{"rank", "host", "device", "device budget", "host budget", "cores", "threads",
                     "transport", "scratch"}};
  for (const RankInfo& info : ranks) {
    const std::string number = info.gpu >= 0 ? ':' + std::to_string(info.gpu) : "";
    table.push_back({std::to_string(table.size() - 1), info.host,
                     apps::kind_of(info) + number + " (" + info.device_name + ')',
                     format_bytes(info.device_budget), format_bytes(info.host_budget), info.cores,
                     std::to_string(info.threads), info.transport,
                     info.scratch.empty() ? "none" : info.scratch});
  }
  apps::print_table(std::cout, table);
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program("info", "Shows what each rank would run with.",
                        "Example:\n  mpirun -n 4 --bind-to none spillway-info --device-memory 80%");
  bool json = false;
  program.add_switch("--json", "Print JSON instead of a table", json);
  return program.run(argc, argv, [&](Runtime& runtime) {
    const std::vector<RankInfo> ranks = runtime.gather_info();
    if (runtime.rank() != 0) return;
    if (!json) return print_ranks(ranks);
    std::cout << apps::text_of(apps::json_of(ranks));
  });
}
