#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "spillway/detail/host/handle.hpp"
#include "spillway/element.hpp"
#include "spillway/runtime.hpp"

namespace spillway::detail::python {

namespace nb = nanobind;

/// Python's hold on an array. The runtime has one too, so that letting go is not collective.
struct Claim {
  std::shared_ptr<Handle> handle;
};

/// A runtime whose arrays are dropped only where all ranks have let go of them.
class Bridge {
 public:
  Bridge(std::optional<int> fortran_communicator, const Options& options,
         const std::optional<DryRun>& dry_run);
  ~Bridge();
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;

  /// Calls `work(runtime)` without the GIL.
  template <class Work>
  auto use(const Work& work) {
    const Turn turn(*this);
    const nb::gil_scoped_release others_may_run;
    return work(*runtime_);
  }

  /// Call it within `use`.
  [[nodiscard]] Claim claim(Handle handle);

  /// The ranks compare these before anything runs.
  void note_numbers(std::span<const std::byte> bytes) {
    numbers_.add(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  [[nodiscard]] bool ended() const;

  /// Leaves with the other ranks. With an `error`, they throw it from their next call.
  void close(const std::optional<std::string>& error);

  /// A few times a second while work runs, `listener` gets the launches done and those recorded.
  void listen(nb::callable listener);

 private:
  class Turn {
   public:
    explicit Turn(Bridge& bridge);
    ~Turn() { bridge_->in_use_ = false; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Bridge* bridge_;
  };

  void settle();

  std::unique_ptr<Runtime> runtime_;
  std::vector<std::shared_ptr<Handle>> handles_;  ///< In the same order on every rank.
  Hash numbers_;
  std::atomic<bool> in_use_ = false;
};

/// A Python function that any thread may call, copy or drop without the GIL.
class Callback {
 public:
  explicit Callback(nb::callable function)
      : function_(new nb::callable(std::move(function)), [](const nb::callable* last) {
          const nb::gil_scoped_acquire gil;
          delete last;
        }) {}

  /// An exception becomes an Error with its traceback, which can travel to other ranks.
  template <class Result = void, class... Arguments>
  Result call(const Arguments&... arguments) const {  // NOLINT(modernize-use-nodiscard)
    const nb::gil_scoped_acquire gil;
    try {
      const nb::object result = (*function_)(arguments...);
      if constexpr (!std::is_void_v<Result>) return nb::cast<Result>(result);
    } catch (const nb::python_error& error) {
      throw_with_traceback(error);
    }
  }

 private:
  [[noreturn]] static void throw_with_traceback(const nb::python_error& error);

  std::shared_ptr<const nb::callable> function_;
};

/// Python gives as many numbers as an array has axes.
using Numbers3 = std::vector<std::int64_t>;

[[nodiscard]] Index3 index_of(const Numbers3& numbers, std::int64_t missing);
[[nodiscard]] Numbers3 numbers_in(const Index3& index, int axes);

/// NumPy's letter for the kind of a type, and its size.
using Type = std::pair<char, std::size_t>;

[[nodiscard]] Element element_for(const Type& type);

void bind_launches(nb::module_& module, nb::class_<Bridge>& bridge);
void bind_files(nb::module_& module, nb::class_<Bridge>& bridge);

}  // namespace spillway::detail::python
