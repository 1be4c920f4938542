// The headers in spillway/detail/kernel need nothing of the host's, so they compile at run time.

#include <gtest/gtest.h>
#include <nvrtc.h>

#include <array>
#include <string>

namespace spillway::test {
namespace {

constexpr const char* heat_source = R"(
#include "spillway/detail/kernel/axis_reduce.hpp"
#include "spillway/detail/kernel/cells.hpp"
#include "spillway/detail/kernel/fused.hpp"
#include "spillway/detail/kernel/reduce.hpp"
#include "spillway/detail/kernel/sweep.hpp"
#include "spillway/reach.hpp"

namespace spillway::detail::cuda {
using In = StencilOperand<double, 3, 1, false, Reach<false, 1, 1, 1, 1, 1, 1>, false>;
using Out = CellOperand<double, 1, false, Mode::write>;

struct Laplacian {
  __device__ double operator()(auto u) const {
    return u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1) - 6 * u(0, 0, 0);
  }
};
struct Heat {
  __device__ void operator()(double& next, auto u) const { next = u(0, 0, 0) + 0.1 * Laplacian()(u); }
};

using Form = Step<Out, In>;
using Fine = MappedOperand<In, 3, 3, Steps<2>, Followed<>>;
)";

/// The PTX of a kernel on the types above. Fails the test with NVRTC's log if it does not compile.
std::string compile(const std::string& kernel) {
  const std::string source = heat_source + ("constexpr auto chosen = " + kernel + ";\n}");
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "heat.cu", 0, nullptr, nullptr),
            NVRTC_SUCCESS);
  nvrtcAddNameExpression(program, "spillway::detail::cuda::chosen");
  const std::array options{"--std=c++20",
                           "--gpu-architecture=compute_80",
                           "--fmad=false",
                           "--device-as-default-execution-space",
                           "-I" SPILLWAY_INCLUDE,
                           "-I" CUDA_INCLUDE,
                           "-I" CUDA_INCLUDE "/cccl"};
  const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
  const auto text = [&](const auto& get_size, const auto& get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string result(size, '\0');
    get(program, result.data());
    return result;
  };
  EXPECT_EQ(status, NVRTC_SUCCESS) << text(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  std::string ptx = text(nvrtcGetPTXSize, nvrtcGetPTX);
  nvrtcDestroyProgram(&program);
  return ptx;
}

TEST(Nvrtc, CompilesAStagedStencilWithItsAsynchronousCopiesAndWideStores) {
  const std::string ptx =
      compile("cells_kernel<false, MarchFor<3, Out, In>, Heat, BundleOf<Out, In>>");
  EXPECT_NE(ptx.find("cp.async.cg.shared.global"), std::string::npos);
  EXPECT_NE(ptx.find("st.global.wb.v4"), std::string::npos);
  EXPECT_EQ(ptx.find("fma.rn"), std::string::npos);
}

TEST(Nvrtc, CompilesFusedStepsWhoseLevelsStayInRegisters) {
  const std::string ptx =
      compile("fused_kernel<Form, StepKernels<Form, Heat, 4>, BundleOf<Out, In>>");
  EXPECT_NE(ptx.find("shfl.sync.up"), std::string::npos);
  EXPECT_EQ(ptx.find("ld.local"), std::string::npos);
}

TEST(Nvrtc, CompilesAnExactSum) {
  EXPECT_NE(compile("reduce_kernel<false, Direct, ExactSum, Laplacian, BundleOf<In>>")
                .find("shfl.sync.down"),
            std::string::npos);
}

TEST(Nvrtc, CompilesAStencilWithAStride) {
  EXPECT_NE(
      compile("cells_kernel<false, Stacks<3, 4>, Heat, BundleOf<Out, Fine>>").find("st.global"),
      std::string::npos);
}

TEST(Nvrtc, CompilesExactSumsOverAxes) {
  EXPECT_NE(compile("cells_kernel<false, AxisReduce<3, 5, ExactSum>, Laplacian, BundleOf<In>>")
                .find("shfl.sync.down"),
            std::string::npos);
}

}  // namespace
}  // namespace spillway::test
