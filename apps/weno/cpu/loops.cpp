// Compiled once for each instruction set, which WENO_VECTORS names.

#include "weno/cpu/loops.hpp"

#include <algorithm>
#include <memory>

#include "weno/cpu/pack.hpp"

namespace spillway::weno::cpu {
namespace {

constexpr int longest_row = largest_part[0];

template <class T>
WENO_INLINE State<Pack<T>> load_state(const Block<T>& block, std::int64_t at, int count) {
  State<Pack<T>> q;
  WENO_UNROLL
  for (int k = 0; k < 5; ++k) {
    q[k] = has_component(block.axes, k) ? Pack<T>::load(block.q[k] + at, count) : Pack<T>(0);
  }
  return q;
}

/// Sweeps rows of cells. Along y and z it keeps the last 2 R rows in a ring; along x one row holds
/// all its stencils.
template <int R, class T>
class Sweeper {
 public:
  /// For the cells from `first` along the sweep's axis.
  Sweeper(const Sweep<T>& sweep, std::int64_t first) : sweep_(sweep), first_(first) {
    for (int x = 0; sweep.axis == 0 && x < pitch; ++x)
      squeezes_[x] = sweep.block.squeeze(0, smaller(first + x, sweep.block.size[0] - 1));
  }

  void along_row(std::int64_t at, int cells) {
    bring_in(at - R, cells + 2 * R, rows_[0]);
    const T* stencil[2 * R];
    for (int s = 0; s < 2 * R; ++s) stencil[s] = &rows_[0][0][s];
    find_fluxes(stencil, cells + 1, fluxes_[0]);
    finish(at, cells, fluxes_[0][0], fluxes_[0][0] + 1, stencil[R], T(1));
  }

  void across_rows(std::int64_t at, int cells, int rows) {
    const std::int64_t stride = sweep_.block.stride[sweep_.axis];
    for (int turn = 0; turn < rows + 2 * R; ++turn) {
      bring_in(at + (turn - R) * stride, cells, rows_[turn % (2 * R)]);
      if (turn < 2 * R - 1) continue;
      const T* stencil[2 * R];
      for (int s = 0; s < 2 * R; ++s) stencil[s] = rows_[(turn + 1 + s) % (2 * R)][0];
      find_fluxes(stencil, cells, fluxes_[turn % 2]);
      if (turn < 2 * R) continue;
      finish(at + (turn - 2 * R) * stride, cells, fluxes_[1 - turn % 2][0], fluxes_[turn % 2][0],
             stencil[R - 1], sweep_.block.squeeze(sweep_.axis, first_ + turn - 2 * R));
    }
  }

 private:
  using V = Pack<T>;
  static constexpr int pitch = longest_row + 32;  // With ghosts, in whole packs.
  static constexpr int rough = sweep_fields;      // One more field, which is 0 or 1.

  WENO_LOOP void bring_in(std::int64_t at, int cells, T (&row)[sweep_fields + 1][pitch]) {
    for (int x = 0; x < cells; x += V::width) {
      const auto fields =
          sweep_fields_of(load_state(sweep_.block, at + x, cells - x), V(sweep_.flux.gamma));
      WENO_UNROLL
      for (int field = 0; field < sweep_fields; ++field) fields[field].store(&row[field][x]);
    }
    const std::uint8_t* marks = sweep_.block.rough;
    for (int x = 0; x < cells + V::width; ++x)
      row[rough][x] = marks != nullptr && x < cells ? marks[at + x] : 0;
    // The last pack of faces looks past the row's end, where a state must not be zeros.
    for (int x = cells; sweep_.axis == 0 && x < cells + V::width; ++x) {
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no part is longer than `longest_row`.
      for (auto& field : row) field[x] = field[cells - 1];
    }
  }

  WENO_LOOP void find_fluxes(const T* const (&stencil)[2 * R], int faces, T (&fluxes)[5][pitch]) {
    for (int x = 0; x < faces; x += V::width) {
      const auto cells = [&](int s, int field) { return V::load(stencil[s] + field * pitch + x); };
      V marks = V(sweep_.flux.central ? 0 : 1);
      for (int s = 0; sweep_.flux.central && s < 2 * R; ++s) marks = marks + cells(s, rough);
      State<V> flux{};
      if (!all(marks < V(1))) flux = face_flux<R, V>(cells, sweep_.flux);
      if (!all(marks > V(0))) {
        const State<V> central = central_face_flux<R>(cells, V(sweep_.flux.per_gamma_less_one));
        for (int k = 0; k < 5; ++k) flux[k] = select(marks > V(0), flux[k], central[k]);
      }
      WENO_UNROLL
      for (int k = 0; k < 5; ++k) flux[k].store(&fluxes[k][x]);
    }
  }

