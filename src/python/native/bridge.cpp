#include "python/native/bridge.hpp"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <tuple>

#include "api/engine.hpp"
#include "base/text.hpp"

namespace spillway::detail::python {

Bridge::Bridge(std::optional<int> fortran_communicator, const Options& options,
               const std::optional<DryRun>& dry_run) {
  const nb::gil_scoped_release others_may_run;
  if (dry_run) {
    runtime_ = std::make_unique<Runtime>(*dry_run, options);
  } else if (fortran_communicator) {
    runtime_ = std::make_unique<Runtime>(MPI_Comm_f2c(*fortran_communicator), options);
  } else {
    runtime_ = std::make_unique<Runtime>(options);
  }
  runtime_->engine()->before_planning([this] { settle(); });
}

// Ending a runtime is collective, so the collector must not do it.
Bridge::~Bridge() { std::ignore = runtime_.release(); }

Bridge::Turn::Turn(Bridge& bridge) : bridge_(&bridge) {
  if (!bridge.runtime_) {
    throw UsageError(
        "an array is used after its Runtime has ended. Save it, or bring it to the host with "
        "np.asarray, before the end.");
  }
  if (bridge.in_use_.exchange(true)) {
    throw UsageError(
        "the runtime is called from one of its own callbacks, or from two threads at once.\n"
        "Make the call before or after, and give the callback the result.");
  }
}

Claim Bridge::claim(Handle handle) {
  return {handles_.emplace_back(std::make_shared<Handle>(std::move(handle)))};
}

bool Bridge::ended() const { return !runtime_ || runtime_->engine()->ended(); }

void Bridge::settle() {
  std::vector<Word> wanted(handles_.size());
  std::ranges::transform(handles_, wanted.begin(),
                         [](const auto& handle) { return handle.use_count() > 1 ? 1 : 0; });
  Communicator& comm = runtime_->engine()->comm();
  comm.together(fmt::format("run what is recorded, having made {} arrays", wanted.size()));
  wanted.insert(wanted.end(), {numbers_.value(), ~numbers_.value()});
  comm.combine(wanted, Combine::max);
  if (wanted.back() != ~wanted[handles_.size()]) {
    throw UsageError(
        "a number in an expression differs between the ranks, but each computes a part of the same "
        "array. Seed random numbers alike, or broadcast it.");
  }
  for (std::size_t i = 0; i < handles_.size(); ++i) {
    if (wanted[i] == 0) handles_[i] = nullptr;
  }
  std::erase(handles_, nullptr);
}

void Bridge::close(const std::optional<std::string>& error) {
  if (!runtime_) return;
  use([&](Runtime& runtime) {
    for (const auto& handle : std::exchange(handles_, {})) *handle = {};
    runtime.engine()->before_planning({});
    runtime.on_progress({});
    if (error) std::ignore = runtime.fail(std::make_exception_ptr(Error(*error)));
    delete runtime_.release();  // It may throw, which a unique_ptr would not allow.
  });
}

void Bridge::listen(nb::callable listener) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds pause(100);
  Engine& engine = *runtime_->engine();
  engine.on_progress([&engine, pause, callback = Callback(std::move(listener)),
                      next = Clock::now()](double done) mutable {
    const std::int64_t recorded = engine.kernels_recorded();
    if (Clock::now() < next) return;
    callback.call(done, recorded);
    next = Clock::now() + pause;
  });
}

void Callback::throw_with_traceback(const nb::python_error& error) {
  const nb::object note = nb::module_::import_("spillway._errors").attr("note_failure");
  throw Error(nb::str(note(error.value())).c_str());
}

Index3 index_of(const Numbers3& numbers, std::int64_t missing) {
  Index3 index;
  for (int axis = 0; axis < 3; ++axis) {
    index[axis] = axis < std::ssize(numbers) ? numbers[axis] : missing;
  }
  return index;
}

Numbers3 numbers_in(const Index3& index, int axes) {
  Numbers3 numbers(axes);
  for (int axis = 0; axis < axes; ++axis) numbers[axis] = index[axis];
  return numbers;
}

Element element_for(const Type& type) {
  return {static_cast<Element::Kind>(std::string_view("biufc").find(type.first)), type.second};
}

}  // namespace spillway::detail::python
