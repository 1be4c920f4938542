#include "aes/cipher/cipher.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <memory>

#include "aes/cipher/gpu/kernels.hpp"

namespace spillway::aes {
namespace {

void require(bool success) {
  if (!success) throw Error("OpenSSL cannot run AES");
}

/// OpenSSL's state for one segment, which it wipes on destruction.
class HostCipher {
 public:
  HostCipher(Mode mode, const Segment& segment) {
    using Find = const EVP_CIPHER* (*)();
    constexpr std::array<Find, 3> ctr{EVP_aes_128_ctr, EVP_aes_192_ctr, EVP_aes_256_ctr};
    constexpr std::array<Find, 3> cbc{EVP_aes_128_cbc, EVP_aes_192_cbc, EVP_aes_256_cbc};
    constexpr std::array<Find, 3> gcm{EVP_aes_128_gcm, EVP_aes_192_gcm, EVP_aes_256_gcm};
    const auto& unchained = mode == Mode::ctr ? ctr : gcm;
    const auto& family = mode == Mode::cbc_encrypt || mode == Mode::cbc_decrypt ? cbc : unchained;
    const int forward = mode == Mode::cbc_decrypt || mode == Mode::open ? 0 : 1;
    require(context_ && EVP_CipherInit_ex(context_.get(), family.at(segment.key_bytes / 8 - 2)(),
                                          nullptr, segment.key.data(), nullptr, forward) == 1);
    if (&family == &cbc) EVP_CIPHER_CTX_set_padding(context_.get(), 0);
  }

  void apply(const void* iv, const std::byte* in, std::byte* out, std::uint64_t bytes) {
    int length = static_cast<int>(bytes);
    require(EVP_CipherInit_ex(context_.get(), nullptr, nullptr, nullptr,
                              static_cast<const std::uint8_t*>(iv), -1) == 1);
    require(bytes == 0 ||
            EVP_CipherUpdate(context_.get(), reinterpret_cast<std::uint8_t*>(out), &length,
                             reinterpret_cast<const std::uint8_t*>(in), length) == 1);
  }

  void write_tag(std::byte* tag) {
    require(finish() &&
            EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_GET_TAG, tag_bytes, tag) == 1);
  }

  [[nodiscard]] bool matches(const std::byte* tag) {
    std::array<std::byte, tag_bytes> copy{};
    std::copy_n(tag, tag_bytes, copy.begin());
    require(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_GCM_SET_TAG, tag_bytes, copy.data()) == 1);
    return finish();
  }

 private:
  bool finish() {
    std::array<std::uint8_t, block_bytes> nothing{};
    int length = 0;
    return EVP_CipherFinal_ex(context_.get(), nothing.data(), &length) == 1;
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{EVP_CIPHER_CTX_new(),
                                                                           &EVP_CIPHER_CTX_free};
};

void run_chunks(Mode mode, const Segment& segment, std::uint64_t group, const Work& work) {
  HostCipher cipher(mode, segment);
  const bool seal = mode == Mode::seal;
  const std::uint64_t end = std::min(segment.chunks, (group + 1) * group_chunks);
  for (std::uint64_t chunk = group * group_chunks; chunk < end; ++chunk) {
    const std::uint64_t bytes = segment.bytes_of_chunk(chunk);
    const std::byte* from =
        work.in + segment.in + chunk * (seal ? chunk_bytes : sealed_chunk_bytes);
    std::byte* to = work.out + segment.out + chunk * (seal ? sealed_chunk_bytes : chunk_bytes);
    cipher.apply(segment.start.of_chunk(segment.first_chunk + chunk).bytes().data(), from, to,
                 bytes);
    if (seal) {
      cipher.write_tag(to + bytes);
    } else {
      work.verdicts[segment.verdicts + chunk] =
          static_cast<std::byte>(cipher.matches(from + bytes));
    }
  }
}

void run_group(Mode mode, const Segment& segment, std::uint64_t group, const Work& work) {
  if (mode == Mode::seal || mode == Mode::open) return run_chunks(mode, segment, group, work);
  const std::uint64_t skipped = skipped_blocks(mode, segment);
  const std::uint64_t first = std::max(group * group_blocks, skipped) - skipped;
  const std::uint64_t at = first * block_bytes;
  const std::uint64_t end =
      std::min(((group + 1) * group_blocks - skipped) * block_bytes, segment.bytes);
  const std::byte* from = work.in + segment.in + at;
  std::byte* to = work.out + segment.out + at;
  HostCipher cipher(mode, segment);
  if (mode == Mode::ctr) {
    return cipher.apply(segment.start.plus(first).bytes().data(), from, to, end - at);
  }
  const std::byte* chain = mode == Mode::cbc_encrypt && first > 0 ? to : from;
  cipher.apply(chain - block_bytes, from, to, end - at);
}

}  // namespace

void set_key(Segment& segment, Mode mode, std::span<const std::uint8_t> key, bool for_gpu) {
  std::ranges::copy(key, segment.key.begin());
  segment.key_bytes = key.size();
  if (!for_gpu) return;
  expand(key, segment.round_keys);
  if (mode == Mode::cbc_decrypt) invert(segment.round_keys, rounds_for(key.size()));
}

void run(const Worker& worker, Mode mode, const Work& work) {
  if (worker.on_gpu()) {
    return run_on_gpu(mode, work,
                      {worker.stream(), worker.multiprocessors(), worker.shared_bytes()});
  }
  worker.parallel_for(static_cast<std::int64_t>(work.groups), [&](std::uint64_t group) {
    const Segment& segment = work.segment_of(group);
    run_group(mode, segment, group - segment.first_group, work);
  });
}

void run_here(Mode mode, const Segment& segment, const std::byte* in, std::byte* out) {
  if (mode == Mode::open) throw UsageError("chunks are opened only on a device");
  for (std::uint64_t group = 0; group < groups_of(mode, segment); ++group) {
    run_group(mode, segment, group, {.in = in, .out = out});
  }
}

}  // namespace spillway::aes
