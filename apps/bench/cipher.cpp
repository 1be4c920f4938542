#include <fstream>

#include "aes/ctr.hpp"
#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "spillway/error.hpp"

namespace spillway::bench {
namespace {

constexpr std::string_view key_hex = "2b7e151628aed2a6abf7158809cf4f3c";
constexpr std::string_view iv_hex = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff";

}  // namespace

void measure_cipher(Bench& bench) {
  const double ceiling = device_copy_rate(bench) / 2;
  const std::uint64_t bytes = bench.sized(4 * GiB);
  Runtime runtime(MPI_COMM_SELF, bench.options);
  Array<aes::Block, 1> blocks(runtime, {bytes / sizeof(aes::Block)});
  aes::Counter counter = aes::Counter::parse(iv_hex);
  for (const std::size_t key_bytes : {16, 32}) {
    const aes::Key key(std::vector<std::uint8_t>(key_bytes, 0x5A));
    constexpr int launches = 8;
    // A new counter each time, so that the data stays random.
    const double seconds = median_seconds([&] {
      for (int i = 0; i < launches; ++i) aes::apply_ctr(blocks, key, counter = counter.plus(bytes));
      runtime.wait();
    });
    const double reached = rate(launches * bytes, seconds);
    bench.figures.add({"AES-" + std::to_string(8 * key_bytes) + "-CTR in device memory",
                       reached,
                       "GB/s",
                       "",
                       {},
                       key_bytes == 16 ? bench.target(780) : std::nullopt,
                       rounded(100 * reached / ceiling) + "% of a device copy"});
  }
}

void measure_cipher_files(Bench& bench) {
  const std::uint64_t bytes = std::max(bench.sized(16 * GiB), 16 * MiB);
  const int threads = bench.machine.threads;
  require_space(bench.memory_folder, 3 * bytes);
  bench.require_host_memory(4 * bytes);
  const TemporaryFolder folder(bench.memory_folder);
  write_noise(folder / "plain", bytes, threads);
  std::ofstream(folder / "key") << key_hex;

  const double openssl = rate(
      bytes, run_child({"openssl", "enc", "-aes-128-ctr", "-K", std::string(key_hex), "-iv",
                        std::string(iv_hex), "-in", folder / "plain", "-out", folder / "expected"})
                 .seconds);
  const auto check_and_remove = [&] {
    if (!same_content(folder / "cipher", folder / "expected", threads)) {
      throw Error("the encrypted file differs from openssl's");
    }
    std::filesystem::remove(folder / "cipher");
  };
  // The first writer of so much memory may pay for touching it, so nobody is timed on that.
  write_noise(folder / "cipher", bytes, threads);
  std::filesystem::remove(folder / "cipher");
  const Baseline copy = best_copy(folder / "plain", folder / "cipher", threads);

  double in_process = 0;
  {
    Runtime runtime(MPI_COMM_SELF, bench.options);
    in_process =
        rate(bytes, seconds_of([&] {
               aes::apply_ctr(runtime, folder / "plain", folder / "cipher",
                              aes::Key::read(folder / "key"), aes::Counter::parse(iv_hex), {});
             }));
  }
  check_and_remove();
  const double command =
      rate(bytes, run_program(bench, "aes",
                              {"encrypt", folder / "plain", folder / "cipher", "--format=ctr",
                               "--key-file", folder / "key", "--iv", std::string(iv_hex)})
                      .seconds);
  check_and_remove();

  const std::string name = "AES file to file, " + format_bytes(bytes);
  bench.figures.add({name + ", runtime already started", in_process, "GB/s", "best plain copy",
                     copy.rate, bench.target(0.85), "baseline " + copy.method});
  bench.figures.add({name + ", whole command", command, "GB/s", "best plain copy", copy.rate,
                     bench.target(0.85)});
  bench.figures.add({name + ", whole command", command, "GB/s", "openssl enc", openssl,
                     bench.target(3), "same bytes"});
}

}  // namespace spillway::bench
