// Runs a CUDA kernel of its own on each tile: second differences of the squares, which are all 2.

#include <iostream>
#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

using In = sw::View<const double, 1>;
using Out = sw::View<double, 1>;

#if SPILLWAY_CUDA_SOURCE
__global__ void curvature(sw::Box<1> box, In u, Out result) {
  const std::int64_t i = box.lo[0] + std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < box.hi[0]) result(i) = u(i - 1) - 2 * u(i) + u(i + 1);
}
#endif

void on_tile(const sw::Tile<1>& tile, In u, Out result) {
  const sw::Box<1> box = tile.box();
#if SPILLWAY_CUDA_SOURCE
  if (tile.on_gpu()) {
    curvature<<<(box.volume() + 255) / 256, 256, 0, tile.stream()>>>(box, u, result);
    return;
  }
#endif
  for (std::int64_t i = box.lo[0]; i < box.hi[0]; ++i) result(i) = u(i - 1) - 2 * u(i) + u(i + 1);
}

void add_up_curvature(sw::Runtime& runtime) {
  const sw::Shape<1> shape{1'000'000};
  const auto u =
      sw::generate("squares", runtime, shape,
                   SPILLWAY_KERNEL((sw::Index<1> i) { return static_cast<double>(i[0] * i[0]); }));
  sw::Array<double, 1> result(runtime, shape);
  const sw::Box<1> inner{1, shape[0] - 1};
  sw::for_each_tile("curvature", inner, sw::read(u, sw::star<1>, sw::clamp), sw::write(result),
                    &on_tile);
  const double total = sw::sum(result).get();
  if (runtime.rank() == 0) std::cout << static_cast<std::int64_t>(total) << '\n';
}

}  // namespace

int main(int argc, char** argv) { return sw::run(argc, argv, add_up_curvature); }
