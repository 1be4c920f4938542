#include "exec/drive.hpp"

#include "base/backoff.hpp"
#include "base/patience.hpp"
#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

bool drive(Polled& work, Communicator& comm, double timeout,
           const std::function<std::string()>& place, const std::function<void()>& stepped) {
  Patience patience;
  for (Backoff backoff(comm.spins && !work.needs_all_cores()); !work.finished();) {
    if (comm.alarm_raised()) return false;
    if (work.advance()) {
      if (stepped) stepped();
      backoff.reset();
      patience.renew();
    } else if (work.awaits_others()) {
      patience.renew();
      backoff.pause();
    } else if (patience.runs_out(timeout)) {
      comm.abort(std::make_exception_ptr(DeviceError(
          fmt::format("its device or its disk has not answered for {:g} s in {}, so the job is "
                      "ended. If it was only busy, raise --timeout.",
                      timeout, place()))));
    } else {
      backoff.pause();
    }
  }
  return true;
}

}  // namespace spillway::detail
