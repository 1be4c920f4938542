// PARSEC's files of particles, and the run from one to another.

#include <algorithm>
#include <bit>
#include <cmath>
#include <iostream>
#include <sstream>

#include "parsec/commands.hpp"
#include "parsec/particles.hpp"
#include "spillway/error.hpp"
#include "spillway/files.hpp"

namespace spillway::parsec {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Header {
  float per_metre = 0;
  std::int32_t count = 0;

  [[nodiscard]] std::uint64_t file_bytes() const {
    return sizeof(Header) + sizeof(Particle) * count;
  }
};

Header read_header(const InputFile& file, const std::string& name) {
  const std::uint64_t bytes = file.stamp().bytes;
  std::ostringstream fault;
  fault << '"' << name << "\" ";
  Header header;
  if (bytes >= sizeof(header)) file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (bytes < sizeof(header)) {
    fault << (bytes == 0 ? "is empty" : "is truncated");
  } else if (header.count < 1 || header.file_bytes() != bytes) {
    fault << "is no .fluid file, or not a whole one: it claims " << header.count
          << " particles, of 36 bytes each after the first 8, and has " << bytes << " bytes";
  } else if (header.count > most_particles) {
    fault << "has " << header.count << " particles, past the limit of 2^27";
  } else if (header.per_metre >= least_per_metre && header.per_metre <= most_per_metre) {
    return header;
  } else {
    fault << "has " << header.per_metre << " particles per metre, and the limits are "
          << least_per_metre << " and " << most_per_metre;
  }
  throw FileError(fault.str());
}

Particles load_particles(Runtime& runtime, const InputFile& file, const std::string& name,
                         const Header& header) {
  const auto reader = [file, name](const Box<2>& box, Particle* to) {
    file.read(sizeof(Header) + box.lo[1] * sizeof(Particle),
              std::as_writable_bytes(std::span(to, box.volume())));
    for (std::int64_t i = 0; i < box.volume(); ++i) {
      if (!std::ranges::all_of(std::bit_cast<std::array<float, 9>>(to[i]),
                               [](float value) { return std::abs(value) <= largest_value; })) {
        throw FileError('"' + name + "\", particle " + std::to_string(box.lo[1] + i) +
                        ": a value is not a number, or is past the limit of 1e6");
      }
    }
  };
  return load_with<Particle>(runtime, Shape<2>{1, header.count}, reader, one_rank);
}

void save_particles(Runtime& runtime, const std::string& name, const Header& header,
                    const Particles& particles) {
  OutputFile file(runtime, name, header.file_bytes());
  file.write(0, std::as_bytes(std::span(&header, 1)));
  file.write(sizeof(header), particles);
  file.commit();
}

/// From -0.5 to 0.5. The mixing is that of SplitMix64.
float jitter(std::uint64_t number) {
  number *= 0x9E3779B97F4A7C15U;
  number = (number ^ number >> 30U) * 0xBF58476D1CE4E5B9U;
  number = (number ^ number >> 27U) * 0x94D049BB133111EBU;
  return static_cast<float>(number >> 40U) * 0x1p-24F - 0.5F;
}

}  // namespace

void fluidanimate(const apps::Program& program, Runtime& runtime, std::int64_t frames,
                  const std::string& input, const std::string& output) {
  if (frames < 1) throw UsageError("FRAMES must be 1 or more");
  std::unique_ptr<InputFile> file;
  Header header;
  runtime.agree([&] {
    file = std::make_unique<InputFile>(input);
    header = read_header(*file, input);
  });
  if (!output.empty()) check_output(runtime, output, {.format = Format::raw}, header.file_bytes());
  if (runtime.ranks() > 1) program.warn("fluidanimate runs on one rank, and the others wait.");
  const Fluid fluid(header.per_metre);
  if (runtime.any(runtime.info().device_budget < bytes_needed(fluid, header.count))) {
    throw BudgetError('"' + input + "\" needs at least " +
                      format_bytes(bytes_needed(fluid, header.count)) +
                      " of device memory, on one rank. Raise --device-memory.");
  }
  Particles particles = load_particles(runtime, *file, input, header);
  const auto show = program.meter("fluidanimate");
  for (std::int64_t done = 0; done < frames;) {
    const auto now = static_cast<int>(
        std::clamp<std::int64_t>(done, 1, std::min<std::int64_t>(frames - done, 16)));
    const Ending ending = advance(fluid, particles, now);
    done += now;
    const std::string where = '"' + input + "\", by frame " + std::to_string(done) + ": ";
    if (ending == Ending::crowded)
      throw Error(where + "a cell has more particles than the limit of " +
                  std::to_string(most_in_a_cell));
    if (ending == Ending::blown_up)
      throw Error(where + "the fluid has blown up. PARSEC's fixed time step is too long for it.");
    if (done == 1 && runtime.rank() == 0) {  // The input has turned out to be good.
      std::cout << "PARSEC Benchmark Suite\nLoading file \"" << input
                << "\"...\nNumber of cells: " << fluid.all_cells()
                << "\nNumber of particles: " << header.count << '\n'
                << std::flush;
    }
    show(static_cast<double>(done) / static_cast<double>(frames));
  }
  if (output.empty()) return;
  if (runtime.rank() == 0) std::cout << "Saving file \"" << output << "\"...\n";
  save_particles(runtime, output, header, particles);
}

void make_fluid(const apps::Program& program, Runtime& runtime, std::int64_t particles,
                const std::string& output) {
  if (particles < 1 || particles > most_particles)
    throw UsageError("PARTICLES must be between 1 and 2^27");
  // There is as much water as in PARSEC's smallest input, where 4,800 particles are 204 to the
  // metre. Once they are as fine as the time step allows, there is more water instead.
  constexpr double finest = 650;
  double per_metre =
      std::clamp(std::round(204 * std::cbrt(static_cast<double>(particles) / 4800)), 32.0, finest);
  const auto sites = [&](int axis) {
    return static_cast<std::int64_t>(per_metre * (box_high[axis] - box_low[axis]));
  };
  while (sites(0) * sites(1) * sites(2) < particles) ++per_metre;
  if (per_metre > finest) {
    program.warn(
        "So many particles must be finer than PARSEC's fixed time step allows, and will "
        "boil. Up to 825,000 stay calm.");
  }
  const Header header{static_cast<float>(per_metre), static_cast<std::int32_t>(particles)};
  const std::int64_t deep = sites(2);
  const std::int64_t wide = std::max(sites(0) / 2, (particles - 1) / (sites(1) * deep) + 1);
  const auto reader = [=](const Box<2>& box, Particle* to) {
    for (std::int64_t i = box.lo[1]; i < box.hi[1]; ++i, ++to) {
      const Index<3> site{i % wide, i / wide / deep, i / wide % deep};
      *to = {};
      for (int axis = 0; axis < 3; ++axis) {
        const float steps = static_cast<float>(site[axis]) + 0.5F + 0.1F * jitter(3 * i + axis + 1);
        to->place[axis] = box_low[axis] + steps / header.per_metre;
      }
    }
  };
  save_particles(runtime, output, header,
                 load_with<Particle>(runtime, Shape<2>{1, particles}, reader));
}

}  // namespace spillway::parsec
