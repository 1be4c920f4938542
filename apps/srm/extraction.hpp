#pragma once

#include <functional>
#include <span>
#include <string>

#include "spillway/batches.hpp"
#include "srm/features.hpp"

namespace spillway::srm {

/// One of the two is called once for each image, on any thread.
struct Outcomes {
  std::function<void(std::size_t image, std::span<const float> features)> done;
  std::function<void(std::size_t image, const std::string& why)> failed;
};

/// Collective. Each rank does its share of the files, and tells `progress` how far it is.
void extract(Runtime& runtime, const Model& model, std::span<const std::string> files,
             const Outcomes& outcomes, const std::function<void(double)>& progress);

}  // namespace spillway::srm
