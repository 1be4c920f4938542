#include "aes/keys/scheme.hpp"

#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "spillway/error.hpp"

namespace spillway::aes {
namespace {

constexpr std::string_view openssl_magic = "Salted__";

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(reinterpret_cast<std::uint8_t*>(bytes.data()), static_cast<int>(count)) != 1) {
    throw Error("OpenSSL has no random bytes");
  }
  return bytes;
}

std::string digest_of(const FileKey& derived) {
  Wiped<std::array<std::uint8_t, 48>> all;
  std::ranges::copy(derived.start.bytes(), all.begin());
  std::ranges::copy(derived.key.bytes(), all.begin() + block_bytes);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(all.data(), all.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
  return digest;
}

class Cobblestone final : public Scheme {
 public:
  Cobblestone(Key key, std::string context)
      : Scheme(salt_bytes + commitment_bytes, {Mode::seal, Mode::open}),
        key_(std::move(key)),
        context_(std::move(context)) {}

  [[nodiscard]] std::string new_header() const override {
    const std::string salt = random_bytes(salt_bytes);
    return salt + derive(salt).second;
  }

  [[nodiscard]] FileKey key_for(const std::string& header,
                                const std::string& label) const override {
    const auto [key, commitment] = derive(header.substr(0, salt_bytes));
    if (CRYPTO_memcmp(commitment.data(), &header[salt_bytes], commitment_bytes) == 0) return key;
    if (header.starts_with(openssl_magic)) {
      throw FileError(label + " was written by openssl enc. Read it with --format openssl.");
    }
    throw FileError("wrong key or context for " + label +
                    ".\nIf both are right, its header (bytes 0 to 55) is damaged, or it is not a "
                    "Cobblestone file.");
  }

  [[nodiscard]] std::string fingerprint() const override {
    return derive(std::string(salt_bytes, '\0')).second;
  }

 private:
  static constexpr std::size_t salt_bytes = 24;
  static constexpr std::size_t nonce_bytes = 12;
  static constexpr std::size_t commitment_bytes = 32;

  /// The file's key and the commitment to it.
  [[nodiscard]] std::pair<FileKey, std::string> derive(const std::string& salt) const {
    const std::size_t size = key_.bytes().size();
    const std::string info = "c2sp.org/chunked-encryption@v1+AEAD_AES_" + std::to_string(8 * size) +
                             "_GCM" + '\0' + salt + context_;
    Wiped<std::array<std::uint8_t, 32 + nonce_bytes + commitment_bytes>> all;
    std::size_t length = size + nonce_bytes + commitment_bytes;
    const std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> owner(
        EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), &EVP_PKEY_CTX_free);
    EVP_PKEY_CTX* hkdf = owner.get();
    if (hkdf == nullptr || EVP_PKEY_derive_init(hkdf) != 1 ||
        EVP_PKEY_CTX_hkdf_mode(hkdf, EVP_PKEY_HKDEF_MODE_EXPAND_ONLY) != 1 ||
        EVP_PKEY_CTX_set_hkdf_md(hkdf, EVP_sha512()) != 1 ||
        EVP_PKEY_CTX_set1_hkdf_key(hkdf, key_.bytes().data(), static_cast<int>(size)) != 1 ||
        EVP_PKEY_CTX_add1_hkdf_info(hkdf, bytes_of(info), static_cast<int>(info.size())) != 1 ||
        EVP_PKEY_derive(hkdf, all.data(), &length) != 1) {
      throw Error("OpenSSL cannot derive a key with HKDF");
    }
    return {FileKey{Key({all.data(), size}), Counter::of({&all[size], nonce_bytes})},
            std::string(reinterpret_cast<const char*>(&all[size + nonce_bytes]), commitment_bytes)};
  }

  Key key_;
  std::string context_;
};

class OpensslEnc final : public Scheme {
 public:
  OpensslEnc(Secret password, const OpensslSettings& settings)
      : Scheme(settings.salt ? 0 : openssl_magic.size() + salt_bytes,
               settings.cbc ? std::array{Mode::cbc_encrypt, Mode::cbc_decrypt}
                            : std::array{Mode::ctr, Mode::ctr}),
        password_(std::move(password)),
        settings_(settings) {}

  [[nodiscard]] std::string new_header() const override {
    return settings_.salt ? "" : std::string(openssl_magic) + random_bytes(salt_bytes);
  }

