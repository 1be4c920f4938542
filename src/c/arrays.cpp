#include <cstring>

#include "c/objects.hpp"
#include "spillway/fetch.hpp"
#include "spillway/load.hpp"
#include "spillway/local.hpp"
#include "spillway/save.hpp"

namespace spillway::c {
namespace {

using detail::Box3;
using detail::Index3;

Element element_for(int type) {
  return with_type(type, []<class T>(T) { return element_of<T>; });
}

int checked_axes(int axes) {
  if (axes < 1 || axes > 3) {
    throw UsageError("an array has 1 to 3 axes, not " + std::to_string(axes));
  }
  return axes;
}

Index3 index_from(const std::int64_t& first, int axes, std::int64_t missing) {
  Index3 index{missing, missing, missing};
  for (int axis = 0; axis < checked_axes(axes); ++axis) index[axis] = (&first)[axis];
  return index;
}

Layout layout_from(const int* ranks, int axes) {
  Layout layout;
  if (ranks != nullptr) std::copy_n(ranks, checked_axes(axes), layout.ranks.begin());
  return layout;
}

detail::LocalCells local_cells(const spillway_array& array, const void* cells,
                               const spillway_box* box, const spillway_box* stored) {
  const Box3 own = box != nullptr ? from_c(*box, array.axes) : Box3{};
  return {static_cast<std::byte*>(const_cast<void*>(cells)), own,
          stored != nullptr ? from_c(*stored, array.axes) : own};
}

int make_array(spillway_runtime* runtime, int type, int axes, spillway_array** array,
               const std::function<detail::Handle(Runtime&, const Element&)>& make) {
  return guarded([&] {
    spillway_array*& result = required(array, "array");
    checked_axes(axes);
    result = new spillway_array{make(required(runtime, "runtime").runtime, element_for(type)), type,
                                axes};
  });
}

}  // namespace

Box3 from_c(const spillway_box& box, int axes) {
  return {index_from(box.lo[0], axes, 0), index_from(box.hi[0], axes, 1)};
}

spillway_box to_c(const Box3& box) {
  return {{box.lo[0], box.lo[1], box.lo[2]}, {box.hi[0], box.hi[1], box.hi[2]}};
}

}  // namespace spillway::c

using namespace spillway;
using namespace spillway::c;

int spillway_create(spillway_runtime* runtime, int type, int axes, const int64_t* shape,
                    const int* ranks, spillway_array** array) {
  return make_array(runtime, type, axes, array, [&](Runtime& own, const Element& element) {
    return detail::Handle::blank(own.engine(), axes, index_from(required(shape, "shape"), axes, 1),
                                 element.size, layout_from(ranks, axes));
  });
}

int spillway_load(spillway_runtime* runtime, int type, int axes, const char* path,
                  const char* dataset, const int* ranks, spillway_array** array) {
  return make_array(runtime, type, axes, array, [&](Runtime& own, const Element& element) {
    return detail::load(own, &required(path, "path"), element, {element}, axes,
                        {dataset != nullptr ? dataset : "", layout_from(ranks, axes)});
  });
}

int spillway_load_raw(spillway_runtime* runtime, int type, int axes, const int64_t* shape,
                      const char* path, const int* ranks, spillway_array** array) {
  return make_array(runtime, type, axes, array, [&](Runtime& own, const Element& element) {
    return detail::load_raw(own, &required(path, "path"), element, axes,
                            index_from(required(shape, "shape"), axes, 1),
                            {.layout = layout_from(ranks, axes)});
  });
}

void spillway_destroy(spillway_array* array) { delete array; }

int spillway_boxes(const spillway_array* array, spillway_box* domain, spillway_box* owned) {
  return guarded([&] {
    const detail::Handle& handle = required(array, "array").handle;
    if (domain != nullptr) *domain = to_c({{}, handle.extent()});
    if (owned != nullptr) *owned = to_c(handle.owned());
  });
}

int spillway_import(spillway_array* array, const void* cells, const spillway_box* box,
                    const spillway_box* stored) {
  return guarded([&] {
    const spillway_array& own = required(array, "array");
    detail::import_cells(own.handle, local_cells(own, cells, box, stored));
  });
}

int spillway_export(const spillway_array* array, void* cells, const spillway_box* box,
                    const spillway_box* stored) {
  return guarded([&] {
    const spillway_array& own = required(array, "array");
    detail::export_cells(own.handle, local_cells(own, cells, box, stored));
  });
}

int spillway_fetch(const spillway_array* array, const spillway_box* box, const int64_t* step,
                   void* cells) {
  return guarded([&] {
    const spillway_array& own = required(array, "array");
    const Box3 wanted = from_c(required(box, "box"), own.axes);
    const Index3 steps = step != nullptr ? index_from(*step, own.axes, 1) : Index3{1, 1, 1};
    const detail::Promise promise = detail::record_fetch(own.handle, wanted, steps);
    const std::vector<detail::Word>& words = promise.await();
    if (wanted.empty() || cells == nullptr) return;
    std::size_t bytes = element_for(own.type).size;
    for (int axis = 0; axis < 3; ++axis) bytes *= (wanted.extent(axis) - 1) / steps[axis] + 1;
    std::memcpy(cells, words.data(), bytes);
  });
}

int spillway_save(const spillway_array* array, const char* path, int replace,
                  spillway_future** future) {
  return guarded([&] {
    const spillway_array& own = required(array, "array");
    const auto finish =
        [promise = detail::record_save(own.handle, element_for(own.type), {element_for(own.type)},
                                       &required(path, "path"), {.replace = replace != 0})] {
          static_cast<void>(promise.await());
          return std::vector<double>();
        };
    if (future != nullptr) {
      *future = new spillway_future{0, finish};
    } else {
      finish();
    }
  });
}
