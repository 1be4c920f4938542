#include "spillway/batches.hpp"

#include "api/engine.hpp"
#include "base/text.hpp"
#include "exec/batch_pipeline.hpp"

namespace spillway {

void run_batches(Runtime& runtime, std::string_view name,
                 const std::function<std::unique_ptr<Batch>(std::size_t bytes)>& next,
                 const BatchOptions& options) {
  detail::Engine& engine = *runtime.engine();
  detail::Communicator& comm = engine.comm();
  engine.executor().require_live("run batches");
  engine.run_all();
  const std::string quoted = fmt::format("\"{}\"", name);
  comm.together("run the batches of " + quoted);
  engine.count_pass();
  const detail::Engine::Busy busy(engine);
  comm.together_with_alarm("finish the batches", [&] {
    const detail::Spanning span(comm.recorder.get(), detail::SpanKind::pass, "batches");
    try {
      // By reference, since `next` may have state that the caller looks at afterwards.
      detail::BatchPipeline pipeline(name, std::cref(next), options, engine.residents(),
                                     engine.weakest().host_bytes, engine.log());
      drive(pipeline, comm, options.patient ? 0 : comm.timeout(),
            [&] { return std::string(quoted); });
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("{} (in the batches of {})", error.what(), quoted));
    }
  });
}

Share share_of(const Runtime& runtime, std::uint64_t total) {
  const std::vector<double> weights =
      runtime.engine()->options().weights.value_or(std::vector{1.0});
  const auto before = [&](int rank) {
    long double sum = 0;
    for (int each = 0; each < rank; ++each) sum += weights[each % weights.size()];
    return sum;
  };
  const auto cut = [&](int rank) {
    if (rank == runtime.ranks()) return total;
    return static_cast<std::uint64_t>(static_cast<long double>(total) * before(rank) /
                                      before(runtime.ranks()));
  };
  return {cut(runtime.rank()), cut(runtime.rank() + 1)};
}

}  // namespace spillway