  [[nodiscard]] FileKey key_for(const std::string& header,
                                const std::string& label) const override {
    if (header.starts_with("U2FsdGVkX1")) {
      throw FileError(label + " is in base64. Decode it first, with openssl base64 -d.");
    }
    if (!settings_.salt && !header.starts_with(openssl_magic)) {
      throw FileError(label +
                      " does not start with \"Salted__\", as most files of openssl enc do.\nIf it "
                      "was written with -S HEX, pass --salt HEX; if with -nosalt, pass --nosalt.");
    }
    const std::string given =
        settings_.salt ? *settings_.salt : header.substr(openssl_magic.size());
    const std::uint8_t* salt = given.empty() ? nullptr : bytes_of(given);
    const EVP_MD* digest = EVP_get_digestbyname(settings_.digest.c_str());
    const int size = settings_.key_bytes;
    const int length = static_cast<int>(password_.size);
    Wiped<std::array<std::uint8_t, 32 + block_bytes>> all;
    int success = 0;
    if (settings_.iterations) {
      success = PKCS5_PBKDF2_HMAC(reinterpret_cast<const char*>(password_.bytes.data()), length,
                                  salt, static_cast<int>(given.size()), *settings_.iterations,
                                  digest, size + 16, all.data());
    } else {
      const std::string name = "aes-" + std::to_string(8 * size) + "-cbc";  // For its sizes.
      success = EVP_BytesToKey(EVP_get_cipherbyname(name.c_str()), digest, salt,
                               password_.bytes.data(), length, 1, all.data(), &all[size]);
    }
    if (success <= 0) throw Error("OpenSSL cannot derive a key with " + settings_.digest);
    return {Key(std::span(all).first(size)), Counter::of({&all[size], block_bytes})};
  }

  [[nodiscard]] std::string fingerprint() const override {
    return digest_of(key_for(std::string(openssl_magic) + std::string(salt_bytes, '\0'), ""));
  }

 private:
  static constexpr int salt_bytes = 8;

  Secret password_;
  OpensslSettings settings_;
};

class RawCtr final : public Scheme {
 public:
  explicit RawCtr(FileKey key) : Scheme(0, {Mode::ctr, Mode::ctr}), key_(std::move(key)) {}

  [[nodiscard]] std::string new_header() const override { return {}; }
  [[nodiscard]] FileKey key_for(const std::string& /*header*/,
                                const std::string& /*label*/) const override {
    return key_;
  }
  [[nodiscard]] std::string fingerprint() const override { return digest_of(key_); }

 private:
  FileKey key_;
};

}  // namespace

std::unique_ptr<Scheme> cobblestone(const Key& key, const std::string& context) {
  if (key.bytes().size() == 24) {
    throw FileError("the key has 192 bits, and the Cobblestone format takes 128 or 256");
  }
  return std::make_unique<Cobblestone>(key, context);
}

std::string parse_salt(const std::string& digits) {
  if (digits.empty() || digits.size() > 16 ||
      digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
    throw UsageError("give up to 16 hex digits, as for openssl enc -S.");
  }
  const std::uint64_t value =
      std::stoull(digits + std::string(16 - digits.size(), '0'), nullptr, 16);
  std::string salt;
  for (int shift = 56; shift >= 0; shift -= 8) salt += static_cast<char>(value >> shift);
  return salt;
}

void check_digest(const std::string& name) {
  const EVP_MD* digest = EVP_get_digestbyname(name.c_str());
  std::array<std::uint8_t, EVP_MAX_MD_SIZE> trial{};
  if (digest == nullptr || (EVP_MD_flags(digest) & EVP_MD_FLAG_XOF) != 0 ||
      EVP_Digest("", 0, trial.data(), nullptr, digest, nullptr) != 1) {
    throw UsageError('"' + name + "\" is no digest for keys here. Try sha256, sha512 or md5.");
  }
}

bool has_openssl_header(const std::filesystem::path& path) {
  if (std::error_code ignored; path == "-" || !is_regular_file(path, ignored)) return false;
  std::string start(openssl_magic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == openssl_magic;
}

std::unique_ptr<Scheme> openssl_enc(const Secret& password, const OpensslSettings& settings) {
  return std::make_unique<OpensslEnc>(password, settings);
}

std::unique_ptr<Scheme> raw_ctr(const Key& key, Counter start) {
  return std::make_unique<RawCtr>(FileKey{key, start});
}

}  // namespace spillway::aes
