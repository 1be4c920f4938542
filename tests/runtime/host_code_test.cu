// The library inside a program with its own decomposition, communicators and messages.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <csignal>
#include <numeric>

#include "runtime/kernels.hpp"
#include "support/dice.hpp"
#include "support/errors.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

constexpr Shape<2> whole{61, 90};
constexpr double untouched = -1;

/// A program's own memory for one box and its padding, on the host or on the GPU.
class OwnMemory {
 public:
  OwnMemory(const Box<2>& box, bool gpu)
      : box_(box),
        stored_{{box.lo[0] - 1, box.lo[1] - 2}, {box.hi[0] + 3, box.hi[1]}},
        cells_(stored_.volume() + 1, untouched),
        data_(cells_.data()) {
#if SPILLWAY_CUDA_SOURCE
    if (gpu) {
      cudaMalloc(&data_, cells_.size() * sizeof(double));
      device_ = {data_, &cudaFree};
    }
#endif
    static_cast<void>(gpu);
    set([](const Index<2>&) { return untouched; });
  }

  [[nodiscard]] Local<double, 2> local() const { return {data_, box_, stored_}; }

  template <class Value>
  void set(const Value& value) {
    each_cell(box_, [&](const Index<2>& i) { at(i) = value(i); });
    copy(data_, cells_.data());
  }

  /// The box holds `value`, and the padding is as it was.
  template <class Value>
  bool holds(const Value& value) {
    copy(cells_.data(), data_);
    bool right = true;
    each_cell(stored_, [&](const Index<2>& i) {
      right = right && at(i) == (box_.contains(i) ? value(i) : untouched);
    });
    return right;
  }

 private:
  double& at(const Index<2>& i) {
    return cells_[(i[0] - stored_.lo[0]) * stored_.extent(1) + i[1] - stored_.lo[1]];
  }

  void copy([[maybe_unused]] void* to, [[maybe_unused]] const void* from) const {
#if SPILLWAY_CUDA_SOURCE
    if (device_) cudaMemcpy(to, from, cells_.size() * sizeof(double), cudaMemcpyDefault);
#endif
  }

  Box<2> box_;
  Box<2> stored_;
  std::vector<double> cells_;
  double* data_;
  std::shared_ptr<void> device_;
};

/// Cuts the largest box in two until each rank has one, which may be empty.
Box<2> random_share(Dice& dice, const Runtime& runtime) {
  std::vector<Box<2>> boxes{{{}, whole}};
  while (std::ssize(boxes) < runtime.ranks()) {
    Box<2>& cut = *std::ranges::max_element(boxes, {}, &Box<2>::volume);
    Box<2> rest = cut;
    const int axis = dice.between(0, 1);
    cut.lo[axis] = rest.hi[axis] = dice.one_in(6) ? cut.lo[axis]
                                                  : dice.between(static_cast<int>(cut.lo[axis]),
                                                                 static_cast<int>(cut.hi[axis]));
    boxes.push_back(rest);
  }
  return boxes[runtime.rank()];
}

Box<2> random_box(Dice& dice) {
  Box<2> box;
  for (int axis = 0; axis < 2; ++axis) {
    box.lo[axis] = dice.between(0, 40);
    box.hi[axis] = dice.between(static_cast<int>(box.lo[axis]), static_cast<int>(whole[axis]));
  }
  return box;
}

double rolled_number(const Index<2>& i) {
  return Numbering{}({(i[0] + whole[0] - 1) % whole[0], i[1]});
}

TEST(Local, CellsGoInAndOutThroughAnyBoxesAndEveryTier) {
  Options spilling = streaming(7);
  spilling.host_memory = 64 * KiB;
  Dice dice(5);
  for (const Options& options : {quiet(), streaming(5), spilling}) {
    Runtime runtime(MPI_COMM_WORLD, options);
    Dice own_dice(runtime.rank());
    for (int round = 0; round < 8; ++round) {
      OwnMemory given(random_share(dice, runtime), on_gpu() && round % 2 == 0);
      given.set(Numbering{});
      Array<double, 2> u(runtime, whole);
      import_from(given.local(), u);
      given.set([](const Index<2>&) { return 0.0; });
      OwnMemory before(random_box(own_dice), on_gpu() && round % 4 < 2);
      OwnMemory after(random_box(own_dice), on_gpu() && round % 4 < 2);
      export_to(before.local(), u);
      export_to(after.local(), rolled(u));
      EXPECT_TRUE(before.holds(Numbering{})) << round;
      EXPECT_TRUE(after.holds(rolled_number)) << round;
    }
  }
}

