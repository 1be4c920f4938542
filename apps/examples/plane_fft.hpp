#pragma once

// Fourier transforms of whole planes, with cuFFT on a GPU and FFTW on the CPU. Those libraries
// choose their method by the size of a batch, its strides and its alignment. So every batch is one
// plane in the workspace, and the bits do not depend on the tiles or the ranks.

#include <array>
#include <memory>
#include <optional>
#include <spillway/spillway.hpp>

#ifdef WITH_CUFFT
#include <cufft.h>
#endif
#ifdef WITH_FFTW
#include <fftw3.h>
#endif

namespace spectral {

namespace sw = spillway;
using Complex = std::array<double, 2>;

/// Each is made for the first tile.
struct Plans {
  Plans() = default;
  Plans(const Plans&) = delete;
  Plans& operator=(const Plans&) = delete;
  ~Plans() {
#ifdef WITH_CUFFT
    if (gpu) cufftDestroy(*gpu);
#endif
  }

  std::optional<int> gpu;
  std::shared_ptr<void> cpu;
};

/// A tile callback that transforms each plane along both its axes, or only along its rows.
struct PlaneFft {
  int rows;
  int columns;
  bool both_axes;
  int sign;  ///< Of the exponent: -1 forward, and 1 backward. Neither way scales.
  std::shared_ptr<Plans> plans = std::make_shared<Plans>();

  void operator()(const sw::Tile<3>& tile, sw::View<Complex, 3> z) const {
    auto* batch = reinterpret_cast<Complex*>(tile.workspace().data());
    for (std::int64_t i = tile.box().lo[0]; i < tile.box().hi[0]; ++i) {
      const Rows in{&z(i, 0, 0), z.stride[1], batch, columns, columns};
      const Rows out{batch, columns, &z(i, 0, 0), z.stride[1], columns};
      sw::for_each_team(tile, {.count = rows}, in);
      tile.on_gpu() ? on_gpu(tile, batch) : on_cpu(batch);
      sw::for_each_team(tile, {.count = rows}, out);
    }
  }

  /// Each team copies one row.
  struct Rows {
    const Complex* from;
    std::int64_t from_stride;
    Complex* to;
    std::int64_t to_stride;
    int length;

    SPILLWAY_HOST_DEVICE void operator()(const sw::Team& team) const {
      const std::int64_t row = team.number();
      team.each(length, [&](int k) { to[row * to_stride + k] = from[row * from_stride + k]; });
    }
  };

  void on_gpu([[maybe_unused]] const sw::Tile<3>& tile, [[maybe_unused]] Complex* batch) const {
#ifdef WITH_CUFFT
    const auto check = [](cufftResult result) {
      if (result != CUFFT_SUCCESS) throw sw::DeviceError("cuFFT gave " + std::to_string(result));
    };
    if (!plans->gpu) {
      cufftHandle made = 0;
      check(both_axes ? cufftPlan2d(&made, rows, columns, CUFFT_Z2Z)
                      : cufftPlan1d(&made, columns, CUFFT_Z2Z, rows));
      plans->gpu = made;
    }
    auto* cells = reinterpret_cast<cufftDoubleComplex*>(batch);
    check(cufftSetStream(*plans->gpu, tile.stream()));
    check(cufftExecZ2Z(*plans->gpu, cells, cells, sign));
#else
    throw sw::UsageError("this program was built without cuFFT; run it with --device cpu");
#endif
  }

  void on_cpu([[maybe_unused]] Complex* batch) const {
#ifdef WITH_FFTW
    auto* cells = reinterpret_cast<fftw_complex*>(batch);
    if (!plans->cpu) {
      plans->cpu.reset(both_axes
                           ? fftw_plan_dft_2d(rows, columns, cells, cells, sign, FFTW_ESTIMATE)
                           : fftw_plan_many_dft(1, &columns, rows, cells, nullptr, 1, columns,
                                                cells, nullptr, 1, columns, sign, FFTW_ESTIMATE),
                       fftw_destroy_plan);
    }
    fftw_execute_dft(static_cast<fftw_plan>(plans->cpu.get()), cells, cells);
#else
    throw sw::UsageError("this program was built without FFTW, so it needs a GPU");
#endif
  }
};

}  // namespace spectral
