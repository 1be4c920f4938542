// The cipher's kernels on arrays, so that no file system is in the way.

#include "aes/cipher/cipher.hpp"
#include "bench/bench.hpp"
#include "spillway/kernel.hpp"
#include "spillway/reduce.hpp"
#include "spillway/tile.hpp"

namespace spillway::bench {
namespace {

using aes::Mode;

template <std::size_t Bytes>
struct alignas(16) Chunk {
  std::array<std::byte, Bytes> bytes;
};

#if SPILLWAY_CUDA_SOURCE
__global__ void place(const aes::Segment segment, aes::Segment* where) { *where = segment; }
#endif

/// Random chunks, their sealed form, and whether they were found authentic.
class Chunks {
 public:
  Chunks(const Options& options, std::uint64_t bytes)
      : runtime_(MPI_COMM_SELF, options),
        count_(static_cast<std::int64_t>(bytes / aes::chunk_bytes)),
        plain_(runtime_, {count_}),
        sealed_(runtime_, {count_}),
        verdicts_(runtime_, {count_}) {
    seconds(Mode::ctr, 16, 1, 0);
  }

  /// The median time of one launch.
  double seconds(Mode mode, std::size_t key_bytes, int launches, int runs = 5) {
    const auto work = [&] {
      for (int i = 0; i < launches; ++i) record(mode, key_bytes);
      runtime_.wait();
    };
    const double all = runs > 0 ? median_seconds(work, runs) : seconds_of(work);
    if (mode == Mode::open && authentic() != static_cast<std::uint64_t>(count_)) {
      throw Error("sealed chunks did not open");
    }
    return all / launches;
  }

  [[nodiscard]] Statistics statistics() { return runtime_.statistics(); }

  std::uint64_t authentic() {
    return sum("count", read(verdicts_),
               SPILLWAY_KERNEL((std::uint8_t verdict) { return std::uint64_t{verdict}; }))
        .get();
  }

 private:
  void record(Mode mode, std::size_t key_bytes) {
    // CTR gets a new counter each time, so that the data stays random.
    const aes::Counter start{mode == Mode::ctr ? ++counters_used_ : 0, 0};
    const auto launch = [=](const Tile<1>& tile, const void* in, void* out, void* verdicts) {
      aes::Segment segment;
      aes::set_key(segment, mode, std::vector<std::uint8_t>(key_bytes, 0x5A), tile.on_gpu());
      segment.first_chunk = tile.box().lo[0];
      segment.chunks = tile.box().volume();
      segment.bytes = segment.chunks * aes::chunk_bytes;
      segment.start = start.plus(mode == Mode::ctr ? segment.first_chunk * 1024 : 0);
      const aes::Segment* segments = &segment;
#if SPILLWAY_CUDA_SOURCE
      if (tile.on_gpu()) {
        auto* copy = reinterpret_cast<aes::Segment*>(tile.workspace().data());
        place<<<1, 1, 0, tile.stream()>>>(segment, copy);
        segments = copy;
      }
#endif
      aes::run(tile, mode,
               {segments, 1, aes::groups_of(mode, segment), static_cast<const std::byte*>(in),
                static_cast<std::byte*>(out), static_cast<std::byte*>(verdicts)});
    };
    const auto room = workspace(0, 0, sizeof(aes::Segment));
    if (mode == Mode::ctr) {
      for_each_tile("ctr", update(plain_), room, [=](const Tile<1>& tile, auto both) {
        launch(tile, both.data, both.data, nullptr);
      });
    } else if (mode == Mode::seal) {
      for_each_tile("seal", read(plain_), write(sealed_), room,
                    [=](const Tile<1>& tile, auto in, auto out) {
                      launch(tile, in.data, out.data, nullptr);
                    });
    } else {
      for_each_tile("open", read(sealed_), write(plain_), write(verdicts_), room,
                    [=](const Tile<1>& tile, auto in, auto out, auto verdicts) {
                      launch(tile, in.data, out.data, verdicts.data);
                    });
    }
  }

  Runtime runtime_;
  std::int64_t count_;
  Array<Chunk<aes::chunk_bytes>, 1> plain_;
  Array<Chunk<aes::sealed_chunk_bytes>, 1> sealed_;
  Array<std::uint8_t, 1> verdicts_;
  std::uint64_t counters_used_ = 0;
};

}  // namespace

void measure_cipher(Bench& bench) {
  const double ceiling = device_copy_rate(bench) / 2;
  const std::uint64_t bytes = bench.sized(4 * GiB);
  struct Case {
    const char* name;
    Mode mode;
    std::size_t key_bytes;
    std::optional<Target> target;
  };
  const std::array cases{Case{"AES-128-CTR", Mode::ctr, 16, bench.target(780)},
                         Case{"AES-256-CTR", Mode::ctr, 32, {}},
                         Case{"AES-128-GCM encryption", Mode::seal, 16, {}},
                         Case{"AES-256-GCM encryption", Mode::seal, 32, bench.target(200)},
                         Case{"AES-256-GCM decryption", Mode::open, 32, bench.target(200)}};
  Options on_cpu = bench.options;
  on_cpu.device = DeviceKind::cpu;
  Chunks chunks(bench.options, bytes);
  std::optional<Chunks> beside;
  if (bench.on_gpu()) beside.emplace(on_cpu, bytes);
  for (const Case& each : cases) {
    // With more than one, a launch whose result is overwritten unread would be left out.
    const int launches = each.mode == Mode::ctr ? 8 : 1;
    const double reached = rate(bytes, chunks.seconds(each.mode, each.key_bytes, launches));
    std::string note = rounded(100 * reached / ceiling) + "% of a device copy";
    if (beside) {
      note += "; the CPU device does " +
              rounded(rate(bytes, beside->seconds(each.mode, each.key_bytes, 1))) + " GB/s";
    }
    bench.figures.add(
        {each.name + std::string(" in device memory"), reached, "GB/s", "", {}, each.target, note});
  }
}

void measure_cipher_stream(Bench& bench) {
  const std::uint64_t bytes = std::max(bench.sized(16 * GiB), 32 * MiB);
  bench.require_host_memory(2 * bytes + bytes / 4);
  const double ceiling = two_way_bus_rate(bench);
  Options options = bench.options;
  const std::uint64_t budget = std::max(bench.sized(2 * GiB), 8 * MiB);
  options.device_memory = budget;
  Chunks chunks(options, bytes);
  for (const Mode mode : {Mode::seal, Mode::open}) {
    const std::uint64_t before = chunks.statistics().bytes_from_device;
    const double seconds = chunks.seconds(mode, 32, 1);
    constexpr int passes = 6;
    const std::uint64_t moved = (chunks.statistics().bytes_from_device - before) / passes;
    if (moved + budget < bytes) {
      throw Error("a cipher that should have streamed did not");
    }
    bench.figures.add({std::string("AES-256-GCM ") + (mode == Mode::seal ? "en" : "de") +
                           "cryption of " + format_bytes(bytes) + ", pinned host to pinned host",
                       rate(std::min(moved, bytes), seconds), "GB/s",
                       bench.on_gpu() ? "PCIe both ways" : "two memory copies", ceiling,
                       bench.target(0.9), "counts only what crossed the bus"});
  }
}

}  // namespace spillway::bench
