#pragma once

// A block of threads marches along z with five planes of velocities in shared memory, and
// prefetches the next plane while it works on these. Each cell's mixed stresses are found once:
// those across x and y go through shared memory, and those across z stay in their thread's
// registers.

#include <cstdint>

#include "weno/gpu/patches.hpp"
#include "weno/gpu/prefetch.hpp"
#include "weno/numerics/viscous.hpp"

namespace spillway::weno::gpu {

template <int Axes, class T>
struct Patch {
  /// With a seventh row, two blocks would leave a thread too few registers.
  static constexpr int threads = 32 * 6;
  static constexpr int height = Axes > 1 ? 6 : 1;
  static constexpr int width = threads / height;
  static constexpr int rim_x = viscous_reach;
  static constexpr int rim_y = Axes > 1 ? viscous_reach : 0;
  static constexpr int rim_z = Axes > 2 ? viscous_reach : 0;
  static constexpr int pitch = width + 2 * rim_x;
  static constexpr int plane = pitch * (height + 2 * rim_y);
  static constexpr int depth = 1 + 2 * rim_z;
  static constexpr int loads = (plane + threads - 1) / threads;

  T window[depth][viscous_fields][plane];
  T across_x[4][height][pitch];
  T across_y[4][height + 2 * rim_y][width];
  T squeeze_x[pitch];
  T squeeze_y[height + 2 * rim_y];
  T squeeze_z[depth];
};

/// One thread of the kernel.
template <int Axes, class T, bool Stretched>
class Diffuser {
 public:
  using P = Patch<Axes, T>;

  __device__ Diffuser(const Diffusion<T>& diffusion, P& patch, const Cell& corner)
      : diffusion_(&diffusion), patch_(&patch) {
    const Block<T>& block = diffusion.block;
    WENO_UNROLL
    for (int i = 0; i < P::loads; ++i) {
      // Past the tile's end a thread fetches the last ghost again.
      const int place = smaller(thread_ + i * P::threads, P::plane - 1);
      from_[i] = block.offset(
          {smaller(corner[0] + place % P::pitch, block.size[0] + 2 * P::rim_x - 1) - P::rim_x,
           smaller(corner[1] + place / P::pitch, block.size[1] + 2 * P::rim_y - 1) - P::rim_y,
           corner[2] - P::rim_z});
    }
    inside_ = corner[0] + x_ < block.size[0] && corner[1] + y_ < block.size[1];
    at_ = block.offset({corner[0] + x_, corner[1] + y_, corner[2]});
    WENO_UNROLL
    for (int z = 0; z < P::depth; ++z) planes_[z] = z;
    if constexpr (Stretched) {
      const auto squeeze = [&](int axis, int n, int rim) {
        return block.squeeze(axis, smaller(corner[axis] + n, block.size[axis] + 2 * rim - 1) - rim);
      };
      for (int n = thread_; n < P::pitch; n += P::threads)
        patch.squeeze_x[n] = squeeze(0, n, P::rim_x);
      if (thread_ < P::height + 2 * P::rim_y)
        patch.squeeze_y[thread_] = squeeze(1, thread_, P::rim_y);
    }
  }

  /// Puts the plane `z` of the block in place of the oldest.
  __device__ __forceinline__ void bring_in(std::int64_t z, bool more) {
    const int newest = planes_[0];
    WENO_UNROLL
    for (int n = 0; n < P::depth; ++n) planes_[n] = n + 1 < P::depth ? planes_[n + 1] : newest;
    const Block<T>& block = diffusion_->block;
    if (Stretched && thread_ == 0) patch_->squeeze_z[newest] = block.squeeze(2, z);
    State<T> fetched[P::loads];
    WENO_UNROLL
    for (int i = 0; i < P::loads; ++i) {
      fetched[i] = block.state(from_[i]);
      if (more) prefetch(block.q, Axes, from_[i] += block.stride[2]);
    }
    if (inside_) prefetch(block.next, Axes, at_, momentum);
    WENO_UNROLL
    for (int i = 0; i < P::loads; ++i) {
      const int place = thread_ + i * P::threads;
      if (place >= P::plane) break;
      const auto fields = diffusion_->fields_of(fetched[i]);
      WENO_UNROLL
      for (int k = 0; k < viscous_fields; ++k) patch_->window[newest][k][place] = fields[k];
    }
  }

  __device__ __forceinline__ void find_stress_across_z() {
    WENO_UNROLL
    for (int z = 0; z + 1 < P::depth; ++z) across_z_[z] = across_z_[z + 1];
    across_z_[P::depth - 1] =
        mixed_stress<Axes, T>(around(x_, y_, P::rim_z), squeeze(x_, y_), *diffusion_, 2);
  }

