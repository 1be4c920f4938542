#include <iomanip>
#include <memory>
#include <sstream>

#include "c/objects.hpp"
#include "comm/communicator.hpp"

namespace spillway::c {
namespace {

thread_local std::string last_error;

int status_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return SPILLWAY_USAGE_ERROR;
  } catch (const FileError&) {
    return SPILLWAY_FILE_ERROR;
  } catch (const BudgetError&) {
    return SPILLWAY_BUDGET_ERROR;
  } catch (const DeviceError&) {
    return SPILLWAY_DEVICE_ERROR;
  } catch (...) {
    return SPILLWAY_OTHER_ERROR;
  }
}

Options options_from(const char* flags) {
  std::istringstream text(flags != nullptr ? flags : "");
  std::vector<std::string> words(1);
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  Options options;
  options.take_flags(argc, argv.data());
  if (argc > 1) throw UsageError(std::string("there is no option ") + argv[1]);
  return options;
}

void require_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) throw UsageError("call MPI_Init before spillway_start");
}

}  // namespace

int guarded(const std::function<void()>& work) noexcept {
  try {
    work();
    return SPILLWAY_OK;
  } catch (...) {
    last_error = detail::describe(std::current_exception());
    return status_of(std::current_exception());
  }
}

}  // namespace spillway::c

using namespace spillway::c;

const char* spillway_error() { return last_error.c_str(); }

int spillway_start(MPI_Comm communicator, const char* flags, spillway_runtime** runtime) {
  return guarded([&] {
    require_mpi();
    spillway_runtime*& result = required(runtime, "runtime");
    if (communicator == MPI_COMM_NULL)
      throw spillway::UsageError("the communicator is MPI_COMM_NULL");
    spillway::Options options;
    spillway::detail::Communicator(communicator, &spillway::start_mpi)
        .together("read the flags", [&] { options = options_from(flags); });
    result = new spillway_runtime{spillway::Runtime(communicator, options)};
  });
}

int spillway_start_fortran(MPI_Fint communicator, const char* flags, spillway_runtime** runtime) {
  const int status = guarded(require_mpi);
  return status != SPILLWAY_OK ? status
                               : spillway_start(MPI_Comm_f2c(communicator), flags, runtime);
}

int spillway_gpu(const spillway_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime.info().gpu : -1;
}

int spillway_wait(spillway_runtime* runtime) {
  return guarded([&] { required(runtime, "runtime").runtime.wait(); });
}

int spillway_finish(spillway_runtime* runtime) {
  return guarded([&] { delete runtime; });  // Not by a smart pointer, which may not throw.
}

int spillway_get(spillway_future* future, int count, double* results) {
  const std::unique_ptr<spillway_future> owner(future);
  return guarded([&] {
    if (count != required(future, "future").count) {
      throw spillway::UsageError("the future has " + std::to_string(future->count) +
                                 " results, not " + std::to_string(count));
    }
    const std::vector<double> values = future->reals();
    if (results != nullptr) std::ranges::copy(values, results);
  });
}

int spillway_get_integer(spillway_future* future, int64_t* result) {
  const std::unique_ptr<spillway_future> owner(future);
  return guarded([&] {
    if (!required(future, "future").integer) {
      throw spillway::UsageError("the future is not of a reduction of integers");
    }
    const int64_t value = future->integer();
    if (result != nullptr) *result = value;
  });
}

void spillway_forget(spillway_future* future) { delete future; }
