// A program whose last rank fails in a chosen way while it writes OUT.

#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

#include "common/program.hpp"
#include "spillway/spillway.hpp"

namespace spillway {
namespace {

using namespace std::chrono_literals;

void misbehave(Runtime& runtime, const std::string& fault, const std::filesystem::path& output) {
  const bool culprit = runtime.rank() == runtime.ranks() - 1;
  // With few cells, only the launches' number shows that a pass gets on.
  Array<char, 1> u(runtime, {fault == "many-slow-launches" ? 1000 : 4'000'000});
  OutputFile file(runtime, output, u.size(), {.replace = true});
  if (fault == "in-a-long-pass") {
    // Left alone, the other ranks would take minutes.
    for_each_tile("slow", update(u), [culprit](const Tile<1>&, View<char, 1>) {
      std::this_thread::sleep_for(100ms);
      if (culprit) throw std::runtime_error("planted fault");
    });
  } else if (fault == "device-hangs") {
    for_each_tile("stuck", update(u), [culprit](const Tile<1>&, View<char, 1>) {
      if (culprit) std::this_thread::sleep_for(60s);
    });
  } else if (fault == "many-slow-launches") {
    for (int launch = 0; launch < 400; ++launch) {
      for_each_tile("slow", update(u),
                    [](const Tile<1>&, View<char, 1>) { std::this_thread::sleep_for(8ms); });
    }
  } else if (fault == "all-are-suspended") {
    for_each_tile("paused", update(u), [](const Tile<1>&, View<char, 1>) {
      std::this_thread::sleep_for(200ms);  // Every rank is then waiting for its device.
      if (std::raise(SIGSTOP) != 0) throw std::runtime_error("cannot suspend itself");
      std::this_thread::sleep_for(200ms);
    });
  } else if (fault == "disk-fills-up") {
    runtime.agree([&] {
      if (!culprit) return;
      std::ofstream filler(output.parent_path() / "filler");
      for (int i = 0; i < 64 && filler << std::string(MiB, 'x'); ++i) filler.flush();
    });
  } else if (culprit) {
    throw std::runtime_error("planted fault");
  } else if (fault == "while-others-are-busy") {
    std::this_thread::sleep_for(60s);
  } else if (fault == "while-others-are-slow") {
    std::this_thread::sleep_for(6s);
  }
  file.write(0, u);
  file.commit();
}

/// As a program that knows nothing of `Runtime::fail` would do it.
int run_plainly(const std::string& fault, const char* output) {
  try {
    Runtime runtime;
    misbehave(runtime, fault, output);
  } catch (const std::exception& error) {
    std::cerr << std::string("caught: ") + error.what() + '\n';
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace spillway

int main(int argc, char** argv) {
  if (argc == 4 && std::string(argv[1]) == "own-mpi") {
    MPI_Init(&argc, &argv);
    const int status = spillway::run_plainly(argv[2], argv[3]);
    MPI_Finalize();
    return status;
  }
  if (argc == 4 && std::string(argv[1]) == "plainly") {
    return spillway::run_plainly(argv[2], argv[3]);
  }
  spillway::apps::Program program("faulty", "Fails on purpose.", "");
  std::string fault;
  std::string output;
  program.add({"FAULT", "NAME", "How to fail", true}, fault);
  program.add({"OUT", "FILE", "What to write", true}, output);
  return program.run(
      argc, argv, [&](spillway::Runtime& runtime) { spillway::misbehave(runtime, fault, output); });
}
