// The module spillway._native: errors, MPI's start and end, and the runtime.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/engine.hpp"
#include "python/native/bridge.hpp"
#include "spillway/start.hpp"

#ifdef SPILLWAY_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace spillway::detail::python {
namespace {

bool mpi_runs() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void bind_mpi(nb::module_& module) {
  module.def("start_mpi", [] {
    int started = 0;
    MPI_Initialized(&started);
    if (started != 0) return false;
    const std::vector<std::string> names = prepare_lone_start();
    start_mpi();
    // The program may start others. NOLINTNEXTLINE(concurrency-mt-unsafe)
    for (const std::string& name : names) unsetenv(name.c_str());
    return true;
  });
  module.def("end_mpi", [] {
    if (mpi_runs()) MPI_Finalize();
  });
  module.def("world_size", [] {
    int size = 1;
    if (mpi_runs()) MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
  });
  module.def("abort", [] { MPI_Abort(MPI_COMM_WORLD, 1); });
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* kind, const Error& error) {
    // A path need not be UTF-8.
    const nb::object text = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
    const nb::object failure = nb::module_::import_("spillway._errors").attr("make")(kind, text);
    PyErr_SetObject(failure.type().ptr(), failure.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const FileError& error) {
    raise("FileError", error);
  } catch (const BudgetError& error) {
    raise("BudgetError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

/// Such as 90, or 0 if kernels run on the CPU.
int capability_of([[maybe_unused]] const Runtime& runtime) {
  int major = 0;
  int minor = 0;
#ifdef SPILLWAY_HAS_CUDA
  if (runtime.engine()->executor().runs_on_gpu()) {
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, runtime.info().gpu);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, runtime.info().gpu);
  }
#endif
  return 10 * major + minor;
}

/// What does not change while a runtime lasts. The budgets are the least of any rank's.
struct Facts {
  int rank;
  int ranks;
  std::string device_name;
  int gpu;
  int capability;
  int threads;
  std::uint64_t device_bytes;
  std::uint64_t host_bytes;
  bool force;
};

Facts facts_of(const Runtime& runtime) {
  const Engine& engine = *runtime.engine();
  return {runtime.rank(),
          runtime.ranks(),
          runtime.info().device_name,
          runtime.info().gpu,
          capability_of(runtime),
          runtime.info().threads,
          engine.weakest().device_bytes,
          engine.weakest().host_bytes,
          engine.options().force.value_or(false)};
}

void bind_records(nb::module_& module) {
  nb::class_<Facts>(module, "Facts")
      .def_ro("rank", &Facts::rank)
      .def_ro("ranks", &Facts::ranks)
      .def_ro("device_name", &Facts::device_name)
      .def_ro("gpu", &Facts::gpu)
      .def_ro("capability", &Facts::capability)
      .def_ro("threads", &Facts::threads)
      .def_ro("device_bytes", &Facts::device_bytes)
      .def_ro("host_bytes", &Facts::host_bytes)
      .def_ro("force", &Facts::force);
}

auto statistics_of(Bridge& bridge) {
  const Statistics it = bridge.use([](Runtime& runtime) { return runtime.statistics(); });
  return nb::make_tuple(it.seconds, it.passes, it.bytes_to_device, it.bytes_from_device,
                        it.bytes_to_scratch, it.bytes_between_ranks, it.peak_device_bytes,
                        it.peak_host_bytes);
}

auto forecast_of(Bridge& bridge) {
  const Forecast it = bridge.use([](Runtime& runtime) { return runtime.forecast(); });
  return nb::make_tuple(it.seconds, it.partition, it.device_bytes, it.host_bytes, it.scratch_bytes,
                        it.passes, it.bytes_to_device, it.bytes_from_device,
                        it.bytes_to_other_ranks, it.bytes_of_files, it.fused_steps);
}

void make_bridge(Bridge* bridge, std::optional<int> communicator,
                 const std::map<std::string, std::string>& flags,
                 const std::optional<std::pair<int, std::string>>& dry_run) {
  Options options;
  for (const auto& [name, value] : flags) options.set(name, value);
#ifndef SPILLWAY_HAS_CUDA
  if (options.with_environment().device == DeviceKind::cuda) {
    throw UsageError("the package was built without CUDA 13, so it cannot use a GPU");
  }
  options.device = DeviceKind::cpu;
#endif
  new (bridge)
      Bridge(communicator, options,
             dry_run ? std::optional(DryRun{dry_run->first, dry_run->second}) : std::nullopt);
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // Compiled kernels stay until the process ends.
  nb::register_exception_translator(&translate_error);
  module.attr("version") = SPILLWAY_VERSION;
  module.attr("cuda_root") = SPILLWAY_CUDA_ROOT;
  module.def("flags", [] {
    std::vector<std::string> names;
    for (const Options::Flag& flag : Options::flags()) names.emplace_back(flag.name);
    return names;
  });
  bind_mpi(module);
  bind_records(module);
  nb::class_<Bridge> bridge(module, "Bridge");
  bridge.def("__init__", &make_bridge, nb::arg().none(), nb::arg(), nb::arg().none())
      .def_prop_ro("ended", &Bridge::ended)
      .def("facts", [](Bridge& self) { return self.use(&facts_of); })
      .def("close", &Bridge::close, nb::arg().none())
      .def("listen", &Bridge::listen)
      .def("wait", [](Bridge& self) { self.use([](Runtime& runtime) { runtime.wait(); }); })
      .def("statistics", &statistics_of)
      .def("forecast", &forecast_of)
      .def("gather", [](Bridge& self, const std::string& text) {
        return self.use([&](Runtime& runtime) { return runtime.gather(text); });
      });
  bind_launches(module, bridge);
  bind_files(module, bridge);
}

}  // namespace
}  // namespace spillway::detail::python

NB_MODULE(_native, module) { spillway::detail::python::bind(module); }  // NOLINT
