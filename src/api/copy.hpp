#pragma once

#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// Records a `call` on `box` that needs whole lines along an axis that its arrays are cut on. They
/// are copied to a layout that keeps the lines whole, and its outputs are copied back.
Promise record_on_whole_lines(Call call, const Box3& box);

}  // namespace spillway::detail
