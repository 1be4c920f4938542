// Moves cells between arrays and files, callbacks, checkpoints or Python's own memory.

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/engine.hpp"
#include "io/checkpoint_file.hpp"
#include "python/native/bridge.hpp"
#include "spillway/checkpoint.hpp"
#include "spillway/fetch.hpp"
#include "spillway/local.hpp"
#include "spillway/save.hpp"

namespace spillway::detail::python {
namespace {

using Path = std::filesystem::path;

/// `callback` gets the corners of a chunk, and the address of its cells.
std::function<void(const Box3&, std::byte*)> codec_of(nb::callable callback, int axes) {
  return [axes, function = Callback(std::move(callback))](const Box3& box, std::byte* cells) {
    function.call(numbers_in(box.lo, axes), numbers_in(box.hi, axes),
                  reinterpret_cast<std::uintptr_t>(cells));
  };
}

Claim load_file(Bridge& bridge, const Path& path, const std::string& dataset, const Type& type,
                int axes, const Numbers3& index, std::optional<bool> unpack) {
  const Element element = element_for(type);
  return bridge.use([&](Runtime& runtime) {
    return bridge.claim(load(runtime, path, element, {element}, axes,
                             {.dataset = dataset, .unpack = unpack, .index = index}));
  });
}

Claim load_in_chunks(Bridge& bridge, const Numbers3& shape, std::size_t cell_bytes,
                     const Numbers3& chunk, nb::callable reader) {
  const auto axes = static_cast<int>(shape.size());
  auto codec = codec_of(std::move(reader), axes);
  return bridge.use([&](Runtime& runtime) {
    runtime.engine()->make_room_to_load();
    return bridge.claim(load_chunks(runtime, cell_bytes, axes, index_of(shape, 1), std::move(codec),
                                    index_of(chunk, 1), {}));
  });
}

/// A save that is recorded. Python lets go of what it can before it waits.
struct Saving {
  Promise promise;
};

Saving save_file(Bridge& bridge, const Claim& array, const Type& type, const Path& path,
                 const std::string& dataset, bool replace) {
  const Element element = element_for(type);
  return {bridge.use([&](Runtime& /*runtime*/) {
    return record_save(*array.handle, element, {element}, path,
                       {.dataset = dataset, .replace = replace});
  })};
}

Saving save_in_chunks(Bridge& bridge, const Claim& array, const Numbers3& chunk,
                      nb::callable writer) {
  auto codec = codec_of(std::move(writer), static_cast<int>(chunk.size()));
  return {bridge.use([&](Runtime& /*runtime*/) {
    return record_save_with(*array.handle, std::move(codec), index_of(chunk, 1));
  })};
}

template <class... Traits>
LocalCells all_of(const nb::ndarray<Traits...>& cells, const Handle& array) {
  const Box3 all{{}, array.extent()};
  return {static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(cells.data()))), all,
          all};
}

/// Every rank has all the cells, and gives those that it owns.
void import_all(Bridge& bridge, const Claim& array,
                const nb::ndarray<nb::ro, nb::c_contig>& cells) {
  bridge.use([&](Runtime& /*runtime*/) {
    LocalCells local = all_of(cells, *array.handle);
    local.box = array.handle->owned();
    import_cells(*array.handle, local);
  });
}

void export_all(Bridge& bridge, const Claim& array, const nb::ndarray<nb::c_contig>& cells) {
  bridge.use(
      [&](Runtime& /*runtime*/) { export_cells(*array.handle, all_of(cells, *array.handle)); });
}

nb::bytes fetch_cell(Bridge& bridge, const Claim& array, const Numbers3& index) {
  const auto words = bridge.use([&](Runtime& /*runtime*/) {
    const Index3 cell = index_of(index, 0);
    const Box3 box{cell, {cell[0] + 1, cell[1] + 1, cell[2] + 1}};
    const Promise promise = record_fetch(*array.handle, box, {1, 1, 1});
    return promise.await();
  });
  return nb::bytes(words.data(), words.size() * sizeof(Word));
}

void bind_checkpoints(nb::module_& module, nb::class_<Bridge>& bridge) {
  const nb::class_<Checkpoints> folder(module, "Checkpoints");
  nb::class_<Checkpoint>(module, "Checkpoint")
      .def_prop_ro("step", &Checkpoint::step)
      .def_prop_ro(
          "state",
          [](const Checkpoint& it) { return nb::bytes(it.state().data(), it.state().size()); })
      .def_prop_ro("arrays", [](const Checkpoint& it) {
        std::map<std::string, std::pair<std::string, Numbers3>> arrays;
        for (const auto& entry : it.header().arrays) arrays[entry.name] = {entry.type, entry.shape};
        return arrays;
      });
  bridge
      .def("checkpoints",
           [](Bridge& self, const Path& path, const std::string& description) {
             return self.use(
                 [&](Runtime& runtime) { return Checkpoints(runtime, path, description); });
           })
      .def("resume",
           [](Bridge& self, Checkpoints& all) {
             return self.use([&](Runtime& /*runtime*/) { return all.resume(); });
           })
      .def("restore",
           [](Bridge& self, const Checkpoint& from, const std::string& name, const Type& type,
              int axes) {
             return self.use([&](Runtime& /*runtime*/) {
               return self.claim(from.load_cells(name, element_for(type), axes, {}));
             });
           })
      .def("write_checkpoint", [](Bridge& self, Checkpoints& all, std::int64_t step,
                                  const std::vector<std::tuple<std::string, Type, Claim>>& arrays,
                                  const std::string& state) {
        std::vector<NamedArray> named;
        named.reserve(arrays.size());
        for (const auto& [name, type, claim] : arrays) {
          named.emplace_back(name, element_for(type), *claim.handle);
        }
        return self.use([&](Runtime& /*runtime*/) { return all.write(step, named, state); });
      });
}

}  // namespace

void bind_files(nb::module_& module, nb::class_<Bridge>& bridge) {
  const nb::class_<Saving> saving(module, "Saving");
  bridge
      .def("inspect",
           [](Bridge& self, const Path& path, const std::string& dataset) {
             const FileInfo info =
                 self.use([&](Runtime& runtime) { return inspect(runtime, path, dataset); });
             return std::pair(info.element.name(), info.shape);
           })
      .def("load", &load_file, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("load_in_chunks", &load_in_chunks)
      .def("save", &save_file)
      .def("save_in_chunks", &save_in_chunks)
      .def("finish",
           [](Bridge& self, Saving& it) {
             const Promise promise = std::move(it.promise);
             self.use([&](Runtime& /*runtime*/) { std::ignore = promise.await(); });
           })
      .def("import_all", &import_all, nb::arg(), nb::arg().noconvert())
      .def("export_all", &export_all, nb::arg(), nb::arg().noconvert())
      .def("fetch_cell", &fetch_cell);
  bind_checkpoints(module, bridge);
}

}  // namespace spillway::detail::python
