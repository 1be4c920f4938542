#pragma once

// Makes the operands of a call whose arrays have no types, and attaches the loops of C++ to it.

#ifdef SPILLWAY_LAUNCHER
#include "python/kernels/launcher.hpp"
#endif

#include <algorithm>

#include "python/kernels/interface.hpp"
#include "spillway/detail/host/loops.hpp"
#include "spillway/detail/kernel/recurrence.hpp"

namespace spillway::detail::jit {

template <class T, Mode M>
void describe(CellOperand<T, 1, false, M>& operand, Call& /*call*/, int& next) {
  operand.first = next++;
}

template <StencilRead Operand>
void describe(Operand& operand, Call& call, int& next) {
  operand.first = next++;
  const auto constants = std::exchange(call.arrays[operand.first].constants, {});
  if constexpr (Operand::has_constants) {
    std::memcpy(&operand.constants, constants.data(), sizeof(operand.constants));
  }
}

template <Mapped Operand>
void describe(Operand& operand, Call& call, int& next) {
  const IndexMap map = call.arrays[next].map.value_or(IndexMap{});
  operand.corner = {map[0].plus, map[1].plus, map[2].plus};
  describe(operand.inner, call, next);
}

template <int N>
void describe(PositionOperand<N>& /*operand*/, Call& /*call*/, int& /*next*/) {}

template <class T>
void describe(TableOperand<T>& table, Call& call, int& /*next*/) {
  table.size = call.tables[0].size() / sizeof(T);
}

template <int N, class Kernel, class... Operands>
class Launch {
 public:
  explicit Launch(Attachment& attachment) : attachment_(&attachment), call_(&attachment.call) {
    std::ranges::copy(attachment.scalars, reinterpret_cast<std::byte*>(&kernel_));
    int next = 0;
    std::apply([&](auto&... each) { (describe(each, *call_, next), ...); }, operands_);
  }

  void cells() const { attach_cells<N>(*call_, operands_, on_host(kernel_), kernel_); }

  template <class Reducer>
  void reduce() const {
    attach_reduction<N>(*call_, operands_, Reducer{}, on_host(kernel_), kernel_);
    attachment_->reduction = {0, Reducer::words(), sizeof(Reducer::result({})),
                              &finish_cell<Reducer>};
  }

  /// There is one bin fewer than the table has edges.
  void count() const {
    const Counter counter{{}, std::get<sizeof...(Operands) - 1>(operands_).size - 1};
    attach_reduction<N>(*call_, operands_, counter, on_host(kernel_), kernel_);
  }

  template <class Reducer, unsigned Axes>
  void reduce_over() const {
    attachment_->reduction =
        attach_reduction_over<N, Axes, Reducer>(*call_, operands_, on_host(kernel_), kernel_);
  }

  template <int Axis, class State>
  void sweep(const State& start) const {
    const auto lines = recurrence<false>(kernel_, start);
    attach_sweep<N, Axis, false>(*call_, operands_, on_host(lines), lines);
  }

 private:
  template <class Side>
  static auto on_host([[maybe_unused]] const Side& side) {
#ifdef SPILLWAY_LAUNCHER
    return NoCpuSide{};
#else
    return side;
#endif
  }

  Attachment* attachment_;
  Call* call_;
  Kernel kernel_{};
  std::tuple<Operands...> operands_{};
};

}  // namespace spillway::detail::jit
