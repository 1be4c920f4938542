// spillway-aes on a file system in memory, from its start to its exit.

#include <fstream>

#include "aes/convert.hpp"
#include "bench/child.hpp"
#include "bench/plain_files.hpp"
#include "spillway/error.hpp"

namespace spillway::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* key_hex = "603deb1015ca71be2b73aef0857d77811f352c073b6108d72d9810a30914dff4";
constexpr const char* iv_hex = "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff";

/// A folder with a key in it.
class Workshop {
 public:
  explicit Workshop(const Bench& bench) : bench_(&bench), folder_(bench.memory_folder) {
    std::ofstream(folder_ / "key") << key_hex;
  }

  [[nodiscard]] fs::path operator/(const std::string& name) const { return folder_ / name; }

  [[nodiscard]] double seconds(std::vector<std::string> arguments, bool on_cpu = false) const {
    Bench where = *bench_;
    if (on_cpu) where.options.device = where.machine.device = DeviceKind::cpu;
    arguments.insert(arguments.end(), {"--key-file", folder_ / "key"});
    return run_program(where, "aes", arguments).seconds;
  }

  void check_and_remove(const std::string& name, const std::string& expected) const {
    if (!same_content(folder_ / name, folder_ / expected, bench_->machine.threads)) {
      throw Error("the file \"" + name + "\" differs from \"" + expected + '"');
    }
    fs::remove(folder_ / name);
  }

 private:
  const Bench* bench_;
  TemporaryFolder folder_;
};

void compare_with_openssl(Bench& bench, const Workshop& shop, std::uint64_t bytes) {
  const double openssl = run_child({"openssl", "enc", "-aes-256-ctr", "-K", key_hex, "-iv", iv_hex,
                                    "-in", shop / "plain", "-out", shop / "expected"})
                             .seconds;
  const double ours =
      shop.seconds({"encrypt", shop / "plain", shop / "ctr", "--format=ctr", "--iv", iv_hex});
  shop.check_and_remove("ctr", "expected");
  fs::remove(shop / "expected");
  bench.figures.add({"AES-256-CTR file to file, " + format_bytes(bytes), rate(bytes, ours), "GB/s",
                     "openssl enc", rate(bytes, openssl), bench.target(3), "same bytes"});
}

}  // namespace

void measure_cipher_files(Bench& bench) {
  const std::uint64_t bytes = std::max(bench.sized(16 * GiB), 16 * MiB);
  const int threads = bench.machine.threads;
  require_space(bench.memory_folder, 3 * bytes + bytes / 16);
  bench.require_host_memory(4 * bytes);
  const Workshop shop(bench);
  // The first writer of so much memory may pay for touching it, so nobody is timed on that.
  for (const char* name : {"plain", "sealed", "back"}) write_noise(shop / name, bytes, threads);
  for (const char* name : {"sealed", "back"}) fs::remove(shop / name);
  compare_with_openssl(bench, shop, bytes);
  const Baseline copy = best_copy(shop / "plain", shop / "sealed", threads);
  const auto add = [&](const std::string& what, double seconds, bool has_target) {
    bench.figures.add({"Cobblestone " + what + ", " + format_bytes(bytes), rate(bytes, seconds),
                       "GB/s", "best plain copy", copy.rate,
                       has_target ? bench.target(0.85) : std::nullopt, "baseline " + copy.method});
  };

  {
    Runtime runtime(MPI_COMM_SELF, bench.options);
    add("encryption, runtime already started", seconds_of([&] {
          aes::convert(runtime, {aes::Action::encrypt, shop / "plain", shop / "sealed"},
                       *aes::cobblestone(aes::Key::read(shop / "key"), ""));
        }),
        true);
  }
  // Each device reads what the other has written.
  for (const bool on_cpu : {false, true}) {
    if (on_cpu && !bench.on_gpu()) break;
    const std::string where = on_cpu ? " on the CPU device" : "";
    add("decryption" + where, shop.seconds({"decrypt", shop / "sealed", shop / "back"}, on_cpu),
        !on_cpu);
    shop.check_and_remove("back", "plain");
    fs::remove(shop / "sealed");
    add("encryption" + where, shop.seconds({"encrypt", shop / "plain", shop / "sealed"}, on_cpu),
        !on_cpu);
  }
  bench.figures.add({"Cobblestone verification, " + format_bytes(bytes),
                     rate(bytes, shop.seconds({"verify", shop / "sealed"})), "GB/s"});
}

void measure_cipher_folder(Bench& bench) {
  constexpr std::uint64_t each = 32 * KiB;
  const std::uint64_t files = bench.sized(100'000);
  require_space(bench.memory_folder, 3 * files * each);
  const Workshop shop(bench);
  const std::string content(each, 'x');
  for (std::uint64_t file = 0; file < files; ++file) {
    const fs::path folder = shop / "plain" / std::to_string(file / 1000);
    fs::create_directories(folder);
    std::ofstream(folder / std::to_string(file)) << content;
  }
  double copy = 0;
  for (int run = 0; run < 2; ++run) {  // The first touches the memory.
    copy = run_child({"cp", "-r", shop / "plain", shop / "sealed"}).seconds;
    fs::remove_all(shop / "sealed");
  }
  const double ours = shop.seconds({"encrypt", shop / "plain", shop / "sealed"});
  static_cast<void>(shop.seconds({"verify", shop / "sealed"}, true));
  const auto count = static_cast<double>(files);
  bench.figures.add({"Cobblestone encryption of " + std::to_string(files) + " files of 32 KiB",
                     count / ours, "files/s", "cp -r", count / copy});
}

}  // namespace spillway::bench
