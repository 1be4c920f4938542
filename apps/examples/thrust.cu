// Thrust on each tile: finds for each value of samples.npy its place among some sorted limits, and
// writes them to classes.npy.

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/system/cuda/execution_policy.h>

#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

void classify(const sw::Tile<1>& tile, sw::View<const float, 1> samples,
              std::span<const float> limits, sw::View<int, 1> classes) {
  const auto search = [&](const auto& policy) {
    thrust::lower_bound(policy, limits.data(), limits.data() + limits.size(), samples.data,
                        samples.data + tile.box().volume(), classes.data);
  };
  if (tile.on_gpu()) {
    search(thrust::cuda::par_nosync.on(tile.stream()));
  } else {
    search(thrust::host);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [](sw::Runtime& runtime) {
    const std::vector<float> limits{-2, -1, -0.5, 0, 0.5, 1, 2};
    const auto samples = sw::load<float, 1>(runtime, "samples.npy");
    sw::Array<int, 1> classes(runtime, samples.shape());
    sw::for_each_tile("classify", sw::read(samples), sw::table(limits), sw::write(classes),
                      &classify);
    sw::save(std::move(classes), "classes.npy");
  });
}
