#include "aes/request.hpp"

#include <algorithm>
#include <cctype>
#include <climits>

#include "spillway/error.hpp"

namespace spillway::aes {
namespace {

std::uint64_t parse_position(const std::string& text) {
  const std::size_t last = text.find_last_not_of(' ');
  if (last == std::string::npos || std::isalpha(static_cast<unsigned char>(text[last])) == 0) {
    return apps::parse_count(text);
  }
  const bool zero = text.starts_with('0') && text.find_first_of("123456789") == std::string::npos;
  const std::uint64_t bytes = Budget::parse(zero ? '1' + text : text).bytes_of(0);
  return zero ? 0 : bytes;
}

Range parse_range(const std::string& text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) {
    throw UsageError('"' + text + "\" is not OFFSET:LENGTH, such as 4096:100, 2G:1M or 2G:");
  }
  Range range{parse_position(text.substr(0, colon)), {}};
  if (colon + 1 < text.size()) range.length = parse_position(text.substr(colon + 1));
  return range;
}

std::filesystem::path parse_path(const std::string& text, const char* standard) {
  if (text.empty()) throw UsageError("the name is empty");
  return text == standard ? "-" : text;
}

}  // namespace

Request::Request(apps::Program& program) : program_(&program) {
  program.add({"COMMAND", "keygen|encrypt|decrypt|verify", "What to do", true},
              [this](const std::string& text) {
                const int choice =
                    apps::parse_choice(text, {"encrypt", "decrypt", "verify", "keygen"});
                keygen = choice == 3;
                task.action = static_cast<Action>(choice % 3);
              });
  program.add({"IN", "PATH", "A file, a folder or -; for keygen, the key file to write", true},
              [this](const std::string& text) { task.input = parse_path(text, "/dev/stdin"); });
  add({"OUT", "PATH", "A file, a folder or -"},
      [this](const std::string& text) { task.output = parse_path(text, "/dev/stdout"); });
  add({"--key-file", "FILE", "A key in hex digits, as keygen writes it, or in raw bytes"},
      [this](const std::string& text) { task.secret_file = text; });
  add({"--bits", "128|256", "With keygen: the size of the key [256]"},
      [this](const auto& text) { bits = 128 * (1 + apps::parse_choice(text, {"128", "256"})); });
  add({"--format", "cobblestone|openssl|ctr", "Only the first is authenticated [cobblestone]"},
      [this](const std::string& text) {
        format =
            static_cast<FileFormat>(apps::parse_choice(text, {"cobblestone", "openssl", "ctr"}));
      });
  add({"--context", "TEXT", "Binds a Cobblestone file to a purpose; needed again to read it"},
      [this](const std::string& text) {
        if (text.size() > longest_context) throw UsageError("it is past the limit of 900 bytes");
        context = text;
      });
  add({"--range", "OFFSET:LENGTH",
       "Only these bytes of the plaintext, as in 4096:100, 2G:1M or 2G:"},
      [this](const std::string& text) { task.range = parse_range(text); });
  add({"--iv", "HEX", "With ctr: the first counter, 32 hex digits. Never use one twice with a key"},
      [this](const std::string& text) { start = parse_counter(text); });
  add_openssl_flags();
}

void Request::add_openssl_flags() {
  add({"--cipher", "aes-{128,192,256}-{ctr,cbc}", "With openssl: the cipher"},
      [this](const std::string& text) {
        const int choice = apps::parse_choice(text, {"aes-128-ctr", "aes-192-ctr", "aes-256-ctr",
                                                     "aes-128-cbc", "aes-192-cbc", "aes-256-cbc"});
        openssl.key_bytes = 16 + 8 * (choice % 3);
        openssl.cbc = choice >= 3;
      });
  add({"--pass", "file:F|env:V|stdin", "With openssl: where the password is"},
      [this](const std::string& text) {
        password = PasswordSource::parse(text);
        if (password.kind == PasswordSource::Kind::file) task.secret_file = password.name;
      });
  program_->add_switch("--pbkdf2", "With openssl: derive the key with PBKDF2", [this] {
    given_.insert("--pbkdf2");
    openssl.iterations = openssl.iterations.value_or(10'000);
  });
  add({"--iter", "N", "With openssl: PBKDF2 with N iterations [10000]"}, [this](const auto& text) {
    const std::int64_t count = apps::parse_count(text);
    if (count < 1 || count > INT_MAX) throw UsageError("give 1 to 2147483647.");
    openssl.iterations = static_cast<int>(count);
  });
  add({"--md", "DIGEST", "With openssl: the digest; md5 for files of OpenSSL 1.0 [sha256]"},
      [this](const std::string& text) {
        check_digest(text);
        openssl.digest = text;
      });
  add({"--salt", "HEX", "With openssl: the salt of openssl enc -S, for a file without a header"},
      [this](const std::string& text) { openssl.salt = parse_salt(text); });
  program_->add_switch("--nosalt", "With openssl: no salt and no header", [this] {
    given_.insert("--nosalt");
    openssl.salt = "";
  });
}

void Request::add(const apps::Program::Argument& argument,
                  const std::function<void(const std::string&)>& store) {
  program_->add(argument, [this, name = argument.name, store](const std::string& text) {
    given_.insert(name);
    store(text);
  });
}

void Request::check_flags(const std::string& subject, const std::set<std::string>& needed,
                          const std::set<std::string>& optional) const {
  const auto stray = std::ranges::find_if(
      given_, [&](const auto& name) { return !needed.contains(name) && !optional.contains(name); });
  if (stray != given_.end()) {
    throw UsageError(*stray + " does not go with " + subject + ".\nSee spillway-aes --help.");
  }
  const auto missing =
      std::ranges::find_if(needed, [&](const auto& name) { return !given_.contains(name); });
  if (missing != needed.end()) throw UsageError(*missing + " is required for " + subject);
}

void Request::check() const {
  if (keygen) {
    if (task.input == "-") throw UsageError("keygen writes a key only to a file");
    return check_flags("keygen", {}, {"--bits"});
  }
  if (!task.writes() && format != FileFormat::cobblestone) {
    throw UsageError("only the Cobblestone format can be verified; the others have no tags");
  }
  if (!task.writes() && task.range && task.range->length == 0) {
    throw UsageError("--range: a length of 0 leaves nothing to verify");
  }
  if (given_.contains("--salt") && given_.contains("--nosalt")) {
    throw UsageError("give --salt or --nosalt, not both");
  }
  const auto index = static_cast<std::size_t>(format);
  const std::array<std::set<std::string>, 3> needs{
      {{"--key-file"}, {"--cipher", "--pass"}, {"--key-file", "--iv"}}};
  const std::array<std::set<std::string>, 3> takes{
      {{"--context"}, {"--pbkdf2", "--iter", "--md", "--salt", "--nosalt"}, {}}};
  std::set<std::string> needed = needs[index];
  std::set<std::string> optional = takes[index];
  optional.insert("--format");
  if (task.writes()) needed.insert("OUT");
  if (!task.encrypts()) optional.insert("--range");
  constexpr std::array commands{"encrypt", "decrypt", "verify"};
  constexpr std::array formats{"cobblestone", "openssl", "ctr"};
  check_flags(
      std::string(commands[static_cast<std::size_t>(task.action)]) + " --format " + formats[index],
      needed, optional);
  if ((task.input == "-" || task.output == "-") && program_->has_launcher()) {
    throw UsageError(
        "\"-\" works only without mpirun or srun, which do not pass data on safely.\n"
        "Start spillway-aes by itself, or name files.");
  }
}

}  // namespace spillway::aes
