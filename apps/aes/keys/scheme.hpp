#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "aes/cipher/segment.hpp"
#include "aes/keys/key.hpp"

namespace spillway::aes {

/// What one file is encrypted with.
struct FileKey {
  Key key;
  Counter start;  ///< The first counter, the IV or the nonce.
};

/// A file format and the user's secret. Any thread may use it.
class Scheme {
 public:
  /// `modes` are those that encrypt and decrypt.
  Scheme(std::size_t header_bytes, std::array<Mode, 2> modes)
      : header_bytes_(header_bytes), modes_(modes) {}
  Scheme(const Scheme&) = delete;
  Scheme& operator=(const Scheme&) = delete;
  virtual ~Scheme() = default;

  [[nodiscard]] std::size_t header_bytes() const { return header_bytes_; }
  [[nodiscard]] Mode mode(bool encrypt) const { return modes_[encrypt ? 0 : 1]; }

  /// With a new salt.
  [[nodiscard]] virtual std::string new_header() const = 0;

  /// Throws FileError, about the file `label`, if the header shows a wrong key or format.
  [[nodiscard]] virtual FileKey key_for(const std::string& header,
                                        const std::string& label) const = 0;

  /// Equal for equal secrets and settings, and gives away no more than an encrypted file does.
  [[nodiscard]] virtual std::string fingerprint() const = 0;

 private:
  std::size_t header_bytes_;
  std::array<Mode, 2> modes_;
};

/// OpenSSL takes 1,024 bytes of HKDF's info, and the format needs some of them.
inline constexpr std::size_t longest_context = 900;

/// https://c2sp.org/chunked-encryption, version 1. Throws FileError for a key of 192 bits.
[[nodiscard]] std::unique_ptr<Scheme> cobblestone(const Key& key, const std::string& context);

struct OpensslSettings {
  int key_bytes = 32;
  bool cbc = false;
  std::optional<int> iterations;  ///< Of PBKDF2. Without them it is EVP_BytesToKey.
  std::string digest = "sha256";
  /// Of a file without a header: 8 bytes, or none at all.
  std::optional<std::string> salt;
};

/// Up to 16 hex digits, which are padded with zeros as openssl does. Throws UsageError.
[[nodiscard]] std::string parse_salt(const std::string& digits);

/// Throws UsageError unless OpenSSL can derive keys with a digest of that name.
void check_digest(const std::string& name);

/// False for a pipe, which cannot be read twice.
[[nodiscard]] bool has_openssl_header(const std::filesystem::path& path);

/// What `openssl enc` writes with a password.
[[nodiscard]] std::unique_ptr<Scheme> openssl_enc(const Secret& password,
                                                  const OpensslSettings& settings);

/// No header.
[[nodiscard]] std::unique_ptr<Scheme> raw_ctr(const Key& key, Counter start);

}  // namespace spillway::aes
