#pragma once

#include "device/cell_ops.hpp"

namespace spillway::detail::cpu {

void transpose(const Transposition& copy, ThreadPool& threads);

}  // namespace spillway::detail::cpu
