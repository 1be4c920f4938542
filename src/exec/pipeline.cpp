#include "exec/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "plan/interior.hpp"

namespace spillway::detail {
namespace {

/// How far files are read ahead of the window, if there are staging pages for it.
constexpr int most_tiles_ahead = 64;

/// The orders between the queues let no more tiles than this wait on the compute queue.
constexpr int most_tiles_enqueued = 4;

}  // namespace

Pipeline::Pipeline(const Job& job, const plan::Tiles& tiles, Exchange& exchange,
                   TileTransfers& transfers, Launcher& launcher, Lane& up, Lane& down, bool watched)
    : job_(&job),
      tiles_(&tiles),
      exchange_(&exchange),
      transfers_(&transfers),
      launcher_(&launcher),
      up_(&up),
      down_(&down),
      device_(&up.tiers().device),
      watched_(watched),
      computed_(job.pass.size()) {}

void Pipeline::start_interior() {
  launcher_->upload_small_data(*up_);
  transfers_->add_own(*up_, 0);
  up_->finish();
  waves_.emplace(job_->pass, job_->territory, up_->tiers().host.page_bytes());
  continue_interior();
}

/// While ghosts are late, unpacks those that have come, and keeps the device busy on the planes
/// that are whole. It starts a launch only when the device is idle, since one in parts is a little
/// slower.
bool Pipeline::continue_interior() {
  const int arrived = exchange_->arrived();
  if (!waves_ || uploads_described_ > 0) return false;
  const std::int64_t until = waves_->whole_until(arrived);
  if (has_ghosts_for(0)) return false;
  if (arrived > waves_up_) {
    transfers_->add_ghosts(*up_, 0, std::exchange(waves_up_, arrived), arrived);
    up_->end_batch();
    last_wave_ = up_->issue().value();  // NOLINT(bugprone-unchecked-optional-access): not staged.
  }
  if (!device_->done(last_interior_)) return false;
  if (interiors_begun_ == interiors_.size()) {
    if (std::exchange(whole_until_, until) == until) return false;
    interiors_ = plan::interiors(job_->pass, job_->territory, until);
    interiors_begun_ = 0;
    device_->wait(Queue::compute, last_wave_);
  }
  const std::size_t j = interiors_begun_++;
  set_busy(true);
  launch_rest(static_cast<int>(j), interiors_[j]);
  set_busy(false);
  last_interior_ = device_->ticket(Queue::compute);
  return true;
}

void Pipeline::launch_rest(int j, const Box3& part) {
  if (!waves_) return launcher_->launch(j, part);
  for (const Box3& rest : subtract(part, computed_[j])) launcher_->launch(j, rest);
  computed_[j] = part;
}

/// `t` is the next tile to describe.
bool Pipeline::has_ghosts_for(std::int64_t t) {
  if (!next_tiles_wave_) next_tiles_wave_ = transfers_->last_wave(t);
  return *next_tiles_wave_ < exchange_->arrived();
}

bool Pipeline::needs_all_cores() const {
  return !job_->pass.partition().is_cut() &&
         (std::ranges::any_of(job_->versions,
                              [](auto& version) { return version->home.in_file(); }) ||
          std::ranges::any_of(job_->pass.versions, &plan::PassVersion::saved));
}

void Pipeline::set_busy(bool busy) {
  if (job_->timed) device_->set_busy(busy);
}

bool Pipeline::advance() {
  const std::array moved{
      exchange_->advance(), continue_interior(), up_->poll(),     upload(), compute(), retire(),
      download(),           down_->poll(),       pass_milestone()};
  return std::ranges::count(moved, true) > 0;
}

bool Pipeline::finished() {
  return exchange_->finished() && downloads_.count() == tiles_->count() && up_->idle() &&
         down_->idle() && device_->done(downloads_[tiles_->count() - 1]);
}

double Pipeline::progress() {
  std::int64_t tiles = launches_.count();
  while (tiles > std::max<std::int64_t>(launches_.count() - most_tiles_enqueued, 0) &&
         !device_->done(launches_[tiles - 1])) {
    --tiles;
  }
  return static_cast<double>(tiles) /
         static_cast<double>(std::max<std::int64_t>(tiles_->count(), 1));
}

bool Pipeline::upload() {
  const std::int64_t t = uploads_.count();
  // Describing tiles early lets their files be read before the window has room for them.
  while (uploads_described_ < tiles_->count() &&
         (uploads_described_ <= t + 1 ||
          (up_->hungry() && uploads_described_ < t + most_tiles_ahead)) &&
         has_ghosts_for(uploads_described_)) {
    if (!waves_) {
      if (uploads_described_ == 0) launcher_->upload_small_data(*up_);
      transfers_->add_own(*up_, uploads_described_);
    }
    transfers_->add_ghosts(*up_, uploads_described_++, waves_up_, Delivery::all_waves);
    next_tiles_wave_.reset();
    up_->end_batch();
    up_->poll();
  }
  if (t == uploads_described_ || launches_.count() <= t - plan::upload_after_compute ||
      downloads_.count() <= t - plan::upload_after_download) {
    return false;
  }
  if (uploads_opened_ == t) {
    device_->wait(Queue::up, launches_[t - plan::upload_after_compute]);
    device_->wait(Queue::up, downloads_[t - plan::upload_after_download]);
    ++uploads_opened_;
  }
  const std::optional<Ticket> ticket = up_->issue();
  if (ticket) uploads_.push(*ticket);
  return ticket.has_value();
}

bool Pipeline::compute() {
  const std::int64_t t = launches_.count();
  if (t == uploads_.count() || downloads_.count() <= t - plan::compute_after_download) return false;
  device_->wait(Queue::compute, uploads_[t]);
  device_->wait(Queue::compute, downloads_[t - plan::compute_after_download]);
  const plan::Pass& pass = job_->pass;
  set_busy(true);
  constexpr std::int64_t cells_between_milestones = std::int64_t{1} << 24U;
  constexpr int launches_between_milestones = 32;  // A kernel can be slow on few cells.
  std::int64_t cells = 0;
  for (int j = 0; j < pass.size(); ++j) {
    const Box3 part = tiles_->part(pass.region(j, job_->territory), t, pass.launches[j].lag);
    launch_rest(j, part);
    cells += part.volume();
    const bool due =
        cells >= cells_between_milestones || (j + 1) % launches_between_milestones == 0;
    if (due && watched_) {
      milestones_.push_back(device_->ticket(Queue::compute));
      cells = 0;
    }
  }
  set_busy(false);
  launches_.push(device_->ticket(Queue::compute));
  return true;
}

bool Pipeline::pass_milestone() {
  if (milestones_.empty() || !device_->done(milestones_.front())) return false;
  milestones_.pop_front();
  return true;
}

bool Pipeline::retire() {
  if (uploads_retired_ == uploads_.count() || !device_->done(uploads_[uploads_retired_])) {
    return false;
  }
  transfers_->retire_upload(uploads_retired_++);
  return true;
}

/// A tile's download waits for its upload to retire. It then gets the pages that the upload freed,
/// and the host never runs more than a few tiles ahead of the device.
bool Pipeline::download() {
  const std::int64_t t = downloads_.count();
  if (t == launches_.count() || t == uploads_retired_) return false;
  if (downloads_opened_ == t) {
    device_->wait(Queue::down, launches_[t]);
    transfers_->add_download(*down_, t);
    if (t + 1 == tiles_->count()) launcher_->download_words(*down_);
    down_->end_batch();
    ++downloads_opened_;
  }
  const std::optional<Ticket> ticket = down_->issue();
  if (ticket) downloads_.push(*ticket);
  return ticket.has_value();
}

}  // namespace spillway::detail
