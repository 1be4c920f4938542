#include <algorithm>
#include <array>
#include <sstream>

#include "common/endings.hpp"
#include "parsec/commands.hpp"
#include "spillway/error.hpp"
#include "spillway/save.hpp"

namespace spillway::parsec {
namespace {

constexpr std::array<const char*, 2> usages{"NTHREADS INPUT OUTPUT",
                                            "K1 K2 D N CHUNK CLUSTERSIZE INPUT OUTPUT NTHREADS"};

/// The arguments of one of PARSEC's programs, by their names in its usage.
class Arguments {
 public:
  Arguments(const std::string& program, std::vector<std::string> words)
      : which_(apps::parse_choice(program, {"blackscholes", "streamcluster"})),
        words_(std::move(words)) {
    std::istringstream usage(usages[which_]);
    for (std::string name; usage >> name;) names_.push_back(name);
    if (words_.size() != names_.size()) throw UsageError(program + " takes " + usages[which_]);
  }

  [[nodiscard]] bool are_blackscholes() const { return which_ == 0; }

  [[nodiscard]] const std::string& text(const std::string& name) const {
    return words_[std::ranges::find(names_, name) - names_.begin()];
  }

  [[nodiscard]] std::int64_t count(const std::string& name) const {
    try {
      return apps::parse_count(text(name));
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
  }

 private:
  int which_;
  std::vector<std::string> words_;
  std::vector<std::string> names_;
};

void run(const apps::Program& program, Runtime& runtime, const Arguments& given) {
  const std::string& input = given.text("INPUT");
  const std::string& output = given.text("OUTPUT");
  runtime.agree([&] {
    if (std::error_code error; std::filesystem::equivalent(input, output, error)) {
      throw UsageError('"' + output + "\" is named both as the input and as the output");
    }
  });
  apps::check_ending(output, ".txt");
  check_output(runtime, output, {.format = Format::raw});
  if (given.are_blackscholes()) return blackscholes(program, runtime, input, output);
  streamcluster(program, runtime,
                {given.count("K1"), given.count("K2"), given.count("D"), given.count("N"),
                 given.count("CHUNK"), given.count("CLUSTERSIZE"), input, output});
}

}  // namespace
}  // namespace spillway::parsec

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program(
      "parsec", "Runs two programs of the PARSEC suite, with their own arguments and formats.",
      std::string("Arguments:\n  blackscholes ") + parsec::usages[0] + "\n  streamcluster " +
          parsec::usages[1] +
          "\nExamples:\n"
          "  spillway-parsec blackscholes 16 in_10M.txt prices.txt\n"
          "  spillway-parsec streamcluster 10 20 128 1000000 200000 5000 none centres.txt 16");
  std::string name;
  std::vector<std::string> words;
  program.add({"PROGRAM", "blackscholes|streamcluster",
               "Price options, or cluster a stream of points", true},
              name);
  program.add({"ARGUMENTS", "...", "That program's; see below"}, words);
  program.before_start([&](Options& options) {
    const std::int64_t threads = parsec::Arguments(name, words).count("NTHREADS");
    if (threads < 1 || threads > 1024) throw UsageError("NTHREADS must be between 1 and 1024");
    if (!options.threads) options.threads = static_cast<int>(threads);
  });
  return program.run(argc, argv,
                     [&](Runtime& runtime) { parsec::run(program, runtime, {name, words}); });
}
