#include "comm/pulse.hpp"

#include "base/backoff.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"

namespace spillway::detail {

Pulse::Pulse(MPI_Comm ranks, int tag, double timeout_seconds)
    : ranks_(ranks), tag_(tag), timeout_(timeout_seconds) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(ranks, &rank);
  MPI_Comm_size(ranks, &size);
  before_ = (rank + size - 1) % size;
  after_ = (rank + 1) % size;
  host_name().copy(host_after_.data(), host_after_.size() - 1);
  MPI_Sendrecv_replace(host_after_.data(), static_cast<int>(host_after_.size()), MPI_CHAR, before_,
                       tag, after_, tag, ranks, MPI_STATUS_IGNORE);
}

void Pulse::send(bool last) const {
  static constexpr char farewell = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&farewell, last ? 1 : 0, MPI_CHAR, before_, tag_, ranks_, &request);
  MPI_Request_free(&request);
}

int Pulse::take() const {
  for (int beats = 0;; ++beats) {
    int waiting = 0;
    MPI_Iprobe(after_, tag_, ranks_, &waiting, MPI_STATUS_IGNORE);
    if (waiting == 0) return beats;
    char last = 0;
    MPI_Recv(&last, 1, MPI_CHAR, after_, tag_, ranks_, MPI_STATUS_IGNORE);
    if (last != 0) return -1;
  }
}

bool Pulse::beat() {
  const double period = timeout_ / 16;
  const double passed = std::chrono::duration<double>(Clock::now() - last_beat_).count();
  if (passed < period) return true;
  last_beat_ = Clock::now();
  send(false);
  const int beats = take();
  ended_ = ended_ || beats < 0;
  if (beats > 0 || ended_) patience_.renew();
  return !patience_.runs_out(timeout_);
}

std::string Pulse::complaint() const {
  return fmt::format(
      "rank {} on {} has not answered for {:g} s, so the job is ended. If it was only busy, raise "
      "--timeout.",
      after_, host_after_.data(), timeout_);
}

void Pulse::stop() const {
  send(true);
  Patience patience;
  for (const Backoff backoff; !ended_ && take() >= 0 && !patience.runs_out(5);) backoff.pause();
}

}  // namespace spillway::detail
