#pragma once

#include <functional>
#include <span>
#include <string>

#include "spillway/batches.hpp"
#include "srm/model.hpp"

namespace spillway::srm {

using Models = std::vector<std::unique_ptr<Model>>;

/// `done` or `failed` is called once for each image. All are called on any thread.
struct Outcomes {
  std::function<void(std::size_t image, std::span<const float> features)> done;
  std::function<void(std::size_t image, const std::string& why)> failed;
  std::function<void(std::size_t image, const std::string& remark)> remarked;
  std::function<void(double images)> advanced;
};

/// Collective. Each rank does its share of the files. An
/// image's features are those of the models, one after another.
void extract(Runtime& runtime, const Models& models, std::span<const std::string> files,
             const Outcomes& outcomes);

}  // namespace spillway::srm
