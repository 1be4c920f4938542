#include "aes/keys/password.hpp"

#include <algorithm>
#include <cstdlib>

#include "aes/files/descriptor.hpp"
#include "spillway/files.hpp"

namespace spillway::aes {
namespace {

Secret take_variable(const std::string& name) {
  char* value = std::getenv(name.c_str());
  if (value == nullptr) {
    throw UsageError("--pass names a variable that is not set. With mpirun, pass it on with -x.");
  }
  const std::size_t length = std::strlen(value);
  Secret password;
  password.size = std::min(length, password.bytes.size());
  std::copy_n(value, password.size, password.bytes.begin());
  explicit_bzero(value, length);
  return password;
}

void check(const Secret& password) {
  if (password.size >= longest_secret) {
    throw FileError("the password is longer than 1,023 bytes, where openssl would cut it off");
  }
  if (password.text().find('\0') != std::string_view::npos) {
    throw FileError(
        "the password has a zero byte, where openssl would cut it off.\n"
        "Save it as UTF-8 and not as UTF-16. For random bytes, use hex digits.");
  }
}

}  // namespace

PasswordSource PasswordSource::parse(const std::string& text) {
  if (text == "stdin") return {Kind::standard_input, ""};
  if (text.starts_with("file:") && text.size() > 5) return {Kind::file, text.substr(5)};
  if (text.starts_with("env:") && text.size() > 4) return {Kind::variable, text.substr(4)};
  throw UsageError(
      "give file:NAME, env:VARIABLE or stdin. A password among the arguments is open to all "
      "users.");
}

Secret read_password(Runtime& runtime, const PasswordSource& source) {
  using Kind = PasswordSource::Kind;
  Secret password;
  runtime.agree([&] {
    if (source.kind == Kind::file) {
      password = read_secret(source.name, "the password file " + label_of(source.name),
                             Reading::first_line);
    } else if (source.kind == Kind::variable) {
      password = take_variable(source.name);
    } else if (runtime.rank() == 0) {
      password = read_secret(STDIN_FILENO, "the password on standard input", Reading::first_line);
    }
    check(password);
  });
  if (source.kind == Kind::standard_input && runtime.ranks() > 1) {
    // Straight from and into memory that is wiped.
    MPI_Bcast(&password, sizeof(password), MPI_BYTE, 0, MPI_COMM_WORLD);
  }
  return password;
}

std::optional<std::string> unseen_part_of(const Secret& password) {
  const bool mark = ByteOrderMark::of(password.text()).bytes > 0;
  const bool carriage = password.text().ends_with('\r');
  if (mark && carriage) return "a byte order mark and a carriage return";
  if (mark || carriage) return mark ? "a byte order mark" : "a carriage return";
  return std::nullopt;
}

}  // namespace spillway::aes
