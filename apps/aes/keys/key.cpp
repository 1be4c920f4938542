#include "aes/keys/key.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <algorithm>
#include <optional>
#include <string>

#include "aes/files/descriptor.hpp"
#include "spillway/files.hpp"

namespace spillway::aes {
namespace {

bool is_key_size(std::size_t bytes) { return bytes == 16 || bytes == 24 || bytes == 32; }

/// The characters of a file without its byte order mark. UTF-16 is narrowed, as hex digits can be.
Secret without_encoding(const Secret& file) {
  const std::string_view text = file.text();
  const ByteOrderMark mark = ByteOrderMark::of(text);
  const bool little = !mark.big_endian;
  const bool wide = mark.utf16 && text.size() % 2 == 0;
  Secret plain;
  if (!wide) {
    for (std::size_t i = mark.utf16 ? 0 : mark.bytes; i < text.size(); ++i) {
      plain.bytes[plain.size++] = text[i];
    }
    return plain;
  }
  for (std::size_t i = 2; i < text.size(); i += 2) {
    plain.bytes[plain.size++] = text[little ? i + 1 : i] == 0 ? text[little ? i : i + 1] : 0xFF;
  }
  return plain;
}

/// The values of the digits; empty if there is anything else but blanks, colons and a leading 0x.
std::optional<Secret> hex_digits(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n:";
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  if (text.size() > longest_secret) return std::nullopt;
  Secret digits;
  for (const char c : text) {
    if (separators.find(c) != std::string_view::npos) continue;
    const int value = OPENSSL_hexchar2int(c);
    if (value < 0) return std::nullopt;
    digits.bytes[digits.size++] = value;
  }
  return digits;
}

}  // namespace

Key::Key(std::span<const std::uint8_t> bytes) : size_(bytes.size()) {
  if (!is_key_size(size_)) throw UsageError("an AES key has 16, 24 or 32 bytes");
  std::ranges::copy(bytes, bytes_.begin());
}

Key Key::read(const std::filesystem::path& path) {
  const std::optional<Secret> name = hex_digits(path.native());
  if (std::error_code error; name && name->size >= 32 && !std::filesystem::exists(path, error)) {
    throw FileError("--key-file takes the name of a file, and this looks like a key itself");
  }
  const std::string label = "the key file " + label_of(path);
  const auto refuse = [&](const std::string& fault) {
    return FileError(label + ' ' + fault +
                     ".\nA key is 32, 48 or 64 hex digits, or 16, 24 or 32 raw bytes.");
  };
  const Secret content = read_secret(path, label, Reading::all);
  if (content.size > longest_secret) throw refuse("is longer than 1 KiB");
  const Secret characters = without_encoding(content);
  std::optional<Secret> digits = hex_digits(characters.text());
  if (digits) {
    if (digits->size % 2 != 0 || !is_key_size(digits->size / 2)) {
      throw refuse("has " + std::to_string(digits->size) + " hex digits");
    }
    for (std::size_t i = 0; i < digits->size / 2; ++i) {
      digits->bytes[i] = 16 * digits->bytes[2 * i] + digits->bytes[2 * i + 1];
    }
    return Key({digits->bytes.data(), digits->size / 2});
  }
  // A mistyped hex key can have the length of a raw one, and would then encrypt with the wrong key.
  const bool is_text = std::ranges::all_of(characters.text(), [](char c) {
    return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t';
  });
  if (is_text) throw refuse("is text, with a character that is not a hex digit");
  if (!is_key_size(content.size)) throw refuse("has " + std::to_string(content.size) + " bytes");
  return Key({content.bytes.data(), content.size});
}

Secret new_key_file(int bits) {
  Wiped<std::array<std::uint8_t, 32>> key;
  if (RAND_priv_bytes(key.data(), key.size()) != 1) throw Error("OpenSSL has no random bytes");
  Secret line;
  for (const unsigned byte : std::span(key).first(bits / 8)) {
    for (const unsigned digit : {byte / 16, byte % 16}) {
      line.bytes[line.size++] = "0123456789abcdef"[digit];
    }
  }
  line.bytes[line.size++] = '\n';
  return line;
}

Counter parse_counter(std::string_view hex) {
  const std::optional<Secret> digits = hex_digits(hex);
  if (!digits || digits->size != 32) {
    throw UsageError('"' + std::string(hex) + "\" is not 32 hex digits");
  }
  Counter counter;
  for (std::size_t i = 0; i < 16; ++i) {
    counter.high = 16 * counter.high + digits->bytes[i];
    counter.low = 16 * counter.low + digits->bytes[16 + i];
  }
  return counter;
}

}  // namespace spillway::aes
