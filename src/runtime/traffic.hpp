#pragma once

#include <cstdint>
#include <vector>

#include "runtime/exchange.hpp"
#include "runtime/window_memory.hpp"

namespace spillway::detail {

/// What goes up and comes down on each tile of a pass.
class Traffic {
 public:
  enum class Cells : std::uint8_t { all, own, others };

  Traffic(Resources& resources, const Job& job, const WindowMemory& memory,
          const Exchange& exchange, const plan::Sweep& sweep);

  /// `own` is all that does not come from other ranks.
  void describe_upload(Lane& up, std::int64_t t, Cells which) const;
  void describe_download(Lane& down, std::int64_t t) const;

  /// Once tile `t` is up, frees the pages of dead inputs that no later tile reads.
  void retire_upload(std::int64_t t);

 private:
  /// The bytes of a dead input's store from `released` on are freed as they go up.
  struct Dying {
    int version;
    std::size_t released;
  };

  void upload_move(Lane& up, std::int64_t t, const Exchange::Arrival& arrival) const;

  int rank_;
  const Job* job_;
  const WindowMemory* memory_;
  const Exchange* exchange_;
  const plan::Sweep* sweep_;
  std::vector<int> unstored_inputs_;
  std::vector<int> outputs_;
  std::vector<Dying> dying_;
};

}  // namespace spillway::detail
