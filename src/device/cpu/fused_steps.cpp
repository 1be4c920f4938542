#include "device/cpu/fused_steps.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "base/box.hpp"

namespace spillway::detail::cpu {
namespace {

/// The planes of all the steps take about this much of a core's cache.
constexpr std::int64_t cached_bytes = 1024 * 1024;
constexpr std::int64_t longest_row_bytes = 8 * 1024;
constexpr std::int64_t line_bytes = 64;

/// Takes the steps on one part of a piece. Level `s` is the output of step `s`, level -1 the first
/// step's state, and level -2 what it updates. Positions may lie beyond a periodic face.
class StepsOnPart {
 public:
  StepsOnPart(std::span<const Call* const> steps, const Piece& whole, const Box3& part,
              const Index3& radius)
      : steps_(steps),
        form_(&steps[0]->fusion->form),
        whole_(&whole),
        state_(&whole.arrays[form_->state]),
        part_(part),
        radius_(radius),
        marches_(form_->axes > 1),
        piece_(whole) {
    for (int axis = 0; axis < 3; ++axis) {
      rules_[axis] = state_->rules[axis];
      if (rules_[axis].low != Rule::periodic) continue;
      // Within a plane, an axis that the part spans wraps onto itself.
      if (axis > 0 && part.extent(axis) == state_->extent[axis]) {
        radius_[axis] = 0;
      } else {
        rules_[axis] = {Rule::open, Rule::open};
      }
    }
    kept_ = region(0);
    Index3 cells = extents(kept_);
    cells[form_->axes - 1] =
        round_up(cells[form_->axes - 1], line_bytes) + line_bytes / form_->cell_bytes;
    if (marches_) cells[0] = 2 * radius_[0] + 1;
    ring_ = {{cells[1] * cells[2], cells[2], 1}, 0, cells[0] * cells[1] * cells[2]};
    thread_local std::vector<Line> memory;
    memory.resize(std::max<std::size_t>(
        memory.size(), divide_up(last() * ring_.cells * form_->cell_bytes, line_bytes)));
    rings_ = memory.data()->bytes;
  }

  void run() {
    std::vector<std::vector<Image>> across;
    for (int level = 0; level <= last(); ++level) {
      across.push_back(
          images(marches_ ? with_plane(region(level), 0) : region(level), state_->extent));
    }
    const std::int64_t turns = marches_ ? part_.extent(0) + 2 * last() * radius_[0] : 1;
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      for (int level = 0; level <= last(); ++level) {
        const std::int64_t plane = part_.lo[0] + turn - (last() + level) * radius_[0];
        const Box3 wanted = region(level);
        if (marches_ && (plane < wanted.lo[0] || plane >= wanted.hi[0])) continue;
        for (Image image : across[level]) {
          if (marches_) {
            image.shift[0] = floor_divide(plane, state_->extent[0]) * state_->extent[0];
            image.box = with_plane(image.box, plane - image.shift[0]);
          }
          take_step(level, image);
        }
      }
    }
  }

 private:
  struct alignas(line_bytes) Line {
    std::byte bytes[line_bytes];
  };

  [[nodiscard]] int last() const { return static_cast<int>(steps_.size()) - 1; }

  static Box3 with_plane(Box3 box, std::int64_t plane) {
    box.lo[0] = plane;
    box.hi[0] = plane + 1;
    return box;
  }

