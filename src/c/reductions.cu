#include <utility>

#include "c/objects.hpp"
#include "spillway/reduce.hpp"

namespace spillway::c {
namespace {

/// A typed array that holds a C array's handle for a while.
template <class T, int N>
class Borrowed {
 public:
  explicit Borrowed(const spillway_array& owner)
      : owner_(&owner), array_(std::move(owner.handle)) {}
  ~Borrowed() { owner_->handle = std::move(array_.handle()); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  const Array<T, N>& operator*() const { return array_; }

 private:
  const spillway_array* owner_;
  Array<T, N> array_;
};

template <class T>
spillway_future* to_c(const Future<T>& future) {
  std::function<std::int64_t()> integer;
  if constexpr (std::is_integral_v<T>)
    integer = [=] { return static_cast<std::int64_t>(future.get()); };
  return new spillway_future{1, [=] { return std::vector{static_cast<double>(future.get())}; },
                             integer};
}

template <class Reduce>
int reduced(const spillway_array* array, spillway_future** future, const Reduce& reduce) {
  return guarded([&] {
    spillway_future*& result = required(future, "future");
    result = with_type(required(array, "array").type, [&]<class T>(T) {
      if (array->axes == 1) return to_c(reduce(*Borrowed<T, 1>(*array)));
      if (array->axes == 2) return to_c(reduce(*Borrowed<T, 2>(*array)));
      return to_c(reduce(*Borrowed<T, 3>(*array)));
    });
  });
}

struct Product {
  SPILLWAY_HOST_DEVICE double operator()(double a, double b) const { return a * b; }
};

template <class T, int N>
Future<double> dot(const Array<T, N>& a, const spillway_array& b, bool same) {
  if constexpr (std::is_floating_point_v<T>) {
    if (same) return sum("dot", read(a), read(a), Product{});
    if (with_type(b.type, []<class U>(U) { return std::is_same_v<T, U>; }) && b.axes == N) {
      return sum("dot", read(a), read(*Borrowed<T, N>(b)), Product{});
    }
  }
  throw UsageError("a dot product takes arrays of one floating-point type and number of axes");
}

}  // namespace
}  // namespace spillway::c

using spillway::c::reduced;

int spillway_sum(const spillway_array* array, spillway_future** future) {
  return reduced(array, future, [](const auto& typed) { return spillway::sum(typed); });
}

int spillway_min(const spillway_array* array, spillway_future** future) {
  return reduced(array, future, [](const auto& typed) { return spillway::min(typed); });
}

int spillway_max(const spillway_array* array, spillway_future** future) {
  return reduced(array, future, [](const auto& typed) { return spillway::max(typed); });
}

int spillway_dot(const spillway_array* a, const spillway_array* b, spillway_future** future) {
  return reduced(a, future, [&](const auto& typed) {
    return spillway::c::dot(typed, spillway::c::required(b, "b"), a == b);
  });
}
