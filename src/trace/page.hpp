#pragma once

#include "trace/output.hpp"
#include "trace/summary.hpp"

namespace spillway::detail::trace {

void write_page(Summary summary, Output& output);

}  // namespace spillway::detail::trace
