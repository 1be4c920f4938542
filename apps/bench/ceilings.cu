// What the hardware does with no library in the way.

#include <cstring>

#include "bench/bench.hpp"
#include "bench/gpu.hpp"
#include "bench/host_buffer.hpp"
#include "spillway/error.hpp"
#include "spillway/kernel.hpp"

namespace spillway::bench {
namespace {

double host_copy_rate(const Bench& bench) {
  const std::size_t bytes = std::max(bench.sized(64 * GiB), 8 * MiB);
  const HostBuffer from(bytes, bench.machine.threads);
  const HostBuffer to(bytes, bench.machine.threads);
  return rate(2 * bytes, median_seconds([&] {
                in_threads(bench.machine.threads, static_cast<std::int64_t>(bytes / MiB),
                           [&](std::size_t i) {
                             std::memcpy(to.as() + i * MiB, from.as() + i * MiB, MiB);
                           });
              }));
}

#if SPILLWAY_CUDA_SOURCE
/// One direction of the bus: pinned host memory, device memory and a stream.
class Route {
 public:
  Route(std::size_t bytes, int threads) : bytes_(bytes), host_(bytes, threads) {
    check(cudaHostRegister(host_.as(), bytes, cudaHostRegisterDefault));
    pinning_ = {host_.as(), &cudaHostUnregister};
    device_ = device_memory<char>(bytes);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_ = {stream, &cudaStreamDestroy};
    check(cudaMemcpy(device(), host_.as(), bytes, cudaMemcpyDefault));
  }

  [[nodiscard]] char* device() const { return device_.get(); }

  void copy(bool up, std::size_t at, std::size_t piece) const {
    check(cudaMemcpyAsync((up ? device() : host_.as()) + at, (up ? host_.as() : device()) + at,
                          std::min(piece, bytes_ - at), cudaMemcpyDefault, stream_.get()));
  }

 private:
  std::size_t bytes_;
  HostBuffer host_;
  Owned<char> pinning_;
  Owned<char> device_;
  Owned<CUstream_st> stream_;
};

constexpr int chains = 8;

__global__ void multiply_and_add(double* results, int rounds) {
  double values[chains];
  for (int k = 0; k < chains; ++k) values[k] = 1.0 / (threadIdx.x + k + 3);
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (double& value : values) value = fma(value, -value, 0.7);
  }
  double sum = 0;
  for (const double value : values) sum += value;
  results[threadIdx.x] = sum;
}

double fp64_rate(const Bench& bench, char* scratch) {
  constexpr int blocks = 1 << 15;
  constexpr int threads = 256;
  const auto rounds = static_cast<int>(bench.sized(8192));
  const double seconds = median_seconds([&] {
    multiply_and_add<<<blocks, threads>>>(reinterpret_cast<double*>(scratch), rounds);
    check(cudaDeviceSynchronize());
  });
  return rate(std::uint64_t{blocks} * threads * chains * rounds, seconds);
}

void measure_gpu(Bench& bench) {
  const std::size_t bytes = bench.sized(4 * GiB);
  const Route up(bytes, bench.machine.threads);
  const Route down(bytes, bench.machine.threads);
  constexpr int copies = 20;
  bench.device_copy =
      rate(bytes * 2 * copies, median_seconds([&] {
             for (int i = 0; i < copies; ++i) {
               check(cudaMemcpyAsync(down.device(), up.device(), bytes, cudaMemcpyDefault));
             }
             check(cudaDeviceSynchronize());
           }));
  const auto best_rate = [&](bool upward, bool downward) {
    double best = 0;
    for (const std::size_t piece : {16 * MiB, 256 * MiB}) {
      const auto move_all = [&] {
        for (std::size_t at = 0; at < bytes; at += piece) {
          if (upward) up.copy(true, at, piece);
          if (downward) down.copy(false, at, piece);
        }
        check(cudaDeviceSynchronize());
      };
      best = std::max(best, rate(bytes, median_seconds(move_all, 3)));
    }
    return best;
  };
  bench.figures.add({"ceiling: device copy, read plus written", *bench.device_copy, "GB/s"});
  bench.arithmetic = fp64_rate(bench, down.device());
  bench.figures.add({"ceiling: FP64 fused multiply-adds", *bench.arithmetic, "G/s"});
  bench.figures.add({"ceiling: PCIe up", best_rate(true, false), "GB/s"});
  bench.figures.add({"ceiling: PCIe down", best_rate(false, true), "GB/s"});
  bench.two_way_bus = best_rate(true, true);
  bench.figures.add({"ceiling: PCIe both ways at once, each way", *bench.two_way_bus, "GB/s"});
}
#endif

void measure(Bench& bench) {
#if SPILLWAY_CUDA_SOURCE
  if (bench.on_gpu()) return measure_gpu(bench);
#endif
  bench.device_copy = host_copy_rate(bench);
  bench.figures.add({"ceiling: memory copy, read plus written", *bench.device_copy, "GB/s"});
  // The CPU device's bus is memory too: two copies, each a read and a write.
  bench.two_way_bus = *bench.device_copy / 4;
}

}  // namespace

double device_copy_rate(Bench& bench) {
  if (!bench.device_copy) measure(bench);
  return bench.device_copy.value_or(0);
}

double arithmetic_rate(Bench& bench) {
  if (!bench.device_copy) measure(bench);
  return bench.arithmetic.value_or(0);
}

double two_way_bus_rate(Bench& bench) {
  if (!bench.two_way_bus) measure(bench);
  return bench.two_way_bus.value_or(0);
}

}  // namespace spillway::bench
