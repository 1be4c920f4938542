#pragma once

// Chooses from the operands alone how a kernel meets a GPU's memory. It is arithmetic on the host,
// and calls nothing of CUDA's.

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "spillway/detail/host/call.hpp"
#include "spillway/detail/kernel/cells.hpp"

namespace spillway::detail::cuda {

/// A launch's tables go to shared memory while they are no larger than this together.
inline constexpr std::size_t most_staged_table_bytes = 16 * 1024;

template <class Operand>
void place_table(Operand& /*operand*/, std::size_t& /*bytes*/) {}

/// Gives a table the next place in shared memory.
template <class T>
void place_table(TableOperand<T>& table, std::size_t& bytes) {
  table.staged_at = static_cast<unsigned>(bytes / widest_load);
  bytes += alignof(T) <= widest_load ? parts(table.size * sizeof(T), widest_load) * widest_load
                                     : most_staged_table_bytes + 1;
}

/// Calls `use(staged, bytes)`, with a `std::bool_constant` that says whether the tables go to
/// shared memory, after its first `bytes`, and with the size of it all.
template <class Driver, class Use, class... Operands>
void with_tables(std::size_t bytes, const Use& use, Operands&... operands) {
  if constexpr (Driver::stages_tables && (is_table<Operands> || ...)) {
    std::size_t all = bytes;
    (place_table(operands, all), ...);
    if (all - bytes <= most_staged_table_bytes) return use(std::true_type(), all);
  }
  use(std::false_type(), bytes);
}

template <class Operand>
concept Repeated = Operand::repeats;

/// `Strips` could repeat an array too, but takes twice the instructions.
template <class... Operands>
inline constexpr bool needs_stacks =
    ((Mapped<Operands> && !MappedRead<Operands>) || ...) ||
    ((Repeated<Operands> || ...) && !(StencilRead<Operands> || ...));

/// True if a launch with this tuple of operands is staged only where rows are aligned.
template <int N, class Operands>
inline constexpr bool wants_aligned_rows = false;
template <int N, class... Operands>
inline constexpr bool wants_aligned_rows<N, std::tuple<Operands...>> =
    N > 1 && !needs_stacks<Operands...> && !std::is_void_v<MarchFor<N, Operands...>>;

/// Calls `use` with drivers that together cover the piece. `use` may add `more_shared_bytes`.
template <int N, class Use, class... Operands>
void with_drivers(const Piece& piece, const Processor& processor, std::size_t more_shared_bytes,
                  const Use& use, const Operands&... operands) {
  constexpr bool neighbours = (ReadsAround<Operands> || ...);
  [[maybe_unused]] const auto allowed = [&](std::size_t shared_bytes) {
    return !piece.direct &&
           shared_bytes + more_shared_bytes + most_staged_table_bytes <= processor.shared_bytes;
  };
  Region rest = Region::of(piece.geometry, N);
  Direct direct(piece.geometry);
  if constexpr (needs_stacks<Operands...>) {
    if (!piece.direct)
      return use(Stacks<N, stack_height<Operands...>>(piece.geometry, operands...));
  } else if constexpr (!neighbours && ((Operands::cell_bytes <= largest_staged_cell) && ...)) {
    using Driver = Strips<pack_width<Operands...>, strip_depth<Operands...>, Operands...>;
    if (allowed(Driver::shared_bytes)) return use(Driver(rest, piece.start));
  } else if constexpr (!std::is_void_v<MarchFor<N, Operands...>>) {
    using Driver = MarchFor<N, Operands...>;
    const Region core = Driver::core(rest, piece.start, operands...);
    if (core.volume() > 0 && allowed(Driver::shared_bytes)) {
      use(Driver(piece.geometry, core, processor.multiprocessors, operands...));
      const Region beside = rest.slice(1, 0, core.extent[1]);
      const std::int64_t begin = core.first.offset;
      direct.add(beside.slice(2, 0, begin), neighbours);
      direct.add(beside.slice(2, begin + core.extent[2], rest.extent[2]), neighbours);
      rest = rest.slice(1, core.extent[1], rest.extent[1]);
    }
  }
  direct.add(rest, neighbours);
  if (direct.grid().y > 0) use(direct);
}

}  // namespace spillway::detail::cuda
