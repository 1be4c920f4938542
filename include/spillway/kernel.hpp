#pragma once

/// `SPILLWAY_CUDA_SOURCE` is 1 in a file that a CUDA compiler reads.
/// `SPILLWAY_HOST_DEVICE` marks a function, or a functor's call operator, that kernels call.
/// `SPILLWAY_KERNEL((auto u) { ... })` is a lambda for every device. It captures by value.
#ifdef __CUDACC__
#define SPILLWAY_CUDA_SOURCE 1
#define SPILLWAY_HOST_DEVICE __host__ __device__
// Two lambdas from one body: a __host__ __device__ lambda cannot take `auto`, and nvcc hides its
// host side behind an indirect call that stops vectorisation.
#define SPILLWAY_KERNEL(...) \
  ::spillway::detail::pair_lambdas([=] __VA_ARGS__, [=] __device__ __VA_ARGS__)
#else
#ifndef SPILLWAY_CUDA_SOURCE
#define SPILLWAY_CUDA_SOURCE 0
#endif
#define SPILLWAY_HOST_DEVICE
#define SPILLWAY_KERNEL(...) [=] __VA_ARGS__
#endif

/// A file that defines `SPILLWAY_NO_FUSION` before it includes Spillway compiles no kernels for
/// fused steps. It compiles sooner, and its steps run one by one.
#ifdef SPILLWAY_NO_FUSION
#define SPILLWAY_FUSES 0
#else
#define SPILLWAY_FUSES 1
#endif

#if SPILLWAY_CUDA_SOURCE && SPILLWAY_FUSES
#define SPILLWAY_COMPILED_AS with_cuda
#elif SPILLWAY_CUDA_SOURCE
#define SPILLWAY_COMPILED_AS with_cuda_unfused
#elif SPILLWAY_FUSES
#define SPILLWAY_COMPILED_AS host_only
#else
#define SPILLWAY_COMPILED_AS host_only_unfused
#endif

// Before a host-and-device template that wraps a kernel meant for only one of the two.
#ifdef __NVCC__
#define SPILLWAY_ANY_CALLEE _Pragma("nv_exec_check_disable")
#else
#define SPILLWAY_ANY_CALLEE
#endif

/// Before a loop with a constant trip count, so that the arrays it indexes stay in registers.
#ifdef __CUDA_ARCH__
#define SPILLWAY_UNROLL _Pragma("unroll")
#else
#define SPILLWAY_UNROLL
#endif

namespace spillway::detail {

template <class Host, class Device>
struct LambdaPair {
  Host host;
  Device device;
};

template <class Host, class Device>
LambdaPair<Host, Device> pair_lambdas(const Host& host, const Device& device) {
  return {host, device};
}

/// The two sides of a kernel. A functor is both.
template <class Functor>
struct KernelSides {
  using Host = Functor;
  // NOLINTBEGIN(bugprone-return-const-ref-from-parameter)
  static const Functor& host(const Functor& kernel) { return kernel; }
  static const Functor& device(const Functor& kernel) { return kernel; }
  // NOLINTEND(bugprone-return-const-ref-from-parameter)
};

template <class HostLambda, class DeviceLambda>
struct KernelSides<LambdaPair<HostLambda, DeviceLambda>> {
  using Host = HostLambda;
  using Pair = LambdaPair<HostLambda, DeviceLambda>;
  static const HostLambda& host(const Pair& kernel) { return kernel.host; }
  static const DeviceLambda& device(const Pair& kernel) { return kernel.device; }
};

}  // namespace spillway::detail
