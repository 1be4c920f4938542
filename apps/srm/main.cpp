#include <algorithm>
#include <iostream>
#include <limits>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/program.hpp"
#include "images/inputs.hpp"
#include "spillway/files.hpp"
#include "srm/extraction.hpp"

namespace spillway::srm {
namespace {

using Json = nlohmann::ordered_json;
using ByRow = std::map<std::size_t, std::string>;

struct Request {
  std::vector<std::string> inputs;
  std::string output;
  std::vector<std::string> models{"srm"};
  Steps steps;

  [[nodiscard]] bool has(const char* model) const { return std::ranges::count(models, model) > 0; }
};

std::vector<std::string> parse_models(const std::string& text) {
  const std::vector<std::string> known{"srm", "srmq1", "jrm", "ccjrm", "dctr", "gfr"};
  std::vector<std::string> names;
  std::istringstream list(text + ',');
  for (std::string word; std::getline(list >> std::ws, word, ',');) {
    const std::string& name = known[apps::parse_choice(word, known)];
    if (std::ranges::count(names, name) > 0) throw UsageError(name + " is named twice");
    names.push_back(name);
  }
  return names;
}

std::unique_ptr<Model> model_named(const std::string& name, const Steps& steps) {
  if (name.starts_with("srm")) return spatial_model(name == "srmq1");
  if (name.ends_with("jrm")) return jrm_model(name == "ccjrm");
  return name == "dctr" ? dctr_model(steps) : gfr_model(steps);
}

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

ByRow gather(Runtime& runtime, const ByRow& own) {
  ByRow all;
  for (const std::string& text : runtime.gather(text_of(own)))
    all.merge(Json::parse(text).get<ByRow>());
  return all;
}

std::string names_of(const Request& request, const Models& models,
                     const std::vector<std::string>& files, const ByRow& failures) {
  std::string joined;
  for (const std::string& name : request.models) joined += (joined.empty() ? "" : ",") + name;
  Json names{{"version", 1},
             {"model", joined},
             {"files", files},
             {"failed", Json::array()},
             {"submodels", Json::array()}};
  for (const auto& [row, why] : failures) names["failed"].push_back({{"row", row}, {"error", why}});
  int first = 0;
  for (std::size_t i = 0; i < models.size(); first += models[i++]->length()) {
    const std::string prefix = models.size() > 1 ? request.models[i] + '_' : "";
    for (const auto& [name, offset, length] : models[i]->submodels()) {
      names["submodels"].push_back(
          {{"name", prefix + name}, {"offset", first + offset}, {"length", length}});
    }
  }
  if (request.steps.quality) names["quality"] = *request.steps.quality;
  if (request.steps.first_of_gfr) names["gfr_step"] = *request.steps.first_of_gfr;
  return text_of(names);
}

void run(const apps::Program& program, Runtime& runtime, const Request& request) {
  const std::string beside = std::filesystem::path(request.output).replace_extension(".names.json");
  const auto files =
      images::list_together(program, runtime, request.inputs, {request.output, beside});
  runtime.agree([&] { images::check_output_name(request.output, ".npy"); });
  Models models;
  int length = 0;
  for (const std::string& name : request.models)
    length += models.emplace_back(model_named(name, request.steps))->length();
  const std::string header = npy_header({element_of<float>, {std::ssize(files), length}});
  const std::size_t row_bytes = length * sizeof(float);
  OutputFile output(runtime, request.output, header.size() + files.size() * row_bytes);
  check_output(runtime, beside, {.format = Format::raw});

  std::mutex mutex;
  ByRow own;
  ByRow own_remarks;
  Outcomes outcomes;
  outcomes.done = [&](std::size_t row, std::span<const float> features) {
    output.write_own(header.size() + row * row_bytes, std::as_bytes(features));
  };
  // The row stays, so that covers and their stego images are still in step.
  outcomes.failed = [&](std::size_t row, const std::string& why) {
    outcomes.done(row, std::vector(length, std::numeric_limits<float>::quiet_NaN()));
    const std::scoped_lock lock(mutex);
    own[row] = why;
  };
  outcomes.remarked = [&](std::size_t row, const std::string& remark) {
    const std::scoped_lock lock(mutex);
    own_remarks[row] = remark;
  };
  const auto show = program.meter("srm");
  const Share share = share_of(runtime, files.size());
  outcomes.advanced = [&, done = 0.0](double images) mutable {
    const std::scoped_lock lock(mutex);
    show((done += images) / static_cast<double>(share.end - share.first));
  };
  extract(runtime, models, files, outcomes);
  show(1);

  if (const ByRow remarks = gather(runtime, own_remarks); !remarks.empty()) {
    const auto& [row, remark] = *remarks.begin();
    const std::string more = std::to_string(remarks.size() - 1);
    program.warn(
        '"' + files[row] + "\" " + remark + '.' +
        (remarks.size() > 1 ? " So it is with " + more + " more, each with its own." : "") +
        " --quality sets one.");
  }
  const ByRow failures = gather(runtime, own);
  for (const auto& [row, why] : failures) {
    if (runtime.rank() == 0) std::cerr << "error: " + why + '\n';
  }
  if (failures.size() < files.size()) {
    const std::string names = names_of(request, models, files, failures);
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
      "srm", "Extracts rich models' features for steganalysis: a row for each image.",
      "Examples:\n"
      "  spillway-srm covers/ -o covers.npy\n"
      "  spillway-srm photos/ -o photos.npy --model dctr,gfr\n"
      "  mpirun -n 4 --bind-to none spillway-srm a.pgm b.png stego/ -o all.npy --model srmq1");
  srm::Request request;
  program.add({"IMAGE_OR_FOLDER", "FILE",
               "8-bit PNG, JPEG, TIFF, PGM, PPM or .npy files, or folders of them", true},
              request.inputs);
  program.add(
      {"-o,--output", "FILE", "The features as NAME.npy; NAME.names.json goes beside it", true},
      request.output);
  program.add(
      {"--model", "NAME[,NAME...]",
       "srm or srmq1 of the pixels; jrm, ccjrm, dctr or gfr of a JPEG's coefficients [srm]"},
      [&](const std::string& text) { request.models = srm::parse_models(text); });
  program.add(
      {"--quality", "1..100", "The JPEG quality that sets the steps of dctr and gfr [each file's]"},
      [&](const std::string& text) {
        const std::int64_t quality = apps::parse_count(text);
        if (quality < 1 || quality > 100) throw UsageError("give 1 to 100.");
        request.steps.quality = static_cast<int>(quality);
      });
  program.add({"--gfr-step", "STEP", "The step of gfr's smallest filters [(305 - 3 quality) / 40]"},
              [&](const std::string& text) {
                const double step = apps::parse_real(text);
                if (step < 1e-3 || step > 1e3) throw UsageError("give 0.001 to 1000.");
                request.steps.first_of_gfr = step;
              });
  program.before_start([&](Options& /*options*/) {
    if (request.steps.quality && !request.has("dctr") && !request.has("gfr"))
      throw UsageError("--quality is for --model dctr or gfr");
    if (request.steps.first_of_gfr && !request.has("gfr"))
      throw UsageError("--gfr-step is for --model gfr");
  });
  return program.run(argc, argv, [&](Runtime& runtime) { srm::run(program, runtime, request); });
}
