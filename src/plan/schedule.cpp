#include "plan/schedule.hpp"

#include <algorithm>
#include <limits>

namespace spillway::detail::plan {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

void set_lag(Pass& pass, PassLaunch& launch, std::int64_t lag) {
  launch.lag = lag;
  for (const PassOperand& operand : launch.operands) {
    if (operand.output != none) pass.versions[operand.output].lag = lag;
  }
}

void assign_earliest_lags(Pass& pass) {
  std::vector<std::int64_t> read_until(pass.versions.size(), 0);
  for (PassLaunch& launch : pass.launches) {
    std::int64_t lag = 0;
    for (const PassOperand& operand : launch.operands) {
      if (operand.input == none) continue;
      lag = std::max(lag, pass.versions[operand.input].lag + operand.reach.above[pass.axis]);
      if (operand.output != none) lag = std::max(lag, read_until[operand.input]);
    }
    set_lag(pass, launch, lag);
    for (const PassOperand& operand : launch.operands) {
      if (operand.input == none) continue;
      read_until[operand.input] =
          std::max(read_until[operand.input], lag + operand.reach.below[pass.axis]);
    }
  }
}

/// Without this, a source term made for step 50 would be made at lag 0 and held for 50 planes.
void delay_producers(Pass& pass) {
  std::vector<std::int64_t> needed_at(pass.versions.size(), unbounded);
  std::vector<std::int64_t> overwritten_at(pass.versions.size(), unbounded);
  for (int j = pass.size() - 1; j >= 0; --j) {
    PassLaunch& launch = pass.launches[j];
    std::int64_t latest = unbounded;
    for (const PassOperand& operand : launch.operands) {
      if (operand.output != none) latest = std::min(latest, needed_at[operand.output]);
    }
    if (latest != unbounded) {
      for (const PassOperand& operand : launch.operands) {
        if (operand.input == none) continue;
        latest = std::min(latest, overwritten_at[operand.input] - operand.reach.below[pass.axis]);
      }
      set_lag(pass, launch, latest);
    }
    // A download follows the writer directly, wherever that is.
    if (pass.launch(j).saves) continue;
    for (const PassOperand& operand : launch.operands) {
      if (operand.input == none) continue;
      needed_at[operand.input] =
          std::min(needed_at[operand.input], launch.lag - operand.reach.above[pass.axis]);
      if (operand.output != none) overwritten_at[operand.input] = launch.lag;
    }
  }
  for (std::size_t v = 0; v < pass.versions.size(); ++v) {
    if (pass.versions[v].writer == none && needed_at[v] != unbounded) {
      pass.versions[v].lag = needed_at[v];
    }
  }
}

class SlotAssigner {
 public:
  explicit SlotAssigner(Pass& pass) : pass_(&pass) {
    for (const PassVersion& version : pass.versions) uses_.push_back({version.writer, version.lag});
    for (int j = 0; j < pass.size(); ++j) {
      if (pass.launch(j).saves) continue;
      for (const PassOperand& operand : pass.launches[j].operands) {
        if (operand.input == none) continue;
        const std::int64_t reach = pass.streamed ? operand.reach.below[pass.axis] : 0;
        Use& use = uses_[operand.input];
        use = {j, std::max(use.trail, pass.launches[j].lag + reach)};
      }
    }
  }

  void run() {
    for (int v = 0; v < std::ssize(pass_->versions); ++v) {
      if (pass_->versions[v].writer == none) occupy(open_slot(v), v);
    }
    for (int j = 0; j < pass_->size(); ++j) {
      for (const PassOperand& operand : pass_->launches[j].operands) {
        if (operand.output == none) continue;
        int slot = operand.input != none ? pass_->versions[operand.input].slot
                                         : free_slot(j, operand.output);
        if (slot == none) slot = open_slot(operand.output);
        occupy(slot, operand.output);
      }
    }
  }

 private:
  struct Use {
    int last_launch;
    std::int64_t trail;
  };

  /// True if the version must stay whole in its slot: to be downloaded, as its home, or for all
  /// the tiles.
  [[nodiscard]] bool stays(int v) const {
    const PassVersion& version = pass_->versions[v];
    return version.saved || pass_->streamed_axis(v) == none ||
           (version.kept && (version.writer != none || !pass_->streamed));
  }

  [[nodiscard]] int free_slot(int j, int v) const {
    int best = none;
    for (int s = 0; s < std::ssize(pass_->slots); ++s) {
      const Slot& slot = pass_->slots[s];
      if (slot.cell_bytes == pass_->version(v).cell_bytes &&
          slot.guest == pass_->versions[v].guest && !stays(occupants_[s]) &&
          uses_[occupants_[s]].last_launch < j && slot.trail <= pass_->launches[j].lag &&
          (best == none || slot.trail > pass_->slots[best].trail)) {
        best = s;
      }
    }
    return best;
  }

  int open_slot(int v) {
    const PassVersion& version = pass_->versions[v];
    pass_->slots.push_back({.cell_bytes = pass_->version(v).cell_bytes,
                            .lead = version.lag,
                            .uploaded = version.writer == none,
                            .guest = version.guest});
    occupants_.push_back(v);
    return static_cast<int>(pass_->slots.size()) - 1;
  }

  void occupy(int s, int v) {
    pass_->versions[v].slot = s;
    occupants_[s] = v;
    pass_->slots[s].trail = std::max(pass_->slots[s].trail, uses_[v].trail);
    pass_->slots[s].downloaded = stays(v);
  }

  Pass* pass_;
  std::vector<Use> uses_;
  std::vector<int> occupants_;
};

}  // namespace

void assign_lags(Pass& pass) {
  assign_earliest_lags(pass);
  delay_producers(pass);
}

void assign_slots(Pass& pass) { SlotAssigner(pass).run(); }

}  // namespace spillway::detail::plan
