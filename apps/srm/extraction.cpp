// A batch is a part of an image and some of one model's scans: with the usual budgets, all of them
// for up to 4 megapixels.

#include "srm/extraction.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "spillway/error.hpp"

namespace spillway::srm {
namespace {

/// The parts of one image for one model, each of which fits a buffer.
class Cutter {
 public:
  Cutter(const Model& model, const Shape<2>& shape, std::size_t bytes)
      : cuts_(model.cuts()), shape_(shape) {
    const int rim = cuts_.before + cuts_.after;
    const auto room = static_cast<std::int64_t>((bytes - cuts_.kept_bytes) / cuts_.cell_bytes);
    size_[1] = std::min(shape_[1], room / (cuts_.side + rim) - rim);
    size_[0] = (room / (size_[1] + rim) - rim) / cuts_.side * cuts_.side;
    const std::span starts = model.scan_starts();
    for (int scan = 1; scan < std::ssize(starts); ++scan) {
      if ((starts[scan] - starts[groups_.back()]) * sizeof(std::uint32_t) > bytes)
        groups_.push_back(scan - 1);
    }
    groups_.push_back(static_cast<int>(starts.size()) - 1);
  }

  [[nodiscard]] std::int64_t parts() const { return groups() * along(0) * along(1); }

  [[nodiscard]] Part part(std::int64_t number) const {
    const std::int64_t group = number % groups();
    const Index<2> place{number / groups() / along(1), number / groups() % along(1)};
    Part part{shape_, {}, {}, groups_[group], groups_[group + 1] - groups_[group]};
    for (int axis = 0; axis < 2; ++axis) {
      part.starts.lo[axis] = place[axis] * size_[axis];
      part.starts.hi[axis] = std::min(part.starts.lo[axis] + size_[axis], shape_[axis]);
      part.cells.lo[axis] = std::max<std::int64_t>(part.starts.lo[axis] - cuts_.before, 0);
      part.cells.hi[axis] = std::min(part.starts.hi[axis] + cuts_.after, shape_[axis]);
    }
    return part;
  }

 private:
  [[nodiscard]] std::int64_t groups() const { return std::ssize(groups_) - 1; }
  [[nodiscard]] std::int64_t along(int axis) const { return (shape_[axis] - 1) / size_[axis] + 1; }

  Model::Cuts cuts_;
  Shape<2> shape_;
  Shape<2> size_;
  std::vector<int> groups_{0};  ///< The first scan of each, and the end.
};

/// An image on its way through its batches.
struct Tally {
  struct OfModel {
    const Model* model;
    Cutter cutter;
    std::int64_t made = 0;
    std::int64_t drained = 0;
    std::vector<std::uint64_t> sums{};
    std::vector<float> features{};
  };

  Tally(const Models& all, const std::string& file, std::size_t place, std::size_t bytes)
      : input{file}, number(place) {
    for (const auto& model : all) {
      models.push_back({model.get(), Cutter(*model, model->open(input), bytes)});
      batches += models.back().cutter.parts();
    }
  }

  Input input;
  std::size_t number;
  std::vector<OfModel> models;
  std::mutex mutex;
  std::int64_t batches = 0;
  std::int64_t drained = 0;
  std::string failure;
};

class Piece final : public Batch {
 public:
  Piece(const Outcomes& outcomes, std::shared_ptr<Tally> tally, Tally::OfModel& own)
      : outcomes_(&outcomes),
        tally_(std::move(tally)),
        own_(&own),
        part_(own.cutter.part(own.made++)),
        first_(own.model->scan_starts()[part_.first_scan]),
        counts_(own.model->scan_starts()[part_.first_scan + part_.scans] - first_) {}

  Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
    try {
      return {own_->model->fill(tally_->input, part_, host.data()),
              counts_ * sizeof(std::uint32_t)};
    } catch (const FileError& error) {
      const std::scoped_lock lock(tally_->mutex);
      tally_->failure = error.what();
      return {};
    }
  }

  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override {
    auto* const counts = reinterpret_cast<std::uint32_t*>(out.data());
    clear(worker, counts, counts_);
    own_->model->count(worker, tally_->input, part_, in.data(), counts);
  }

  void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
    Tally& tally = *tally_;
    const std::scoped_lock lock(tally.mutex);
    if (tally.failure.empty()) add(reinterpret_cast<const std::uint32_t*>(host.data()));
    outcomes_->advanced(1 / static_cast<double>(tally.batches));
    if (++tally.drained < tally.batches) return;
    if (!tally.failure.empty()) return outcomes_->failed(tally.number, tally.failure);
    std::vector<float>& row = tally.models[0].features;
    for (const Tally::OfModel& each : tally.models) {
      if (&each.features != &row) row.insert(row.end(), each.features.begin(), each.features.end());
      const std::string remark = each.model->remark(tally.input);
      if (!remark.empty()) outcomes_->remarked(tally.number, remark);
    }
    outcomes_->done(tally.number, row);
  }

 private:
  void add(const std::uint32_t* counts) {
    Tally::OfModel& own = *own_;
    const bool single = own.cutter.parts() == 1;
    if (!single) {
      own.sums.resize(own.model->counts());
      std::uint64_t* sums = &own.sums[first_];
      std::transform(counts, counts + counts_, sums, sums, std::plus());
    }
    if (++own.drained < own.cutter.parts()) return;
    own.features.reserve(own.model->length());
    own.model->finish(tally_->input, {counts, single ? nullptr : own.sums.data()}, own.features);
  }

  const Outcomes* outcomes_;
  std::shared_ptr<Tally> tally_;
  Tally::OfModel* own_;
  Part part_;
  int first_;
  int counts_;
};

}  // namespace

void extract(Runtime& runtime, const Models& models, std::span<const std::string> files,
             const Outcomes& outcomes) {
  const Share share = share_of(runtime, files.size());
  std::size_t file = share.first;
  std::shared_ptr<Tally> tally;
  const auto next = [&](std::size_t bytes) -> std::unique_ptr<Batch> {
    for (;; ++file) {
      for (Tally::OfModel& each : tally ? tally->models : std::span<Tally::OfModel>()) {
        if (each.made < each.cutter.parts()) return std::make_unique<Piece>(outcomes, tally, each);
      }
      if (file == share.end) return nullptr;
      try {
        tally = std::make_shared<Tally>(models, files[file], file, bytes);
      } catch (const FileError& error) {
        outcomes.advanced(1);
        outcomes.failed(file, error.what());
      }
    }
  };
  std::size_t least_bytes = 0;
  for (const auto& model : models) least_bytes = std::max(least_bytes, model->cuts().least_bytes);
  run_batches(runtime, "srm", next, {.least_bytes = least_bytes});
}

}  // namespace spillway::srm