  WENO_LOOP void finish(std::int64_t at, int cells, const T* inflow, const T* outflow, const T* q,
                        T squeeze) const {
    const Block<T>& block = sweep_.block;
    for (int k = 0; k < 5; ++k) {
      if (!has_component(block.axes, k)) continue;
      for (int x = 0; x < cells; x += V::width) {
        T* next = block.next[k] + at + x;
        const V so_far = sweep_.first ? V(0) : V::load(next, cells - x);
        const int i = k * pitch + x;
        V result = sweep_.change(sweep_.axis == 0 ? V::load(squeezes_ + x) : V(squeeze),
                                 V::load(inflow + i), V::load(outflow + i), so_far);
        if (sweep_.last)
          result =
              sweep_.finished(result, V::load(q + i), V::load(block.base[k] + at + x, cells - x));
        result.store(next, cells - x);
      }
    }
  }

  Sweep<T> sweep_;
  std::int64_t first_;
  alignas(64) T rows_[2 * R][sweep_fields + 1][pitch];
  alignas(64) T squeezes_[pitch];
  alignas(64) T fluxes_[2][5][pitch];
};

template <int R, class T>
void sweep_with(const Sweep<T>& sweep, const Cell& first, const Cell& size) {
  Sweeper<R, T> sweeper(sweep, first[sweep.axis]);
  const auto cells = static_cast<int>(size[0]);
  for (std::int64_t z = 0; z < (sweep.axis == 2 ? 1 : size[2]); ++z) {
    for (std::int64_t y = 0; y < (sweep.axis == 1 ? 1 : size[1]); ++y) {
      const std::int64_t at = sweep.block.offset({first[0], first[1] + y, first[2] + z});
      if (sweep.axis == 0) {
        sweeper.along_row(at, cells);
      } else {
        sweeper.across_rows(at, cells, static_cast<int>(size[sweep.axis]));
      }
    }
  }
}

template <class T>
void sweep_part(int reach, const Sweep<T>& sweep, const Cell& first, const Cell& size) {
  if (reach == 2) return sweep_with<2>(sweep, first, size);
  if (reach == 3) return sweep_with<3>(sweep, first, size);
  if (reach == 4) return sweep_with<4>(sweep, first, size);
  sweep_with<5>(sweep, first, size);
}

/// Marches a few rows along z, with the five planes around them in a ring.
template <int Axes, class T>
class Diffuser {
 public:
  static constexpr int most_rows = largest_diffusion[1];

  explicit Diffuser(const Diffusion<T>& diffusion) : diffusion_(diffusion) {}

  void run(const Cell& first, int cells, int rows, int planes) {
    const Block<T>& block = diffusion_.block;
    first_ = first;
    for (int x = 0; x < pitch; ++x) {
      squeezes_[x] = block.squeeze(
          0, std::clamp<std::int64_t>(first[0] + x - rim_x, -viscous_reach, block.size[0] + 1));
    }
    for (int z = 0; z < planes + 2 * rim_z; ++z) {
      middle_ = first[2] + z - 2 * rim_z;
      for (int s = 0; s < depth; ++s) planes_[s] = &window_[(z + 1 + s) % depth][rim_y][0][rim_x];
      for (int y = -rim_y; y < rows + rim_y; ++y) {
        bring_in(block.offset({first[0] - viscous_reach, first[1] + y, first[2] + z - rim_z}),
                 cells + 2 * viscous_reach, place(0, -viscous_reach, y, rim_z));
      }
      if constexpr (Axes > 2) {
        for (int y = 0; y < rows; ++y) find_stress<2>(0, cells, y, rim_z);
      }
      if (z < 2 * rim_z) continue;
      if constexpr (Axes > 1) {
        for (int y = -rim_y; y < rows + rim_y; ++y) find_stress<1>(0, cells, y, 0);
      }
      for (int y = 0; y < rows; ++y) {
        if constexpr (Axes > 1)
          find_stress<0>(-viscous_reach, cells + viscous_reach + V::width, y, 0);
        finish(block.offset({first[0], first[1] + y, first[2] + z - 2 * rim_z}), cells, y);
      }
    }
  }

