// Lloyd's k-means on the rows of a float32 matrix of any size, with cuBLAS for the distances. It
// prints the centres: kmeans POINTS.npy CLUSTERS ITERATIONS

#include <cublas_v2.h>

#include <atomic>
#include <iostream>
#include <numeric>
#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

using Points = sw::View<const float, 2>;

/// Sums are integers in this unit, so that their order does not matter. They hold up to 2^43.
constexpr double unit = 0x1p-20;

SPILLWAY_HOST_DEVICE void add_to(std::int64_t& sum, std::int64_t term) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), term);  // NOLINT(google-runtime-int)
#else
  std::atomic_ref<std::int64_t>(sum).fetch_add(term);
#endif
}

/// One tile's work, once each row has the product of its point with each centre.
struct Assignment {
  Points points;
  sw::Box<2> rows;
  int clusters;
  const float* products;
  const float* half_squares;
  std::int64_t* sums;  ///< For each cluster, those of its points' coordinates and then their count.

  /// Adds every `step`th term of row `i`, from `first` on, to the nearest cluster's sums.
  SPILLWAY_HOST_DEVICE void add(std::int64_t i, int first, int step) const {
    const float* own = products + i * clusters;
    int nearest = 0;
    for (int k = 1; k < clusters; ++k) {
      if (own[k] - half_squares[k] > own[nearest] - half_squares[nearest]) nearest = k;
    }
    const std::int64_t size = rows.extent(1);
    for (int d = first; d <= size; d += step) {
      add_to(sums[nearest * (size + 1) + d],
             d < size ? std::llrint(points(rows.lo[0] + i, d) / unit) : 1);
    }
  }
};

__global__ void assign(Assignment work) {
  const std::int64_t row = std::int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (row < work.rows.extent(0)) work.add(row, static_cast<int>(threadIdx.x), 32);
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw sw::DeviceError(cublasGetStatusString(status));
}

struct OnTile {
  cublasHandle_t blas;

  void operator()(const sw::Tile<2>& tile, Points points, std::span<const float> centres,
                  std::span<const float> half_squares, std::span<std::int64_t> sums) const {
    const sw::Box<2> rows = tile.owned();
    if (rows.empty()) return;
    const auto count = static_cast<int>(rows.extent(0));
    const auto size = static_cast<int>(rows.extent(1));
    const auto clusters = static_cast<int>(half_squares.size());
    auto* products = reinterpret_cast<float*>(tile.workspace().data());
    const Assignment work{points, rows, clusters, products, half_squares.data(), sums.data()};
    if (tile.on_gpu()) {
      const float one = 1;
      const float zero = 0;
      check(cublasSetStream(blas, tile.stream()));
      check(cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_N, clusters, count, size, &one, centres.data(),
                        size, &points[rows.lo], static_cast<int>(points.stride[0]), &zero, products,
                        clusters));
      assign<<<(count + 7) / 8, dim3(32, 8), 0, tile.stream()>>>(work);
      return;
    }
    tile.parallel_for(count, [&](std::int64_t i) {
      const float* point = &points(rows.lo[0] + i, 0);
      for (int k = 0; k < clusters; ++k) {
        products[i * clusters + k] =
            std::inner_product(point, point + size, &centres[k * size], 0.0F);
      }
      work.add(i, 0, 1);
    });
  }
};

void cluster(sw::Runtime& runtime, const char* file, int clusters, int iterations) {
  const auto points = sw::load<float, 2>(runtime, file, {.layout = {.ranks = {0, 1}}});
  const std::int64_t size = points.shape()[1];
  if (clusters < 1 || clusters > points.shape()[0] || size == 0) {
    throw sw::UsageError("there must be at least one cluster, and a point for each");
  }
  const std::int64_t apart = points.shape()[0] / clusters;
  std::vector<float> centres = sw::fetch(points, {{}, {apart * clusters, size}}, {apart, 1}).get();

  cublasHandle_t blas = nullptr;
  if (runtime.info().gpu >= 0) check(cublasCreate(&blas));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<float> half_squares(clusters);
    for (int i = 0; i < clusters * size; ++i) half_squares[i / size] += centres[i] * centres[i] / 2;
    const auto sums =
        sw::for_each_tile("assign", sw::read(points), sw::table(centres), sw::table(half_squares),
                          sw::workspace((clusters + size - 1) / size * sizeof(float)),
                          sw::accumulators<std::int64_t>(clusters * (size + 1)), OnTile{blas})
            .get();
    for (int i = 0; i < clusters * size; ++i) {
      const std::int64_t* own = &sums[i / size * (size + 1)];
      if (own[size] > 0) centres[i] = static_cast<float>(unit * own[i % size] / own[size]);
    }
  }
  if (blas != nullptr) cublasDestroy(blas);
  for (int i = 0; i < clusters * size && runtime.rank() == 0; ++i) {
    std::cout << centres[i] << ((i + 1) % size == 0 ? '\n' : ' ');
  }
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 4) throw sw::UsageError("usage: kmeans POINTS.npy CLUSTERS ITERATIONS");
    cluster(runtime, argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
  });
}
