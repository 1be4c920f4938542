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
      : runtime_(&runtime),
        physics_(std::make_shared<Physics>(flow.physics)),
        solids_(solids_of<N>(runtime, flow)) {
    if (resumed == nullptr) {
      q_ = initial_fields<T, N>(runtime, flow, time);
      return;
    }
    for (int k = 0; k < N + 2; ++k) q_[k] = resumed->load<T, N>(name_of(k), layout_of(flow));
  }

  void step(double time, double dt, double drive) override {
    take_step<T, N>(q_, std::exchange(rough_, {}), solids_, physics_, time, dt, drive);
  }

  [[nodiscard]] Future<SurveyWords> survey(const SurveyOrder& order) override {
    return survey_of<T, N>(*runtime_, q_, solids_, physics_, order, rough_);
  }

  [[nodiscard]] double weight() const override { return solids_.layup.gas_weight; }
  [[nodiscard]] Names warnings() const override { return solids_.warnings; }

  void write(Hdf5File& snapshot) const override {
    show([&](const Fields<T, N>& q) { write_primitives<T, N>(q, physics_->gas, snapshot); });
    if (solids_.sites) write_bodies<N>(solids_.sites, snapshot);
  }

  [[nodiscard]] Future<std::vector<float>> slice(const Picture& picture,
                                                 const Cell& step) const override {
    return show([&](const Fields<T, N>& q) { return slice_of<T, N>(q, *physics_, picture, step); });
  }

  void keep(const std::function<void(std::vector<NamedArray>)>& write) const override {
    show([&](const Fields<T, N>& q) {
      std::vector<NamedArray> named;
      named.reserve(N + 2);
      for (int k = 0; k < N + 2; ++k) named.emplace_back(name_of(k), q[k]);
      write(std::move(named));
    });
  }

  [[nodiscard]] Later<State<double>> states_in(const Extent& cells) const override {
    return states([&](const auto& field) { return fetch(field, box_of<N>(cells)); });
  }

  [[nodiscard]] Later<State<double>> states_at(const std::vector<Cell>& cells) const override {
    std::vector<Index<N>> indices(cells.size());
    std::ranges::transform(cells, indices.begin(), index_of<N>);
    return states([&](const auto& field) { return sample(field, indices); });
  }

  void add_to(LineSums& sums, double time, double weight) const override {
    show([&](const Fields<T, N>& q) { sums.add<T, N>(q, physics_, time, weight); });
  }

 private:
  template <class Use>
  // NOLINTNEXTLINE(modernize-use-nodiscard): some uses give nothing.
  std::invoke_result_t<Use, const Fields<T, N>&> show(const Use& use) const {
    return solids_.sites ? use(emptied<T, N>(q_, solids_, physics_->grid)) : use(q_);
  }

  template <class Pick>
  [[nodiscard]] Later<State<double>> states(const Pick& pick) const {
    std::vector<Future<std::vector<T>>> fields;
    std::ranges::transform(q_, std::back_inserter(fields), pick);
    std::optional<Future<std::vector<Site>>> sites;
    if (solids_.sites) sites = pick(solids_.sites);
    return [fields, sites] {
      std::vector<State<double>> all;
      for (int k = 0; k < N + 2; ++k) {
        const std::vector<T> values = fields[k].get();
        all.resize(values.size());
        for (std::size_t i = 0; i < all.size(); ++i) all[i][k > N ? energy : k] = values[i];
      }
      for (std::size_t i = 0; const Site site : sites ? sites->get() : std::vector<Site>()) {
        if (site.is_solid()) all[i] = {};
        ++i;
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
  Solids<N> solids_;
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
