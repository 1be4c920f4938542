#include <optional>

#include "aes/ctr.hpp"
#include "common/program.hpp"
#include "spillway/error.hpp"

int main(int argc, char** argv) {
  using namespace spillway;
  apps::Program program(
      "aes",
      "Encrypts or decrypts a file with AES in CTR mode, as openssl enc -K -iv "
      "does. CTR does not detect a wrong key or a changed file.",
      "Example:\n  spillway-aes encrypt data.tar data.enc --format ctr --key-file "
      "key.hex --iv $(openssl rand -hex 16 | tee data.iv)");
  bool decrypt = false;
  std::string input;
  std::string output;
  std::string key_file;
  aes::Counter start;
  program.add({"COMMAND", "encrypt|decrypt", "What to do", true}, [&](const std::string& text) {
    decrypt = apps::parse_choice(text, {"encrypt", "decrypt"}) == 1;
  });
  program.add({"IN", "FILE", "The file to read", true}, input);
  program.add({"OUT", "FILE", "The file to write", true}, output);
  program.add({"--format", "ctr", "Raw CTR with no header", true}, [](const std::string& text) {
    static_cast<void>(apps::parse_choice(text, {"ctr"}));
  });
  program.add({"--key-file", "FILE", "32, 48 or 64 hex digits, or 16, 24 or 32 raw bytes", true},
              key_file);
  program.add(
      {"--iv", "HEX", "The first counter, 32 hex digits. Never use one twice with a key", true},
      [&](const std::string& text) { start = aes::Counter::parse(text); });

  return program.run(argc, argv, [&](Runtime& runtime) {
    if (input == "-" || output == "-") {
      throw UsageError("IN and OUT must be files; \"-\" is not supported");
    }
    std::optional<aes::Key> key;
    runtime.agree([&] { key = aes::Key::read(key_file); });
    program.show_progress(runtime, decrypt ? "decrypt" : "encrypt", 1);
    aes::apply_ctr(runtime, input, output, key.value(), start, {.mode = decrypt ? 0600U : 0666U});
  });
}
