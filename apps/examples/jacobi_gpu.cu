// The inner loop of jacobi.f90 as a CUDA kernel, through the C interface.

#include <spillway/spillway.h>

namespace {

__global__ void sweep(const double* u, double* next, int64_t rows, int64_t columns, int64_t pitch) {
  const int64_t cell = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (cell >= rows * columns) return;
  const int64_t at = cell / columns * pitch + cell % columns;
  next[at] = (u[at - pitch] + u[at + pitch] + u[at - 1] + u[at + 1] + 1) / 4;
}

}  // namespace

extern "C" int sweep_on_gpu(const spillway_tile* tile) {
  const int64_t rows = tile->box.hi[0] - tile->box.lo[0];
  const int64_t columns = tile->box.hi[1] - tile->box.lo[1];
  sweep<<<(rows * columns + 255) / 256, 256, 0, static_cast<cudaStream_t>(tile->stream)>>>(
      static_cast<const double*>(tile->cells[0]), static_cast<double*>(tile->cells[1]), rows,
      columns, tile->stride[0]);
  return cudaGetLastError();
}
