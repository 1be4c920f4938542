#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "common/endings.hpp"
#include "parsec/commands.hpp"
#include "spillway/error.hpp"
#include "spillway/save.hpp"

namespace spillway::parsec {
namespace {

struct Usage {
  std::string_view program;
  std::string_view arguments;
};

constexpr std::array usages{
    Usage{"blackscholes", "NTHREADS INPUT OUTPUT"},
    Usage{"streamcluster", "K1 K2 D N CHUNK CLUSTERSIZE INPUT OUTPUT NTHREADS"},
    Usage{"swaptions", "[-ns SWAPTIONS] [-sm TRIALS] [-nt NTHREADS] [-sd SEED]"},
    Usage{"fluidanimate", "NTHREADS FRAMES INPUT [OUTPUT]"},
    Usage{"make-fluid", "PARTICLES OUTPUT"}};

constexpr std::array<std::string_view, 4> swaptions_flags{"-ns", "-sm", "-nt", "-sd"};

/// The arguments of one of PARSEC's programs, by their names in its usage.
class Arguments {
 public:
  Arguments(const std::string& program, std::vector<std::string> words) : words_(std::move(words)) {
    std::vector<std::string> programs;
    for (const Usage& each : usages) programs.emplace_back(each.program);  // NOLINT(performance-*)
    usage_ = usages[apps::parse_choice(program, programs)];
    std::istringstream usage{std::string(usage_.arguments)};
    for (std::string name; usage >> name;) names_.push_back(name);
    if (names_.back() == "[OUTPUT]") {
      names_.back() = "OUTPUT";
      if (words_.size() + 1 == names_.size()) names_.pop_back();
    }
    if (are_for("swaptions") ? words_.empty() : words_.size() != names_.size()) refuse();
  }

  [[nodiscard]] bool are_for(std::string_view program) const { return usage_.program == program; }
  [[nodiscard]] bool has(const std::string& name) const {
    return std::ranges::count(names_, name) > 0;
  }

  /// Empty if it is left out.
  [[nodiscard]] std::string text(const std::string& name) const {
    return has(name) ? words_[std::ranges::find(names_, name) - names_.begin()] : "";
  }

  [[nodiscard]] std::int64_t count(const std::string& name) const {
    try {
      return apps::parse_count(text(name));
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
  }

  [[nodiscard]] Portfolio portfolio() const {
    Portfolio given;
    const std::array values{&given.swaptions, &given.trials, &given.threads, &given.seed};
    for (std::size_t at = 0; at < words_.size(); at += 2) {
      const auto* const flag = std::ranges::find(swaptions_flags, words_[at]);
      if (flag == swaptions_flags.end() || at + 1 == words_.size()) refuse();
      const std::string& value = words_[at + 1];
      const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(),
                                                *values[flag - swaptions_flags.begin()]);
      if (error != std::errc{} || end != value.data() + value.size())
        throw UsageError(words_[at] + ": \"" + value + "\" is not a whole number of 32 bits");
    }
    return given;
  }

 private:
  [[noreturn]] void refuse() const {
    throw UsageError(std::string(usage_.program).append(" takes ").append(usage_.arguments));
  }

  Usage usage_;
  std::vector<std::string> words_;
  std::vector<std::string> names_;
};

void run(const apps::Program& program, Runtime& runtime, const Arguments& given) {
  if (given.are_for("swaptions")) return swaptions(program, runtime, given.portfolio());
  const std::string input = given.text("INPUT");
  const std::string output = given.text("OUTPUT");
  runtime.agree([&] {
    if (std::error_code error; std::filesystem::equivalent(input, output, error)) {
      throw UsageError('"' + output + "\" is named both as the input and as the output");
    }
  });
  const bool fluid = given.are_for("fluidanimate") || given.are_for("make-fluid");
  apps::check_ending(output, fluid ? ".fluid" : ".txt");
  if (given.has("OUTPUT")) check_output(runtime, output, {.format = Format::raw});
  if (given.are_for("make-fluid"))
    return make_fluid(program, runtime, given.count("PARTICLES"), output);
  if (fluid) return fluidanimate(program, runtime, given.count("FRAMES"), input, output);
  if (given.are_for("blackscholes")) return blackscholes(program, runtime, input, output);
  streamcluster(program, runtime,
                {given.count("K1"), given.count("K2"), given.count("D"), given.count("N"),
                 given.count("CHUNK"), given.count("CLUSTERSIZE"), input, output});
}

/// Takes swaptions' flags and their values out of `line`. With one dash and two letters, the parser
/// would read each as two flags.
std::vector<std::string> take_flags(std::vector<char*>& line) {
  std::vector<std::string> taken;
  for (auto at = line.begin() + 1; at != line.end();) {
    if (std::ranges::count(swaptions_flags, *at) == 0) {
      ++at;
      continue;
    }
    const auto end = at + 1 == line.end() ? at + 1 : at + 2;
    taken.insert(taken.end(), at, end);
    at = line.erase(at, end);
  }
  return taken;
}

std::string help() {
  std::string text = "Arguments:\n";
  for (const auto& [program, arguments] : usages)
    text.append("  ").append(program).append(" ").append(arguments).append("\n");
  return text +
         "Examples:\n"
         "  spillway-parsec blackscholes 16 in_10M.txt prices.txt\n"
         "  spillway-parsec streamcluster 10 20 128 1000000 200000 5000 none centres.txt 16\n"
         "  spillway-parsec swaptions -ns 128 -sm 1000000\n"
         "  spillway-parsec make-fluid 500000 dam.fluid\n"
         "  spillway-parsec fluidanimate 16 500 dam.fluid out.fluid";
}

}  // namespace
}  // namespace spillway::parsec

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program(
      "parsec", "Runs four programs of the PARSEC suite, with their own arguments and formats.",
      parsec::help());
  std::string name;
  std::vector<std::string> words;
  program.add({"PROGRAM", "NAME", "One of those below", true}, name);
  program.add({"ARGUMENTS", "...", "That program's"}, words);
  std::vector<char*> line(argv, argv + argc);
  const std::vector<std::string> flags = parsec::take_flags(line);
  program.before_start([&](Options& options) {
    words.insert(words.end(), flags.begin(), flags.end());
    const parsec::Arguments given(name, words);
    if (!flags.empty() && !given.are_for("swaptions"))
      throw UsageError(flags[0] + " is a flag of swaptions");
    if (given.are_for("make-fluid")) return;
    // The prices go to standard error, and a file of them should have nothing else.
    if (given.are_for("swaptions") && !options.log && isatty(STDERR_FILENO) == 0)
      options.log = LogLevel::warning;
    const std::int64_t threads =
        given.are_for("swaptions") ? given.portfolio().threads : given.count("NTHREADS");
    if (threads < 1 || threads > 1024) throw UsageError("NTHREADS must be between 1 and 1024");
    const bool stated = flags.empty() || std::ranges::count(flags, "-nt") > 0;
    if (stated && !options.threads) options.threads = static_cast<int>(threads);
  });
  return program.run(static_cast<int>(line.size()), line.data(),
                     [&](Runtime& runtime) { parsec::run(program, runtime, {name, words}); });
}
