#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "api/engine.hpp"
#include "base/text.hpp"
#include "c/objects.hpp"
#include "spillway/reach.hpp"

namespace spillway::c {
namespace {

template <class... Parts>
void require(bool condition, const detail::Call& call,
             fmt::format_string<const Parts&...> complaint, const Parts&... parts) {
  if (condition) return;
  throw UsageError(fmt::format("\"{}\" {}", call.name, fmt::format(complaint, parts...)));
}

void add_constant(const detail::Call& call, int type, double value, std::vector<std::byte>& to) {
  with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const bool whole = value == std::trunc(value) &&
                       value >= static_cast<double>(Limits::lowest()) &&
                       value < std::ldexp(1.0, Limits::digits);
    require(whole || !Limits::is_integer, call,
            "has the constant {:g}, which its array's integers cannot hold", value);
    const auto cell = static_cast<T>(value);
    const auto bytes = std::as_bytes(std::span(&cell, 1));
    to.insert(to.end(), bytes.begin(), bytes.end());
  });
}

detail::Access declared(const detail::Call& call, const spillway_access& given) {
  spillway_array& array = required(given.array, "array");
  require(given.mode >= SPILLWAY_READ && given.mode <= SPILLWAY_UPDATE, call,
          "has an access with the unknown mode {}", given.mode);
  require(given.reach >= 0 && given.reach <= (given.mode == SPILLWAY_READ ? max_reach : 0), call,
          "has a reach of {}. A read has 0 to 32, and an output 0.", given.reach);
  detail::Access access;
  access.array = &array.handle;
  access.mode = static_cast<detail::Mode>(given.mode);
  if (given.mode != SPILLWAY_READ) access.target = &array.handle;
  if (given.reach == 0) return access;

  detail::Stencil& stencil = access.stencil.emplace();
  for (int axis = 0; axis < array.axes; ++axis) {
    const int* edges = given.edges[axis];
    for (int side = 0; side < 2; ++side) {
      require(edges[side] >= SPILLWAY_PERIODIC && edges[side] <= SPILLWAY_CONSTANT, call,
              "has the unknown edge rule {}", edges[side]);
      add_constant(call, array.type,
                   edges[side] == SPILLWAY_CONSTANT ? given.constants[axis][side] : 0,
                   access.constants);
    }
    require((edges[0] == SPILLWAY_PERIODIC) == (edges[1] == SPILLWAY_PERIODIC), call,
            "must be periodic on both faces of axis {} or on neither", axis);
    stencil.reach.below[axis] = stencil.reach.above[axis] = given.reach;
    stencil.rules[axis] = {static_cast<detail::Rule>(edges[0]),
                           static_cast<detail::Rule>(edges[1])};
  }
  return access;
}

void bind_callback(detail::Call& call, const spillway_kernel& kernel,
                   std::span<const spillway_access> accesses) {
  const bool gpu = call.arrays[0].array->engine()->info().device == DeviceKind::cuda;
  const spillway_callback callback = gpu ? kernel.on_gpu : kernel.on_cpu;
  require(
      callback != nullptr, call, "{}",
      gpu ? "has no on_gpu callback, so it cannot run on a GPU.\nGive it one, or pass --device cpu."
          : "has no on_cpu callback, and this rank has no GPU.");
  require(
      kernel.context_bytes <= 16 * MiB && (kernel.context != nullptr) == (kernel.context_bytes > 0),
      call, "needs both a context and its size, of at most 16 MiB, or neither");
  const auto* bytes = static_cast<const std::byte*>(kernel.context);
  spillway_tile blank{};
  std::ranges::transform(accesses, blank.reach, &spillway_access::reach);
  call.run = [=, context = std::vector(bytes, bytes + kernel.context_bytes)](
                 const detail::Piece& piece, const detail::Processor& processor) {
    spillway_tile tile = blank;
    tile.box = to_c(piece.geometry.box);
    tile.owned = to_c(piece.owned);
    for (int axis = 0; axis < 3; ++axis) tile.stride[axis] = piece.geometry.stride[axis];
    std::ranges::transform(piece.arrays, tile.cells, &detail::Located::data);
    tile.stream = processor.stream;
    tile.workspace = piece.workspace;
    tile.sums = reinterpret_cast<double*>(piece.words);
    tile.context = context.data();
    if (const int status = callback(&tile))
      throw Error(fmt::format("its callback returned {}", status));
  };
}

detail::Call make_call(const char* name, int count, const spillway_access* accesses,
                       const spillway_kernel& kernel, const spillway_box* box) {
  detail::Call call;
  call.name = &required(name, "name");
  call.fills_edges = call.runs_on_gpu = true;
  require(count >= 1 && count <= SPILLWAY_MAX_ACCESSES, call, "has {} accesses, not 1 to 32",
          count);
  const std::span all(&required(accesses, "accesses"), count);
  bool writes = false;
  for (const spillway_access& access : all) {
    call.arrays.push_back(declared(call, access));
    require(access.array->axes == all[0].array->axes, call,
            "has arrays with different numbers of axes");
    writes = writes || access.mode != SPILLWAY_READ;
  }
  require(kernel.sums > 0 || (kernel.sums == 0 && writes), call,
          "needs a write, an update or sums");
  if (box != nullptr) call.box = from_c(*box, all[0].array->axes);
  call.words = kernel.sums;
  call.combine = detail::Combine::add_real;
  call.workspace = {kernel.workspace_per_cell, kernel.workspace_margin};
  bind_callback(call, kernel, all);
  return call;
}

int record_tiles(bool any_axis, const char* name, int count, const spillway_access* accesses,
                 const spillway_kernel* kernel, const spillway_box* box, spillway_future** future) {
  return guarded([&] {
    auto call = make_call(name, count, accesses, required(kernel, "kernel"), box);
    call.any_axis = any_axis;
    require((future != nullptr) == (kernel->sums > 0), call,
            "needs a future just when it has sums");
    const auto sums = [promise = detail::record(std::move(call))] {
      std::vector<double> values(promise.await().size());
      std::memcpy(values.data(), promise.await().data(), values.size() * sizeof(double));
      return values;
    };
    if (future != nullptr) *future = new spillway_future{kernel->sums, sums};
  });
}

}  // namespace
}  // namespace spillway::c

int spillway_for_each_tile(const char* name, int count, const spillway_access* accesses,
                           const spillway_kernel* kernel, const spillway_box* box,
                           spillway_future** future) {
  return spillway::c::record_tiles(false, name, count, accesses, kernel, box, future);
}

int spillway_for_each_tile_any_axis(const char* name, int count, const spillway_access* accesses,
                                    const spillway_kernel* kernel, const spillway_box* box,
                                    spillway_future** future) {
  return spillway::c::record_tiles(true, name, count, accesses, kernel, box, future);
}
