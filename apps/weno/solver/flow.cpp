#include "weno/solver/flow.hpp"

#include <algorithm>
#include <utility>

#include "spillway/fetch.hpp"
#include "spillway/reduce.hpp"
#include "weno/solver/derived.hpp"
#include "weno/solver/stage.hpp"
#include "weno/solver/start.hpp"

namespace spillway::weno {
namespace {

template <class T, int N>
class FlowOf final : public Flow {
 public:
  FlowOf(Runtime& runtime, const Case& flow, double time, const Checkpoint* resumed)
      : runtime_(&runtime), physics_(std::make_shared<Physics>(flow.physics)) {
    if (resumed == nullptr) {
      q_ = initial_fields<T, N>(runtime, flow, time);
      return;
    }
    for (int k = 0; k < N + 2; ++k) q_[k] = resumed->load<T, N>(name_of(k), layout_of(flow));
  }

  void step(double time, double dt, double drive) override {
    take_step<T, N>(q_, std::exchange(rough_, {}), physics_, time, dt, drive);
  }

  [[nodiscard]] Future<SurveyWords> survey(const SurveyOrder& order) override {
    return survey_of<T, N>(*runtime_, q_, physics_, order, rough_);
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

  [[nodiscard]] Later<State<double>> states_in(const Extent& cells) const override {
    return states([&](const Array<T, N>& field) { return fetch(field, box_of<N>(cells)); });
  }

  [[nodiscard]] Later<State<double>> states_at(const std::vector<Cell>& cells) const override {
    std::vector<Index<N>> indices(cells.size());
    std::ranges::transform(cells, indices.begin(), index_of<N>);
    return states([&](const Array<T, N>& field) { return sample(field, indices); });
  }

  void add_to(LineSums& sums, double time, double weight) const override {
    sums.add<T, N>(q_, physics_, time, weight);
  }

 private:
  template <class Pick>
  [[nodiscard]] Later<State<double>> states(const Pick& pick) const {
    std::vector<Future<std::vector<T>>> fields;
    std::ranges::transform(q_, std::back_inserter(fields), pick);
    return [fields] {
      std::vector<State<double>> all;
      for (int k = 0; k < N + 2; ++k) {
        const std::vector<T> values = fields[k].get();
        all.resize(values.size());
        for (std::size_t i = 0; i < all.size(); ++i) all[i][k > N ? energy : k] = values[i];
      }
      return all;
    };
  }

  static std::string name_of(int field) {
    constexpr std::array names{"density", "momentum-x", "momentum-y", "momentum-z"};
    return field == N + 1 ? "energy" : names[field];
  }

  Runtime* runtime_;
  std::shared_ptr<const Physics> physics_;
  Fields<T, N> q_;
  Array<std::uint8_t, N> rough_;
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
