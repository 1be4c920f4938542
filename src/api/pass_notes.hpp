#pragma once

#include <cstdint>

#include "base/recorder.hpp"
#include "plan/advice.hpp"

namespace spillway::detail {

/// What a trace says of passes, so that its findings can name a better budget.
class PassNotes {
 public:
  /// `machine` is the weakest rank's, and `most_bytes` the largest budget that it could be given.
  [[nodiscard]] Details describe(const plan::Machine& machine, std::uint64_t most_bytes,
                                 const plan::PassBuilder& builder, const plan::Pass& pass);

 private:
  std::uint64_t streamed_ = 0;
  plan::Advice advice_;
};

}  // namespace spillway::detail
