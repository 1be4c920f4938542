// A batch is a part of an image and some of its scans: with the usual budgets, all of them for up
// to 8 megapixels.

#include "srm/extraction.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "images/image.hpp"
#include "spillway/error.hpp"
#include "srm/counting.hpp"

namespace spillway::srm {
namespace {

/// An image on its way through its batches.
struct Tally {
  Tally(const std::string& file, std::size_t place) : image(file), number(place) {
    const std::string name = '"' + file + '"';
    if (image.bits() != 8)
      throw FileError(name + " is a 16-bit image, and SRM is defined on 8 bits");
    if (std::min(image.shape()[0], image.shape()[1]) < 8) {
      throw FileError(name + " is too small: SRM needs 8 x 8 pixels");
    }
  }

  images::Image image;
  std::size_t number;
  std::mutex mutex;
  std::size_t batches = 0;  ///< That are not drained yet.
  std::vector<std::uint64_t> counts;
  std::string failure;
};

class Piece final : public Batch {
 public:
  Piece(const Model& model, const Outcomes& outcomes, std::shared_ptr<Tally> tally,
        const Part& part, std::span<const Scan> scans)
      : model_(&model),
        outcomes_(&outcomes),
        tally_(std::move(tally)),
        part_(part),
        scans_(scans) {}

  Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
    try {
      tally_->image.read(part_.pixels(), host.data());
    } catch (const FileError& error) {
      const std::scoped_lock lock(tally_->mutex);
      tally_->failure = error.what();
      return {};
    }
    return {static_cast<std::size_t>(part_.pixels().volume()),
            counts_of(scans_) * sizeof(std::uint32_t)};
  }

  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override {
    count_runs(worker, part_, scans_, reinterpret_cast<const std::uint8_t*>(in.data()),
               reinterpret_cast<std::uint32_t*>(out.data()));
  }

  void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
    const auto* counts = reinterpret_cast<const std::uint32_t*>(host.data());
    Tally& tally = *tally_;
    const std::scoped_lock lock(tally.mutex);
    const bool last = --tally.batches == 0;
    if (!tally.failure.empty()) {
      if (last) outcomes_->failed(tally.number, tally.failure);
    } else if (last && tally.counts.empty()) {
      outcomes_->done(tally.number, model_->features(part_.image, counts));
    } else {
      tally.counts.resize(counts_of(model_->scans()));
      std::uint64_t* totals = &tally.counts[scans_[0].first_count];
      std::transform(counts, counts + counts_of(scans_), totals, totals, std::plus());
      if (last) outcomes_->done(tally.number, model_->features(part_.image, tally.counts.data()));
    }
  }

 private:
  const Model* model_;
  const Outcomes* outcomes_;
  std::shared_ptr<Tally> tally_;
  Part part_;
  std::span<const Scan> scans_;
};

/// The pieces of one image, each of which fits a buffer.
class Cutter {
 public:
  Cutter(const Model& model, std::shared_ptr<Tally> tally, std::size_t bytes)
      : tally_(std::move(tally)), shape_(tally_->image.shape()) {
    constexpr int rim = reach_before + reach_after;
    const auto room = static_cast<std::int64_t>(bytes);
    size_[1] = std::min(shape_[1], room / (128 + rim) - rim);
    size_[0] = (room / (size_[1] + rim) - rim) / 128 * 128;
    for (std::span<const Scan> rest = model.scans(); !rest.empty();) {
      std::size_t count = rest.size();
      while (counts_of(rest.first(count)) * sizeof(std::uint32_t) > bytes) --count;
      groups_.push_back(rest.first(count));
      rest = rest.subspan(count);
    }
    tally_->batches = total_ = groups_.size() * parts_along(0) * parts_along(1);
  }

  /// Null after the last.
  std::unique_ptr<Batch> next(const Model& model, const Outcomes& outcomes) {
    if (made_ == total_) return nullptr;
    const auto number = static_cast<std::int64_t>(made_ / groups_.size());
    const Index<2> lo{number / parts_along(1) * size_[0], number % parts_along(1) * size_[1]};
    const Index<2> hi{std::min(lo[0] + size_[0], shape_[0]), std::min(lo[1] + size_[1], shape_[1])};
    return std::make_unique<Piece>(model, outcomes, tally_, Part{shape_, {lo, hi}},
                                   groups_[made_++ % groups_.size()]);
  }

 private:
  [[nodiscard]] std::int64_t parts_along(int axis) const {
    return (shape_[axis] - 1) / size_[axis] + 1;
  }

  std::shared_ptr<Tally> tally_;
  Shape<2> shape_;
  Shape<2> size_;
  std::vector<std::span<const Scan>> groups_;
  std::size_t total_ = 0;
  std::size_t made_ = 0;
};

}  // namespace

void extract(Runtime& runtime, const Model& model, std::span<const std::string> files,
             const Outcomes& outcomes, const std::function<void(double)>& progress) {
  const Share share = share_of(runtime, files.size());
  std::size_t file = share.first;
  std::optional<Cutter> cutter;
  const auto next = [&](std::size_t bytes) -> std::unique_ptr<Batch> {
    for (;; ++file) {
      if (auto piece = cutter ? cutter->next(model, outcomes) : nullptr) return piece;
      if (file == share.end) return nullptr;
      progress(static_cast<double>(file - share.first) /
               static_cast<double>(share.end - share.first));
      try {
        cutter.emplace(model, std::make_shared<Tally>(files[file], file), bytes);
      } catch (const FileError& error) {
        outcomes.failed(file, error.what());
      }
    }
  };
  run_batches(runtime, "srm", next, {.least_bytes = 64 * KiB});
  progress(1);
}

}  // namespace spillway::srm