  /// Also finds the mixed stresses in the middle plane, for its cells and for those round them.
  __device__ __forceinline__ Rates<T> find_straight_rates() const {
    if constexpr (Axes > 1) {
      constexpr int beside = 2 * P::rim_x * P::height;
      if (const int row = y_ - 1; row >= 0 && row < 2 * P::rim_y) {
        share_stress(1, x_, row < P::rim_y ? row - P::rim_y : row - P::rim_y + P::height);
      } else if (const int column = thread_ % (2 * P::rim_x); thread_ < beside) {
        share_stress(0, column < P::rim_x ? column - P::rim_x : column - P::rim_x + P::width,
                     thread_ / (2 * P::rim_x));
      }
    }
    const Rates<T> straight =
        straight_rates<Axes, T>(around(x_, y_, 0), squeeze(x_, y_), *diffusion_);
    if constexpr (Axes > 1) {
      const Rates<T> across_y =
          mixed_stress<Axes, T>(around(x_, y_, 0), squeeze(x_, y_), *diffusion_, 1);
      share_stress(0, x_, y_);
      store_stress(1, x_, y_, across_y);
    }
    return straight;
  }

  __device__ __forceinline__ Rates<T> fetch_next() const {
    Rates<T> next = {};
    WENO_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (inside_ && has_component(Axes, k + 1)) next[k] = diffusion_->block.next[k + 1][at_];
    }
    return next;
  }

  __device__ __forceinline__ void finish(const Rates<T>& next, const Rates<T>& straight) {
    const auto stress = [&](int axis, int k, int by) {
      if (axis == 0) return patch_->across_x[k][y_][P::rim_x + x_ + by];
      return axis == 1 ? patch_->across_y[k][P::rim_y + y_ + by][x_] : across_z_[P::rim_z + by][k];
    };
    WENO_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (!inside_ || !has_component(Axes, k + 1)) continue;
      diffusion_->block.next[k + 1][at_] =
          diffused<Axes>(k, next[k], straight[k], stress, squeeze(x_, y_), *diffusion_);
    }
    at_ += diffusion_->block.stride[2];
  }

 private:
  __device__ __forceinline__ auto around(int x, int y, int z) const {
    const int centre = (y + P::rim_y) * P::pitch + x + P::rim_x;
    return [this, centre, z](int field, int dx, int dy, int dz) {
      return patch_->window[planes_[P::rim_z + z + dz]][field][centre + dy * P::pitch + dx];
    };
  }

  __device__ __forceinline__ auto squeeze([[maybe_unused]] int x, [[maybe_unused]] int y) const {
    if constexpr (Stretched) {
      return [this, x, y](int axis, int by) {
        if (axis == 0) return patch_->squeeze_x[P::rim_x + x + by];
        if (axis == 1) return patch_->squeeze_y[P::rim_y + y + by];
        return patch_->squeeze_z[planes_[P::rim_z + by]];
      };
    } else {
      return [](int /*axis*/, int /*by*/) { return T(1); };
    }
  }

  __device__ __forceinline__ void store_stress(int axis, int x, int y,
                                               const Rates<T>& stress) const {
    WENO_UNROLL
    for (int k = 0; k < 4; ++k) {
      (axis == 0 ? patch_->across_x[k][y][P::rim_x + x] : patch_->across_y[k][P::rim_y + y][x]) =
          stress[k];
    }
  }

  __device__ __forceinline__ void share_stress(int axis, int x, int y) const {
    store_stress(axis, x, y,
                 mixed_stress<Axes, T>(around(x, y, 0), squeeze(x, y), *diffusion_, axis));
  }

  const Diffusion<T>* diffusion_;
  P* patch_;
  int thread_ = static_cast<int>(threadIdx.x);
  int x_ = thread_ % P::width;
  int y_ = thread_ / P::width;
  bool inside_;
  std::int64_t at_;
  std::int64_t from_[P::loads];

  int planes_[P::depth];  ///< Their places in the window, the oldest first.
  Rates<T> across_z_[P::depth] = {};
};

template <int Axes, class T, bool Stretched>
__global__ void __launch_bounds__(Patch<Axes, T>::threads,
                                  Axes == 3 && sizeof(T) == 8 ? 2 : (Stretched ? 3 : 4))
    diffusion_kernel(const __grid_constant__ Diffusion<T> diffusion, const Patches patches) {
  using P = Patch<Axes, T>;
  extern __shared__ double shared_memory[];
  const Cell corner = patches.corner(P::width, P::height);
  const auto planes = smaller<std::int64_t>(diffusion.block.size[2] - corner[2], patches.length);
  const int turns = Axes > 2 ? static_cast<int>(planes) + 2 * P::rim_z : 1;
  Diffuser<Axes, T, Stretched> thread(diffusion, *reinterpret_cast<P*>(shared_memory), corner);
  for (int turn = 0; turn < turns; ++turn) {
    thread.bring_in(corner[2] + turn - P::rim_z, turn + 1 < turns);
    __syncthreads();
    if constexpr (Axes > 2) thread.find_stress_across_z();
    if (turn < 2 * P::rim_z) continue;
    const Rates<T> straight = thread.find_straight_rates();
    const Rates<T> next = thread.fetch_next();
    __syncthreads();
    thread.finish(next, straight);
  }
}

}  // namespace spillway::weno::gpu
