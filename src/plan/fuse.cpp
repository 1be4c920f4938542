#include "plan/fuse.hpp"

#include <algorithm>

#include "plan/cost.hpp"

namespace spillway::detail::plan {
namespace {

using Rules = std::array<AxisRules, 3>;

Rules rules_of(const Operand& operand) { return operand.stencil.value_or(Stencil{}).rules; }

/// By which cells beyond the faces a kernel fetches everything but the state.
Rules fetching_rules(const Launch& step) {
  const StepForm& form = step.fusable->form;
  if (form.stencil_coefficient >= 0) return rules_of(step.operands[form.stencil_coefficient]);
  Rules rules = rules_of(step.operands[form.state]);
  for (AxisRules& axis : rules) {
    if (axis.low != Rule::periodic) axis = {};
  }
  return rules;
}

/// True if it covers arrays of one shape, and their edge rules can be applied on chip.
bool can_repeat(const Chain& chain, const Launch& step) {
  if (step.fusable == nullptr || step.box.lo != Index3{} ||
      2 * step.box.hi[1] * step.box.hi[2] > most_piece_cells) {
    return false;
  }
  const StepForm& form = step.fusable->form;
  const Rules fetching = fetching_rules(step);
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = fetching[axis];
    const bool wraps = rules_of(step.operands[form.state])[axis].low == Rule::periodic;
    if (low == Rule::constant || high == Rule::constant || (low == Rule::periodic) != wraps) {
      return false;
    }
  }
  for (int k = 0; k < std::ssize(step.operands); ++k) {
    const Operand& operand = step.operands[k];
    if (chain.versions[std::max(operand.input, operand.output)].extent != step.box.hi ||
        (operand.stencil && k != form.state && operand.stencil->rules != fetching)) {
      return false;
    }
  }
  return true;
}

/// True if launch `j` takes the output of the one before as its state, and nothing else wants what
/// a fused kernel would not store.
bool goes_on(const Chain& chain, std::span<const int> last_reader, int j) {
  const Launch& before = chain.launches[j - 1];
  const Launch& step = chain.launches[j];
  if (step.fusable != before.fusable) return false;
  const StepForm& form = step.fusable->form;
  const int state = before.operands[form.output].output;
  for (int k = 0; k < std::ssize(step.operands); ++k) {
    int expected = before.operands[k].input;
    if (k == form.state) expected = state;
    if (k == form.output && form.two_levels) expected = before.operands[form.state].input;
    if (step.operands[k].input != expected ||
        rules_of(step.operands[k]) != rules_of(before.operands[k])) {
      return false;
    }
  }
  // With two levels, a version is stored unless a later step updates it.
  return form.two_levels || (last_reader[state] == j && !chain.versions[state].held);
}

}  // namespace

std::vector<int> count_repeats(const Chain& chain, std::span<const int> last_reader) {
  std::vector<int> repeats(chain.launches.size() + 1, 0);
  for (auto j = static_cast<int>(chain.launches.size()) - 1; j >= 0; --j) {
    if (!can_repeat(chain, chain.launches[j])) continue;
    repeats[j] =
        1 + (repeats[j + 1] > 0 && goes_on(chain, last_reader, j + 1) ? repeats[j + 1] : 0);
  }
  return repeats;
}

std::optional<Launch> fuse(const Chain& chain, int first, int repeats, const Machine& machine) {
  const Launch& step = chain.launches[first];
  const Fusable& kernel = *step.fusable;
  const StepForm& form = kernel.form;
  const Index3 radius = form.radii();
  std::int64_t steps = std::min(repeats, kernel.sizes.steps);
  for (int axis = 0; axis < 3; ++axis) {  // No face is crossed twice.
    if (radius[axis] > 0) steps = std::min(steps, (step.box.hi[axis] - 1) / radius[axis]);
  }
  if (steps < 2 || (!kernel.forced && !fusing_pays(step, static_cast<int>(steps), machine))) {
    return std::nullopt;
  }

  Launch fused = step;
  fused.steps = static_cast<int>(steps);
  const Index3 reach{steps * radius[0], steps * radius[1], steps * radius[2]};
  const Stencil fetched{{reach, reach}, fetching_rules(step)};
  for (Operand& operand : fused.operands) operand.stencil = fetched;
  fused.operands[form.state].stencil = {fetched.reach, rules_of(step.operands[form.state])};
  const auto output_of = [&](std::int64_t taken) {
    return Operand{none, chain.launches[first + taken - 1].operands[form.output].output};
  };
  fused.operands[form.output] = output_of(steps);
  if (form.two_levels) {
    fused.operands.push_back({step.operands[form.output].input, none, fetched});
    fused.operands.push_back(output_of(steps - 1));
  }
  return fused;
}

}  // namespace spillway::detail::plan
