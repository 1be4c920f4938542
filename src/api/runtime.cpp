#include "spillway/runtime.hpp"

#include <nlohmann/json.hpp>
#include <tuple>

#include "api/engine.hpp"
#include "device/cuda/cuda_device.hpp"

namespace spillway {

// NOLINTNEXTLINE(misc-use-internal-linkage): the JSON library looks for these beside the type.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankInfo, host, device, device_name, gpu, device_budget,
                                   host_budget, cores, threads, transport, scratch, warnings)

namespace {

MPI_Comm checked(MPI_Comm communicator) {
  if (communicator == MPI_COMM_NULL) throw UsageError("a Runtime cannot run on MPI_COMM_NULL");
  return communicator;
}

const DryRun& checked(const DryRun& dry_run) {
  if (dry_run.ranks < 1 || dry_run.ranks > 1 << 20)
    throw UsageError("a dry run is for 1 to 1,048,576 ranks");
  return dry_run;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

}  // namespace

void start_mpi() {
  detail::keeping_context([] {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  });
}

Runtime::Runtime(const Options& options)
    : engine_(std::make_shared<detail::Engine>(MPI_COMM_NULL, options)) {}

Runtime::Runtime(int& argc, char** argv, Options options)
    : engine_(std::make_shared<detail::Engine>(
          MPI_COMM_NULL, std::move(options),
          [&](Options& given) { given.take_flags(argc, argv); })) {}

Runtime::Runtime(MPI_Comm communicator, const Options& options)
    : engine_(std::make_shared<detail::Engine>(checked(communicator), options)) {}

Runtime::Runtime(const DryRun& dry_run, const Options& options)
    : engine_(std::make_shared<detail::Engine>(MPI_COMM_SELF, options, nullptr, checked(dry_run))) {
}

Runtime::~Runtime() noexcept(false) {
  if (std::uncaught_exceptions() == exceptions_at_start_) {
    engine_->close();
    return;
  }
  const auto error = std::make_exception_ptr(Error("an exception ended its Runtime"));
  // If the others are slow to answer, the program goes on to its handler. Where the runtime started
  // MPI, exiting without MPI_Finalize then ends them too.
  std::ignore = engine_->leave(error, true);
  engine_->comm().release();
}

int Runtime::rank() const { return engine_->comm().rank(); }
int Runtime::ranks() const { return engine_->comm().size(); }
const RankInfo& Runtime::info() const { return engine_->info(); }

std::vector<RankInfo> Runtime::gather_info() {
  std::string mine;
  engine_->idle_comm().together("gather info", [&] { nlohmann::json::to_cbor(info(), mine); });
  std::vector<RankInfo> all;
  for (const std::string& theirs : engine_->comm().gather(mine)) {
    all.push_back(nlohmann::json::from_cbor(theirs).get<RankInfo>());
  }
  return all;
}

void Runtime::wait() {
  engine_->run_all();
  engine_->comm().together("wait");
}

Statistics Runtime::statistics() { return engine_->statistics(); }

Forecast Runtime::forecast() {
  std::ignore = engine_->executor().forecast();  // A live run refuses before it runs anything.
  engine_->run_all();
  return engine_->executor().forecast();
}

bool Runtime::any(bool condition) {
  engine_->idle_comm().together("any");
  return engine_->comm().any(condition);
}

std::vector<std::string> Runtime::gather(const std::string& text) {
  std::array<detail::Word, 1> bytes{text.size()};
  engine_->idle_comm().together("gather");
  engine_->comm().combine(bytes, detail::Combine::add);
  if (bytes[0] >= 2 * GiB) {
    throw UsageError("the texts to gather have " + format_bytes(bytes[0]) +
                     ", and must be under 2 GiB");
  }
  return engine_->comm().gather(text);
}

void Runtime::agree(const std::function<void()>& work) {
  engine_->idle_comm().together("agree", work);
}

std::exception_ptr Runtime::fail(const std::exception_ptr& error) {
  detail::Communicator& comm = engine_->idle_comm();
  const detail::Verdict verdict = engine_->leave(error);
  if (verdict.reached) return verdict.error;
  comm.abort(error);
}

void Runtime::on_progress(std::function<void(double)> listener) {
  engine_->on_progress(std::move(listener));
}

}  // namespace spillway
