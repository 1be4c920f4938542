#pragma once

#include "spillway/spillway.hpp"

namespace spillway::test {

/// Cell `(i, j)` holds `1000 i + j`.
struct Numbering {
  SPILLWAY_HOST_DEVICE double operator()(const Index<2>& i) const {
    return static_cast<double>(1000 * i[0] + i[1]);
  }
};

/// Moves everything one plane up.
struct FromBelow {
  template <class Neighbours>
  SPILLWAY_HOST_DEVICE double operator()(const Neighbours& u) const {
    return u(-1, 0);
  }
};

inline Array<double, 2> numbered(Runtime& runtime, const Shape<2>& shape,
                                 const Layout& layout = {}) {
  return generate("number", runtime, shape, layout, Numbering{});
}

inline Array<double, 2> rolled(const Array<double, 2>& u, Edge edge = periodic) {
  return map("roll", read(u, star<1>, edge), FromBelow{});
}

}  // namespace spillway::test