TEST(Local, BlankAndLoadedArraysAreExportedToo) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  save(numbered(runtime, whole), shared_folder() / "numbers.npy");
  OwnMemory memory({{3, 4}, {50, 80}}, on_gpu());
  export_to(memory.local(), load<double, 2>(runtime, shared_folder() / "numbers.npy"));
  EXPECT_TRUE(memory.holds(Numbering{}));
  export_to(memory.local(), Array<double, 2>(runtime, whole));
  EXPECT_TRUE(memory.holds([](const Index<2>&) { return 0.0; }));
}

TEST(Local, CellsOnTheGpuOfTheirOwnerNeverCrossTheBus) {
  if (!on_gpu()) GTEST_SKIP() << "it needs memory on a GPU";
  Runtime runtime(MPI_COMM_WORLD, quiet());
  Array<double, 2> u(runtime, whole);
  OwnMemory memory(u.owned(), true);
  memory.set(Numbering{});
  import_from(memory.local(), u);
  memory.set(rolled_number);
  export_to(memory.local(), u);
  EXPECT_TRUE(memory.holds(Numbering{}));
  const Statistics traffic = runtime.statistics();
  EXPECT_EQ(traffic.bytes_to_device + traffic.bytes_from_device, 0U);
}

TEST(Local, BoxesThatDoNotMakeUpTheArrayAreRefusedAndChangeNothing) {
  Runtime runtime(MPI_COMM_WORLD, quiet());
  auto u = numbered(runtime, {2, 2});
  const std::vector<double> cells(9);
  const auto refused = [&](const std::string& why, const Box<2>& box, const double* data) {
    return throws<UsageError>(why, [&] { import_from(Local(data, box), u); });
  };
  EXPECT_TRUE(refused("no rank gives the cell (1, 0)",
                      runtime.rank() == 0 ? Box<2>{{}, {1, 2}} : Box<2>{}, cells.data()));
  EXPECT_TRUE(refused("is not inside its array of 2 x 2", {{}, {3, 3}}, cells.data()));
  EXPECT_TRUE(throws<UsageError>("over 1 PiB", [&] {
    import_from(Local(cells.data(), u.domain(), std::int64_t{1} << 40U), u);
  }));
  EXPECT_TRUE(refused("null pointer", u.domain(), nullptr));
  if (runtime.ranks() > 1) {
    EXPECT_TRUE(refused("ranks 0 and 1 both give the cell (0, 0)", u.domain(), cells.data()));
  }
  EXPECT_EQ(sum(u).get(), 2002);
}

TEST(HostCode, TwoRuntimesRunBesideItsOwnMessagesAndLeaveItsSignalsAlone) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  Runtime world(MPI_COMM_WORLD, quiet());
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, -world.rank(), &half);
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
  {
    Runtime part(half, streaming(4));
    const std::int64_t rows = 40 + world.rank() % 2;
    const auto of_all = sample(rolled(numbered(world, whole)), {{0, 5}});
    const auto of_part = sample(rolled(numbered(part, {rows, 9})), {{0, 5}});
    EXPECT_EQ(of_part.get()[0], 1000 * (rows - 1) + 5);
    EXPECT_EQ(of_all.get()[0], 60'005);
    EXPECT_EQ(handlers(), before);
    const int sent = 77;
    MPI_Send(&sent, 1, MPI_INT, (part.rank() + 1) % part.ranks(), 2, half);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, 77);
  MPI_Comm_free(&half);
}

TEST(HostCode, RuntimesOnPartsOfTheWorldShareTheirNode) {
  const Runtime world(MPI_COMM_WORLD, quiet());
  const Runtime alone(MPI_COMM_SELF, quiet());
  EXPECT_LT(alone.info().host_budget, 1.5 * world.info().host_budget);
  EXPECT_LT(alone.info().device_budget, 1.5 * world.info().device_budget);
  EXPECT_EQ(alone.info().gpu, world.info().gpu);
}

#if SPILLWAY_CUDA_SOURCE
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  EXPECT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
}

void* current_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

TEST(HostCode, KeepsItsCudaContextAndIsNotBlamedForItsErrors) {
  if (!on_gpu()) GTEST_SKIP() << "it needs a GPU";
  void* const primary = current_context();
  void* own = nullptr;
  call_driver("cuCtxCreate_v2", &own, 0U, 0);
  {
    Runtime runtime(MPI_COMM_WORLD, streaming(9));
    EXPECT_EQ(current_context(), own);
    for (void* context : {own, primary}) {
      call_driver("cuCtxSetCurrent", context);
      void* memory = nullptr;
      EXPECT_NE(cudaMalloc(&memory, std::size_t{1} << 50U), cudaSuccess);
      EXPECT_EQ(sample(rolled(numbered(runtime, whole)), {{0, 5}}).get()[0], 60'005);
      EXPECT_EQ(current_context(), context);
    }
  }
  EXPECT_EQ(current_context(), primary);
  call_driver("cuCtxDestroy_v2", own);
}
#endif

}  // namespace
}  // namespace spillway::test
