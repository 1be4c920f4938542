#include <array>
#include <iostream>
#include <sstream>

#include "bench/child.hpp"
#include "common/program.hpp"
#include "spillway/error.hpp"
#include "spillway/save.hpp"

namespace spillway::bench {
namespace {

struct Part {
  std::string_view name;
  void (*measure)(Bench&);
  bool by_default = true;
  bool on_several_ranks = false;
};

// The first two run other processes, which would otherwise inherit this one's peak memory and find
// the GPU already awake.
constexpr std::array parts{
    Part{"start-up", measure_start_up},
    Part{"memory", measure_footprint},
    Part{"ceilings", [](Bench& bench) { device_copy_rate(bench); }},
    Part{"heat", measure_heat_in_core},
    Part{"fusion", measure_fusion},
    Part{"poisson", measure_conjugate_gradients},
    Part{"patterns", measure_patterns},
    Part{"shapes", measure_shapes},
    Part{"shape-jobs", measure_shape_jobs},
    Part{"launch", measure_launch},
    Part{"cpu", measure_heat_on_cpu},
    Part{"cpu-edges", measure_constant_edges_on_cpu},
    Part{"aes", measure_cipher},
    Part{"stream", measure_stream},
    Part{"scratch", measure_scratch},
    Part{"aes-stream", measure_cipher_stream},
    Part{"aes-files", measure_cipher_files},
    Part{"aes-folder", measure_cipher_folder},
    Part{"out-of-core", measure_heat_out_of_core},
    Part{"past-budget", measure_past_budget},
    Part{"wide", measure_wide_arrays},
    Part{"weno", measure_flow_in_core},
    Part{"corners", measure_corners},
    Part{"srm", measure_srm},
    Part{"jpeg", measure_jpeg_models},
    Part{"pricing", measure_pricing},
    Part{"parsec", measure_parsec},
    Part{"swaptions", measure_swaptions},
    Part{"fluidanimate", measure_fluidanimate},
    Part{"trace", measure_tracing},
    Part{"stand-in", measure_stand_in},
    Part{"stand-in-out-of-core", measure_stand_in_out_of_core, false},
    Part{"turbulence", measure_turbulence, false},
    Part{"bodies", measure_bodies, false},
    Part{"weno-orders", measure_flow_orders, false},
    Part{"weno-cpu", measure_flow_on_cpu, false},
    Part{"weno-out-of-core", measure_flow_out_of_core, false},
    Part{"oversize", measure_heat_oversize, false},
    Part{"budget-curve", measure_budget_curve, false},
    Part{"forecast", measure_forecast, false},
    Part{"python", measure_python, false},
    Part{"python-files", measure_python_files, false},
    Part{"scaling", measure_scaling, true, true},
    Part{"balance", measure_balance, true, true},
    Part{"overlap", measure_overlap, true, true},
};

struct Request {
  std::vector<std::string> parts;
  std::string json;
  std::string memory_folder = "/dev/shm";
  bool quick = false;
};

std::vector<std::string> part_names() {
  std::vector<std::string> names{"all"};
  for (const Part& part : parts) names.emplace_back(part.name);
  return names;
}

bool is_wanted(const Request& request, const Part& part, int ranks) {
  const bool named = std::ranges::count(request.parts, part.name) > 0;
  if (part.on_several_ranks == (ranks > 1)) {
    return named || std::ranges::count(request.parts, "all") > 0 ||
           (request.parts.empty() && part.by_default);
  }
  if (!named) return false;
  throw UsageError(std::string(part.name) + (ranks > 1
                                                 ? " measures one device. Run it on one rank."
                                                 : " needs several ranks. Start it with mpirun."));
}

void run(Request request, const Options& options) {
  for (std::string& name : request.parts) {
    name = part_names()[apps::parse_choice(name, part_names())];
  }
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<const Part*> wanted;
  for (const Part& part : parts) {
    if (is_wanted(request, part, ranks)) wanted.push_back(&part);
  }

  Bench bench;
  bench.figures.silent = rank != 0;
  bench.options = options;
  bench.options.log = options.log == LogLevel::debug ? LogLevel::debug : LogLevel::quiet;
  bench.options.report.reset();
  bench.memory_folder = request.memory_folder;
  bench.shrink = request.quick ? 16 : 1;
  Options without_gpu = bench.options;
  without_gpu.device = DeviceKind::cpu;
  without_gpu.transport = Transport::mpi;
  without_gpu.weights = {1};
  without_gpu.trace = "";
  const SaveOptions text_file{.format = Format::raw};
  if (!request.json.empty()) {
    Runtime runtime(MPI_COMM_WORLD, without_gpu);
    check_output(runtime, request.json, text_file);
  }

  for (const Part& part : parts) {
    if (&part == &parts[1]) {
      bench.machine = Runtime(MPI_COMM_WORLD, bench.options).gather_info()[0];
      if (!request.quick && !bench.on_gpu()) bench.shrink = 4;
    }
    try {
      if (std::ranges::count(wanted, &part) > 0) part.measure(bench);
    } catch (const Skip& reason) {
      bench.figures.skip(std::string(part.name), reason.what());
    }
  }

  if (rank != 0) return;
  bench.figures.print_table(std::cout, bench.machine);
  if (request.json.empty()) return;
  std::ostringstream json;
  bench.figures.print_json(json, bench.machine);
  const std::string text = json.str();
  Runtime runtime(MPI_COMM_SELF, without_gpu);
  OutputFile file(runtime, request.json, text.size());
  file.write(0, std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace
}  // namespace spillway::bench

int main(int argc, char** argv) {
  using namespace spillway;
  bench::remember_environment();
  std::string names;
  for (const std::string& name : bench::part_names()) names += ' ' + name;
  apps::Program program(
      "bench",
      "Measures this machine's ceilings, and Spillway beside them. A missed "
      "target is marked; a wrong result is an error.",
      "Parts:" + names +
          "\nThe last three are for several ranks, and the others for one. With none named, all of "
          "those run but the nine before, which take long or need much host memory.");
  bench::Request request;
  program.add({"PARTS", "NAME", "What to measure"}, request.parts);
  program.add({"--json", "FILE", "Also write the figures as JSON"}, request.json);
  program.add({"--memory-folder", "DIR", "A tmpfs for the file measurements [/dev/shm]"},
              request.memory_folder);
  program.add_switch("--quick", "Use tiny sizes, to see that everything runs", request.quick);
  return program.run_with_options(argc, argv,
                                  [&](const Options& options) { bench::run(request, options); });
}
