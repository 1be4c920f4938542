#pragma once

#include <iostream>

#ifdef __CUDACC__
static __global__ void lead() { __nanosleep(200'000); }

/// Sums the time of what is put on a stream, by CUDA's events alone, and prints it in the end.
class Stopwatch {
 public:
  Stopwatch() {
    cudaEventCreate(&start_);
    cudaEventCreate(&stop_);
  }
  ~Stopwatch() { std::cout << seconds_ << '\n'; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

  /// A kernel goes ahead, so that the events do not count the host's time to launch.
  template <class Launch>
  void time(cudaStream_t stream, const Launch& launch) {
    lead<<<1024, 256, 0, stream>>>();
    cudaEventRecord(start_, stream);
    launch();
    cudaEventRecord(stop_, stream);
    cudaEventSynchronize(stop_);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start_, stop_);
    seconds_ += milliseconds / 1000.0;
  }

 private:
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  double seconds_ = 0;
};
#endif
