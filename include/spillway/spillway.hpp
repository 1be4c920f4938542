#pragma once

// The whole library. docs/api.md is its manual.

#include "spillway/access.hpp"
#include "spillway/array.hpp"
#include "spillway/edge.hpp"
#include "spillway/element.hpp"
#include "spillway/error.hpp"
#include "spillway/future.hpp"
#include "spillway/kernel.hpp"
#include "spillway/launch.hpp"
#include "spillway/layout.hpp"
#include "spillway/load.hpp"
#include "spillway/options.hpp"
#include "spillway/reach.hpp"
#include "spillway/reduce.hpp"
#include "spillway/run.hpp"
#include "spillway/runtime.hpp"
#include "spillway/save.hpp"
#include "spillway/shape.hpp"
#include "spillway/size.hpp"
#include "spillway/tile.hpp"
#include "spillway/view.hpp"
