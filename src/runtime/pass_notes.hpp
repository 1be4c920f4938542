#pragma once

#include <cstdint>

#include "base/recorder.hpp"
#include "plan/advice.hpp"
#include "runtime/resources.hpp"

namespace spillway::detail {

/// What a trace says of passes, so that its findings can name a better budget.
class PassNotes {
 public:
  [[nodiscard]] Details describe(const Resources& resources, const plan::PassBuilder& builder,
                                 const plan::Pass& pass);

 private:
  std::uint64_t streamed_ = 0;
  plan::Advice advice_;
};

}  // namespace spillway::detail
