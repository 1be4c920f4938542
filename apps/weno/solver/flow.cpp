#include "weno/solver/flow.hpp"

#include "weno/solver/derived.hpp"
#include "weno/solver/stage.hpp"
#include "weno/solver/start.hpp"

namespace spillway::weno {
namespace {

template <class T, int N>
class FlowOf final : public Flow {
 public:
  FlowOf(Runtime& runtime, const Case& flow, double time, const Checkpoint* resumed)
      : physics_(std::make_shared<Physics>(flow.physics)) {
    if (resumed == nullptr) {
      q_ = initial_fields<T, N>(runtime, flow, time);
      return;
    }
    for (int k = 0; k < N + 2; ++k) q_[k] = resumed->load<T, N>(name_of(k));
  }

  void step(double time, double dt) override { take_step<T, N>(q_, physics_, time, dt); }

  [[nodiscard]] Future<Totals> totals() const override {
    return totals_of<T, N>(q_, physics_->grid);
  }

  [[nodiscard]] Future<Health::Words> health(double now, double until) const override {
    return health_of<T, N>(q_, *physics_, {now, until});
  }

  void write(Hdf5File& snapshot) const override {
    write_primitives<T, N>(q_, physics_->gas, snapshot);
  }

  [[nodiscard]] Future<std::vector<float>> slice(const Picture& picture,
                                                 const Cell& step) const override {
    return slice_of<T, N>(q_, *physics_, picture, step);
  }

  [[nodiscard]] std::vector<NamedArray> arrays() const override {
    std::vector<NamedArray> named;
    named.reserve(N + 2);
    for (int k = 0; k < N + 2; ++k) named.emplace_back(name_of(k), q_[k]);
    return named;
  }

 private:
  static std::string name_of(int field) {
    constexpr std::array names{"density", "momentum-x", "momentum-y", "momentum-z"};
    return field == N + 1 ? "energy" : names[field];
  }

  std::shared_ptr<const Physics> physics_;
  Fields<T, N> q_;
};

template <class T>
std::unique_ptr<Flow> start_as(Runtime& runtime, const Case& flow, double time,
                               const Checkpoint* resumed) {
  if (flow.physics.grid.axes == 1)
    return std::make_unique<FlowOf<T, 1>>(runtime, flow, time, resumed);
  if (flow.physics.grid.axes == 2)
    return std::make_unique<FlowOf<T, 2>>(runtime, flow, time, resumed);
  return std::make_unique<FlowOf<T, 3>>(runtime, flow, time, resumed);
}

}  // namespace

std::unique_ptr<Flow> start_flow(Runtime& runtime, const Case& flow, double time,
                                 const Checkpoint* resumed) {
  return flow.physics.scheme.single_precision ? start_as<float>(runtime, flow, time, resumed)
                                              : start_as<double>(runtime, flow, time, resumed);
}

}  // namespace spillway::weno
