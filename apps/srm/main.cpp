#include <iostream>
#include <limits>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "common/program.hpp"
#include "images/inputs.hpp"
#include "spillway/files.hpp"
#include "srm/extraction.hpp"

namespace spillway::srm {
namespace {

using Json = nlohmann::ordered_json;
using Failures = std::map<std::size_t, std::string>;

struct Request {
  std::vector<std::string> inputs;
  std::string output;
  bool only_q1 = false;
};

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Failures gather(Runtime& runtime, const Failures& own) {
  Failures all;
  for (const std::string& text : runtime.gather(text_of(own)))
    all.merge(Json::parse(text).get<Failures>());
  return all;
}

std::string names_of(const Request& request, const Model& model,
                     const std::vector<std::string>& files, const Failures& failures) {
  Json names{{"version", 1},
             {"model", request.only_q1 ? "srmq1" : "srm"},
             {"files", files},
             {"failed", Json::array()},
             {"submodels", Json::array()}};
  for (const auto& [row, why] : failures) names["failed"].push_back({{"row", row}, {"error", why}});
  for (const auto& [name, offset, length] : model.submodels()) {
    names["submodels"].push_back({{"name", name}, {"offset", offset}, {"length", length}});
  }
  return text_of(names);
}

void run(const apps::Program& program, Runtime& runtime, const Request& request) {
  const std::string beside = std::filesystem::path(request.output).replace_extension(".names.json");
  const auto files =
      images::list_together(program, runtime, request.inputs, {request.output, beside});
  runtime.agree([&] { images::check_output_name(request.output, ".npy"); });
  const Model model(request.only_q1);
  const std::string header = npy_header({element_of<float>, {std::ssize(files), model.length()}});
  const std::size_t row_bytes = model.length() * sizeof(float);
  OutputFile output(runtime, request.output, header.size() + files.size() * row_bytes);
  check_output(runtime, beside, {.format = Format::raw});

  std::mutex mutex;
  Failures own;
  Outcomes outcomes;
  outcomes.done = [&](std::size_t row, std::span<const float> features) {
    output.write_own(header.size() + row * row_bytes, std::as_bytes(features));
  };
  // The row stays, so that covers and their stego images are still in step.
  outcomes.failed = [&](std::size_t row, const std::string& why) {
    outcomes.done(row, std::vector(model.length(), std::numeric_limits<float>::quiet_NaN()));
    const std::scoped_lock lock(mutex);
    own[row] = why;
  };
  extract(runtime, model, files, outcomes, program.meter("srm"));

  const Failures failures = gather(runtime, own);
  for (const auto& [row, why] : failures) {
    if (runtime.rank() == 0) std::cerr << "error: " + why + '\n';
  }
  if (failures.size() < files.size()) {
    const std::string names = names_of(request, model, files, failures);
    OutputFile list(runtime, beside, names.size());
    list.write(0, std::as_bytes(std::span(names)));
    output.write(0, std::as_bytes(std::span(header)));
    output.commit();
    list.commit();
  }
  images::end_with_failures(failures.size(), files.size(), request.output);
}

}  // namespace
}  // namespace spillway::srm

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program(
      "srm", "Extracts the Spatial Rich Model's features for steganalysis: a row for each image.",
      "Examples:\n"
      "  spillway-srm covers/ -o covers.npy\n"
      "  mpirun -n 4 --bind-to none spillway-srm a.pgm b.png stego/ -o all.npy --model srmq1");
  srm::Request request;
  program.add({"IMAGE_OR_FOLDER", "FILE",
               "8-bit PNG, JPEG, TIFF, PGM, PPM or .npy files, or folders of them", true},
              request.inputs);
  program.add(
      {"-o,--output", "FILE", "The features as NAME.npy; NAME.names.json goes beside it", true},
      request.output);
  program.add(
      {"--model", "srm|srmq1", "All 34,671 features, or the 12,753 of the smallest step [srm]"},
      [&](const std::string& text) {
        request.only_q1 = apps::parse_choice(text, {"srm", "srmq1"}) == 1;
      });
  return program.run(argc, argv, [&](Runtime& runtime) { srm::run(program, runtime, request); });
}
