// Records kernels, copies and tile callbacks on arrays that have no types.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/engine.hpp"
#include "python/native/library.hpp"
#include "spillway/copy.hpp"

namespace spillway::detail::python {
namespace {

/// For each axis: the cells below and above, and the rule. Then corners, and the constants.
using StencilTuple = std::tuple<std::vector<std::array<int, 3>>, bool, nb::bytes>;
/// For each axis: the launch's axis that it follows or else 3, its first cell and its step.
using MapTuple = std::vector<std::tuple<int, std::int64_t, int>>;
using AccessTuple = std::tuple<Claim, int, std::optional<StencilTuple>, std::optional<MapTuple>>;

std::span<const std::byte> span_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

Access access_of(const AccessTuple& given, int launch_axes) {
  const auto& [claim, mode, stencil, map] = given;
  Access access;
  access.array = claim.handle.get();
  access.mode = static_cast<Mode>(mode);
  if (access.mode != Mode::read) access.target = claim.handle.get();
  if (stencil) {
    const auto& [axes, corners, constants] = *stencil;
    Stencil& around = access.stencil.emplace();
    around.corners = corners;
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      const auto [below, above, rule] = axes[axis];
      around.reach.below[axis] = below;
      around.reach.above[axis] = above;
      around.rules[axis] = {static_cast<Rule>(rule), static_cast<Rule>(rule)};
    }
    access.constants.assign(span_of(constants).begin(), span_of(constants).end());
  }
  if (map) {
    IndexMap& own = access.map.emplace();
    for (int axis = 0; axis < std::ssize(*map); ++axis) {
      const auto [from, first, step] = (*map)[axis];
      own[axis] = {from < 3 ? from : -1, step, 1, first};
    }
    for (int axis = launch_axes; axis < 3 && std::ssize(*map) == launch_axes; ++axis) {
      own[axis].from = axis;
    }
  }
  return access;
}

Call call_of(Bridge& bridge, std::string name, const Numbers3& lo, const Numbers3& hi,
             const std::vector<AccessTuple>& accesses) {
  Call call;
  call.name = std::move(name);
  call.axes = static_cast<int>(hi.size());
  call.box = {index_of(lo, 0), index_of(hi, 1)};
  for (const AccessTuple& access : accesses) {
    call.arrays.push_back(access_of(access, call.axes));
    call.arrays.back().argument = static_cast<int>(call.arrays.size());
    bridge.note_numbers(call.arrays.back().constants);
  }
  return call;
}

/// The number that a reduction will give, or the counts of a histogram.
struct Pending {
  Promise promise;
  AxisReduction reduction;
};

nb::object launch(Bridge& bridge, const jit::Library& library, std::string name, const Numbers3& lo,
                  const Numbers3& hi, const std::vector<AccessTuple>& accesses,
                  const nb::bytes& scalars, const nb::bytes& table) {
  Call call = call_of(bridge, std::move(name), lo, hi, accesses);
  if (table.size() > 0) call.tables.emplace_back(span_of(table).begin(), span_of(table).end());
  bridge.note_numbers(span_of(scalars));
  bridge.note_numbers(span_of(table));
  jit::Attachment attachment{call, span_of(scalars)};
  library.attach(attachment);
  const AxisReduction& reduction = attachment.reduction;
  if (reduction.axes != 0) {
    return nb::cast(bridge.use([&](Runtime& /*runtime*/) {
      return bridge.claim(record_reduction_over(std::move(call), reduction));
    }));
  }
  Promise promise = bridge.use([&](Runtime& /*runtime*/) { return record(std::move(call)); });
  return promise.outcome ? nb::cast(Pending{std::move(promise), reduction}) : nb::none();
}

nb::bytes result_of(Bridge& bridge, Pending& pending) {
  const Promise promise = std::move(pending.promise);
  const auto words = bridge.use([&](Runtime& /*runtime*/) { return promise.await(); });
  if (pending.reduction.finish == nullptr)
    return nb::bytes(words.data(), words.size() * sizeof(Word));
  std::vector<std::byte> cell(pending.reduction.cell_bytes);
  pending.reduction.finish(words.data(), cell.data());
  return nb::bytes(cell.data(), cell.size());
}

/// `callback` gets a tile's shape, strides, the address of its first cell in each array, and its
/// stream.
void for_each_tile(Bridge& bridge, std::string name, const Numbers3& shape,
                   const std::vector<AccessTuple>& accesses, unsigned whole_axes, std::size_t lent,
                   nb::callable callback) {
  Call call = call_of(bridge, std::move(name), {}, shape, accesses);
  call.fills_edges = call.runs_on_gpu = call.any_axis = call.past_faces = true;
  call.whole_axes = whole_axes;
  call.workspace.lent = lent;
  call.run = [axes = call.axes, function = Callback(std::move(callback))](
                 const Piece& piece, const Processor& processor) {
    std::vector<std::uintptr_t> addresses;
    addresses.reserve(piece.arrays.size());
    for (const Located& array : piece.arrays) {
      addresses.push_back(reinterpret_cast<std::uintptr_t>(array.data));
    }
    function.call(numbers_in(extents(piece.geometry.box), axes),
                  numbers_in(piece.geometry.stride, axes), addresses,
                  reinterpret_cast<std::uintptr_t>(processor.stream));
  };
  bridge.use([&](Runtime& /*runtime*/) { record(std::move(call)); });
}

Claim blank(Bridge& bridge, const Numbers3& shape, std::size_t cell_bytes,
            const std::optional<Claim>& like) {
  return bridge.use([&](Runtime& runtime) {
    const Index3 extent = index_of(shape, 1);
    return bridge.claim(like ? like->handle->sibling(extent, cell_bytes)
                             : Handle::blank(runtime.engine(), static_cast<int>(shape.size()),
                                             extent, cell_bytes, {}));
  });
}

Claim transpose(Bridge& bridge, const Claim& from, Numbers3 order) {
  while (order.size() < 3) order.push_back(std::ssize(order));
  const Index3 all = index_of(order, 0);
  const Layout any;
  return bridge.use([&](Runtime& /*runtime*/) {
    return bridge.claim(record_copy(*from.handle, all, all == Index3{0, 1, 2} ? nullptr : &any));
  });
}

}  // namespace

void bind_launches(nb::module_& module, nb::class_<Bridge>& bridge) {
  nb::class_<Claim>(module, "Claim").def_prop_ro("family", [](const Claim& claim) {
    return reinterpret_cast<std::uintptr_t>(claim.handle->version()->family.get());
  });
  const nb::class_<Pending> pending(module, "Pending");
  nb::class_<jit::Library>(module, "Library")
      .def("__init__",
           [](jit::Library* library, const std::string& path, nb::callable find_code) {
             new (library) jit::Library(path, Callback(std::move(find_code)));
           })
      .def_prop_ro("entries", &jit::Library::entries);
  bridge.def("blank", &blank, nb::arg(), nb::arg(), nb::arg().none())
      .def("transpose", &transpose)
      .def("launch", &launch)
      .def("result", &result_of)
      .def("for_each_tile", &for_each_tile);
}

}  // namespace spillway::detail::python
