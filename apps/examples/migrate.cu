// Reverse-time migration of one shot: migrate TRUE.npy SMOOTH.npy STEPS
// Both files give the speed of sound in cells a step, below 0.45, and axis 0 is the depth. The shot
// is recorded in the first model and migrated in the second. The image, with every second cell,
// goes to image.npy, and what the 2,000 receivers heard to traces.npy.

#include <numbers>
#include <spillway/spillway.hpp>

namespace sw = spillway;

namespace {

using Field = sw::Array<float, 3>;
using Series = sw::Array<float, 2>;
constexpr int layer = 12;
constexpr int steps_between_snapshots = 4;

/// One wave in a model, which has an absorbing layer around it.
class Wave {
 public:
  explicit Wave(const Field& padded)
      : speed_(&padded), old_(padded, padded.shape()), now_(padded, padded.shape()) {}

  /// `left` has what one step leaves of a wave, along each axis.
  void advance(const std::array<sw::Array<float, 1>, 3>& left) {
    sw::for_each(
        "wave", sw::update(old_), sw::read(now_, sw::star<4>, sw::constant(0.0F)),
        sw::read(*speed_), sw::read(left[0], sw::along<0>), sw::read(left[1], sw::along<1>),
        sw::read(left[2], sw::along<2>),
        SPILLWAY_KERNEL((float& old, auto p, float c, float a0, float a1, float a2) {
          const auto around = [&](int d) {
            return p(d, 0, 0) + p(-d, 0, 0) + p(0, d, 0) + p(0, -d, 0) + p(0, 0, d) + p(0, 0, -d);
          };
          const float laplace = -205.0F / 24 * p(0, 0, 0) + 1.6F * around(1) - 0.2F * around(2) +
                                8.0F / 315 * around(3) - 1.0F / 560 * around(4);
          const float a = a0 * a1 * a2;
          old = a * (2 * p(0, 0, 0) - a * old + c * c * laplace);
        }));
    std::swap(old_, now_);
  }

  Field& pressure() { return now_; }

 private:
  const Field* speed_;
  Field old_;
  Field now_;
};

Field pad(const Field& model) {
  const sw::Shape<3> n = model.shape();
  return sw::map("pad", sw::Shape<3>{n[0] + 2 * layer, n[1] + 2 * layer, n[2] + 2 * layer},
                 sw::read(model, sw::at(-layer, -layer, -layer), sw::star<0>, sw::clamp),
                 SPILLWAY_KERNEL((auto c) { return c(0, 0, 0); }));
}

sw::Array<float, 1> absorption(sw::Runtime& runtime, std::int64_t inner) {
  return sw::generate(
      "absorption", runtime, sw::Shape<1>{inner + 2 * layer}, SPILLWAY_KERNEL((sw::Index<1> i) {
        const auto depth =
            static_cast<float>(std::max({std::int64_t{0}, layer - i[0], i[0] + 1 - layer - inner}));
        return 1 - 0.001F * depth * depth;
      }));
}

/// A Ricker wavelet with a period of 24 steps.
Series wavelet(sw::Runtime& runtime, int steps) {
  return sw::generate(
      "wavelet", runtime, sw::Shape<2>{steps, 1}, SPILLWAY_KERNEL((sw::Index<2> i) {
        const double phase = std::numbers::pi * static_cast<double>(i[0] - 30) / 24;
        return static_cast<float>((1 - 2 * phase * phase) * std::exp(-phase * phase));
      }));
}

void migrate(sw::Runtime& runtime, const Field& truth, const Field& smooth, int steps) {
  const sw::Shape<3> n = smooth.shape();
  const sw::Shape<3> half{n[0] / 2, n[1] / 2, n[2] / 2};
  const std::array left{absorption(runtime, n[0]), absorption(runtime, n[1]),
                        absorption(runtime, n[2])};
  std::vector<sw::Index<3>> surface;
  surface.reserve(2000);
  for (int k = 0; k < 2000; ++k) {
    surface.emplace_back(layer, layer + k / 50 * n[1] / 40, layer + k % 50 * n[2] / 50);
  }
  const sw::Points<3> receivers(runtime, surface);
  const sw::Points<3> source(runtime, {{layer, layer + n[1] / 2, layer + n[2] / 2}});
  const Series kicks = wavelet(runtime, steps);
  const auto thinned = sw::every<2>.at(layer, layer, layer);

  const auto shoot = [&](const Field& speed, const std::function<void(const Field&)>& keep) {
    Wave wave(speed);
    Series traces(runtime, {steps, receivers.size()});
    for (int step = 0; step < steps; ++step) {
      wave.advance(left);
      sw::scatter(wave.pressure(), source, kicks, step);
      sw::sample(wave.pressure(), receivers, traces, step);
      if (step % steps_between_snapshots == 0) keep(wave.pressure());
    }
    return traces;
  };
  Series heard = shoot(pad(truth), [](const Field&) {});
  sw::save_async(heard, "traces.npy");

  const Field speed = pad(smooth);
  std::vector<Field> snapshots;
  const Series direct = shoot(speed, [&](const Field& p) {
    snapshots.push_back(sw::map("snapshot", half, sw::read(p, thinned),
                                SPILLWAY_KERNEL((float value) { return value; })));
  });
  sw::for_each("echoes", sw::update(heard), sw::read(direct),
               SPILLWAY_KERNEL((float& echo, float first) { echo -= first; }));

  Wave back(speed);
  Field image(runtime, half);
  for (int step = steps - 1; step >= 0; --step) {
    back.advance(left);
    sw::scatter(back.pressure(), receivers, heard, step);
    if (step % steps_between_snapshots != 0) continue;
    sw::for_each("image", sw::update(image), sw::read(snapshots.back()),
                 sw::read(back.pressure(), thinned),
                 SPILLWAY_KERNEL((float& sum, float down, float up) { sum += down * up; }));
    snapshots.pop_back();
  }
  sw::save(std::move(image), "image.npy");
}

}  // namespace

int main(int argc, char** argv) {
  return sw::run(argc, argv, [&](sw::Runtime& runtime) {
    if (argc != 4) throw sw::UsageError("usage: migrate TRUE.npy SMOOTH.npy STEPS");
    const auto truth = sw::load<float, 3>(runtime, argv[1]);
    const auto smooth = sw::load<float, 3>(runtime, argv[2]);
    if (truth.shape() != smooth.shape()) throw sw::UsageError("the models differ in shape");
    migrate(runtime, truth, smooth, std::stoi(argv[3]));
  });
}