  /// The positions of a level that the part's results depend on.
  [[nodiscard]] Box3 region(int level) const {
    Box3 box = part_;
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] -= (last() - level) * radius_[axis];
      box.hi[axis] += (last() - level) * radius_[axis];
      if (rules_[axis].low == Rule::open) continue;
      box.lo[axis] = std::max<std::int64_t>(box.lo[axis], 0);
      box.hi[axis] = std::min(box.hi[axis], state_->extent[axis]);
    }
    return box;
  }

  /// One of the piece's arrays, from the first cell of `image`.
  [[nodiscard]] Located in_array(std::size_t k, const Image& image) const {
    Index3 position = image.box.lo;
    for (int axis = 0; axis < 3; ++axis) {
      if (state_->rules[axis].low == Rule::open) position[axis] += image.shift[axis];
    }
    Located array = whole_->arrays[k];
    array.data += whole_->geometry.offset(position) * static_cast<std::int64_t>(array.cell_bytes);
    return array;
  }

  [[nodiscard]] Located in_level(int level, const Image& image) const {
    if (level == -2) return in_array(whole_->arrays.size() - 2, image);
    if (level == -1) return in_array(form_->state, image);
    if (level == last()) return in_array(form_->output, image);
    Interim ring = ring_;
    Index3 position = shift(image.box, image.shift).lo;
    if (marches_) {
      ring.before = (position[0] - kept_.lo[0]) * ring.stride[0] % ring.cells;
      position[0] = kept_.lo[0];
    }
    const std::int64_t cell =
        level * ring.cells + ring.before + Geometry{kept_, ring.stride}.offset(position);
    return {rings_ + cell * form_->cell_bytes, state_->extent, rules_, state_->cell_bytes, ring};
  }

  /// Of a box that is one plane, or has one axis.
  void copy(const Located& to, const Located& from, const Box3& box) const {
    const auto pitch = [&](const Located& array) {
      return (array.interim ? array.interim->stride : whole_->geometry.stride)[1] *
             form_->cell_bytes;
    };
    for (std::int64_t row = 0; row < (form_->axes == 3 ? box.extent(1) : 1); ++row) {
      std::memcpy(to.data + row * pitch(to), from.data + row * pitch(from),
                  box.extent(form_->axes - 1) * form_->cell_bytes);
    }
  }

  void take_step(int level, const Image& image) {
    piece_.geometry.box = image.box;
    for (int k = 0; k < std::ssize(piece_.arrays); ++k) {
      if (k != form_->state && k != form_->output) piece_.arrays[k] = in_array(k, image);
    }
    piece_.arrays[form_->state] = in_level(level - 1, image);
    const Located& output = piece_.arrays[form_->output] = in_level(level, image);
    if (form_->two_levels) copy(output, in_level(level - 2, image), image.box);
    if (form_->two_levels && level == last()) {
      copy(piece_.arrays.back(), piece_.arrays[form_->state], image.box);
    }
    steps_[level]->fusion->run_on_this_thread(*steps_[level], piece_);
  }

  std::span<const Call* const> steps_;
  const StepForm* form_;
  const Piece* whole_;
  const Located* state_;
  Box3 part_;
  Index3 radius_;  ///< By which each level is wider than the next.
  bool marches_;
  Piece piece_;                     ///< Of the step under way.
  std::array<AxisRules, 3> rules_;  ///< By which a level is read.
  Box3 kept_;
  Interim ring_;
  std::byte* rings_ = nullptr;  ///< One for each level but the last. They belong to the thread.
};

/// The shape of the parts that `box` is cut into.
Index3 part_shape(const Box3& box, const StepForm& form, int steps, int threads) {
  Index3 shape = extents(box);
  const auto at_most = [&](int axis, std::int64_t cells) {
    shape[axis] = divide_up(shape[axis], divide_up(shape[axis], std::max<std::int64_t>(cells, 1)));
  };
  const std::int64_t plane_bytes = cached_bytes / (std::int64_t{steps} * (2 * form.radius[0] + 1));
  at_most(form.axes - 1, (form.axes == 3 ? longest_row_bytes : plane_bytes) / form.cell_bytes);
  if (form.axes == 1) return shape;
  // A part is several times wider than its overlap, even if that takes more cache or idles threads.
  constexpr std::int64_t overlaps = 6;
  constexpr std::int64_t parts_per_thread = 4;
  if (form.axes == 3) {
    at_most(
        1, std::max(plane_bytes / (shape[2] * form.cell_bytes), overlaps * steps * form.radius[1]));
  }
  const std::int64_t across =
      divide_up(box.extent(1), shape[1]) * divide_up(box.extent(2), shape[2]);
  const std::int64_t runs = threads > 1 ? divide_up(parts_per_thread * threads, across) : 1;
  at_most(0, std::max(divide_up(shape[0], runs), overlaps * steps * form.radius[0]));
  return shape;
}

}  // namespace

void run_steps(std::span<const Call* const> steps, const Piece& piece, ThreadPool& threads) {
  const StepForm& form = steps[0]->fusion->form;
  const Box3& box = piece.geometry.box;
  const std::vector<Box3> parts =
      split({{}, extents(box)},
            part_shape(box, form, static_cast<int>(steps.size()), thread_count(threads)));
  parallel_for(threads, std::ssize(parts), [&](std::int64_t part) {
    StepsOnPart(steps, piece, shift(parts[part], box.lo), form.radii()).run();
  });
}

}  // namespace spillway::detail::cpu