 private:
  using V = Pack<T>;
  static constexpr int rim_x = V::width;
  static constexpr int rim_y = Axes > 1 ? viscous_reach : 0;
  static constexpr int rim_z = Axes > 2 ? viscous_reach : 0;
  static constexpr int depth = 1 + 2 * rim_z;
  static constexpr int fields =
      viscous_fields + 4 * Axes;  // The mixed stress of each axis follows.
  static constexpr int pitch = longest_row + 5 * V::width;

  [[nodiscard]] T* place(int field, int x, int y, int z) const {
    return planes_[rim_z + z] + (y * fields + field) * pitch + x;
  }

  [[nodiscard]] auto squeeze(int x, int y) const {
    return [this, x, y](int axis, int by) {
      if (axis == 0) return V::load(squeezes_ + rim_x + x + by);
      return V(diffusion_.block.squeeze(axis, by + (axis == 1 ? first_[1] + y : middle_)));
    };
  }

  WENO_LOOP void bring_in(std::int64_t at, int cells, T* row) const {
    int x = 0;
    for (; x < cells; x += V::width) {
      const auto values = diffusion_.fields_of(load_state(diffusion_.block, at + x, cells - x));
      WENO_UNROLL
      for (int k = 0; k < viscous_fields; ++k) values[k].store(row + k * pitch + x);
    }
    // The last packs look past the row's end, and their spare lanes should not hold denormals.
    for (; x < cells + V::width; x += V::width) {
      for (int k = 0; k < viscous_fields; ++k) V(0).store(row + k * pitch + x);
    }
  }

  template <int Axis>
  WENO_LOOP void find_stress(int begin, int end, int y, int z) const {
    for (int x = begin; x < end; x += V::width) {
      const auto around = [&](int k, int dx, int dy, int dz) {
        return V::load(place(k, x + dx, y + dy, z + dz));
      };
      const Rates<V> stress = mixed_stress<Axes, V>(around, squeeze(x, y), diffusion_, Axis);
      WENO_UNROLL
      for (int k = 0; k < 4; ++k) stress[k].store(place(viscous_fields + 4 * Axis + k, x, y, z));
    }
  }

  WENO_LOOP void finish(std::int64_t at, int cells, int y) const {
    for (int x = 0; x < cells; x += V::width) {
      const auto around = [&](int k, int dx, int dy, int dz) {
        return V::load(place(k, x + dx, y + dy, dz));
      };
      const auto stress = [&](int axis, int k, int by) {
        return around(viscous_fields + 4 * axis + k, axis == 0 ? by : 0, axis == 1 ? by : 0,
                      axis == 2 ? by : 0);
      };
      const Rates<V> straight = straight_rates<Axes, V>(around, squeeze(x, y), diffusion_);
      WENO_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (!has_component(Axes, k + 1)) continue;
        T* next = diffusion_.block.next[k + 1] + at + x;
        diffused<Axes>(k, V::load(next, cells - x), straight[k], stress, squeeze(x, y), diffusion_)
            .store(next, cells - x);
      }
    }
  }

  Diffusion<T> diffusion_;
  Cell first_{};
  std::int64_t middle_ = 0;  ///< The plane that is being finished.
  T squeezes_[pitch];        ///< Along x.
  T* planes_[depth] = {};    ///< The first cell of each plane of the ring, the oldest first.
  alignas(64) T window_[depth][most_rows + 2 * rim_y][fields][pitch];
};

template <int Axes, class T>
void diffuse_with(const Diffusion<T>& diffusion, const Cell& first, const Cell& size) {
  // Too large for a thread's stack.
  const auto diffuser = std::make_unique<Diffuser<Axes, T>>(diffusion);
  constexpr std::int64_t rows = Diffuser<Axes, T>::most_rows;
  for (std::int64_t y = 0; y < size[1]; y += rows) {
    diffuser->run({first[0], first[1] + y, first[2]}, static_cast<int>(size[0]),
                  static_cast<int>(smaller(size[1] - y, rows)), static_cast<int>(size[2]));
  }
}

template <class T>
void diffuse_part(const Diffusion<T>& diffusion, const Cell& first, const Cell& size) {
  if (diffusion.block.axes == 1) return diffuse_with<1>(diffusion, first, size);
  if (diffusion.block.axes == 2) return diffuse_with<2>(diffusion, first, size);
  diffuse_with<3>(diffusion, first, size);
}

}  // namespace

template <class T, Vectors>
Loops<T> loops_for() {
  return {&sweep_part<T>, &diffuse_part<T>};
}

template Loops<float> loops_for<float, Vectors::WENO_VECTORS>();
template Loops<double> loops_for<double, Vectors::WENO_VECTORS>();

}  // namespace spillway::weno::cpu
