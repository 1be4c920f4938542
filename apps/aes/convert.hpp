#pragma once

#include <functional>
#include <string>

#include "aes/keys/scheme.hpp"
#include "aes/task.hpp"
#include "spillway/runtime.hpp"

namespace spillway::aes {

struct Listener {
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  std::function<void(const std::string&)> inform = [](const std::string&) {};
  std::function<void(double share)> progress = [](double) {};
};

/// Carries out the task on all ranks. If any file fails, the others are still done, and then every
/// rank throws a FileError that names the failures.
void convert(Runtime& runtime, const Task& task, const Scheme& scheme,
             const Listener& listener = {});

}  // namespace spillway::aes
