#pragma once

// What snapshots and pictures show, computed from the conserved fields.

#include <vector>

#include "spillway/future.hpp"
#include "spillway/hdf5_file.hpp"
#include "weno/case/case.hpp"
#include "weno/solver/fields.hpp"

namespace spillway::weno {

/// Records the writing of a snapshot's datasets.
template <class T, int N>
void write_primitives(const Fields<T, N>& q, const Gas& gas, Hdf5File& file);

/// And of each cell's body, from 1, or 0 for gas.
template <int N>
void write_bodies(const Array<Site, N>& sites, Hdf5File& file);

/// The picture's field on every `step`th cell of its slice, with x running fastest. It is NaN
/// in a body.
template <class T, int N>
[[nodiscard]] Future<std::vector<float>> slice_of(const Fields<T, N>& q, const Physics& physics,
                                                  const Picture& picture, const Cell& step);

}  // namespace spillway::weno
