#include "aes/ctr.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <memory>

#include "aes/ctr_gpu.hpp"
#include "spillway/load.hpp"
#include "spillway/tile.hpp"

namespace spillway::aes {
namespace {

void ctr_on_cpu(Block* blocks, std::int64_t count, const Key& key, Counter start) {
  std::array<std::uint8_t, 16> iv{};
  for (unsigned i = 0; i < 8; ++i) {
    iv[7 - i] = static_cast<std::uint8_t>(start.high >> (8 * i));
    iv[15 - i] = static_cast<std::uint8_t>(start.low >> (8 * i));
  }
  const EVP_CIPHER* cipher = key.bytes().size() == 16 ? EVP_aes_128_ctr() : EVP_aes_256_ctr();
  if (key.bytes().size() == 24) cipher = EVP_aes_192_ctr();
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(
      EVP_CIPHER_CTX_new(), &EVP_CIPHER_CTX_free);
  auto* bytes = reinterpret_cast<std::uint8_t*>(blocks);
  int length = static_cast<int>(count * sizeof(Block));
  if (!context ||
      EVP_EncryptInit_ex(context.get(), cipher, nullptr, key.bytes().data(), iv.data()) != 1 ||
      EVP_EncryptUpdate(context.get(), bytes, &length, bytes, length) != 1) {
    throw Error("OpenSSL cannot run AES in CTR mode");
  }
}

}  // namespace

void apply_ctr(Array<Block, 1>& blocks, const Key& key, Counter start) {
  for_each_tile("aes-ctr", update(blocks), [=](const Tile<1>& tile, View<Block, 1> view) {
    const Counter first = start.plus(tile.box().lo[0]);
    const std::int64_t count = tile.box().volume();
    if (tile.on_gpu()) {
      RoundKeys keys = expand(key);
      ctr_on_gpu(view.data, count, keys, first, tile.stream(), tile.multiprocessors());
      OPENSSL_cleanse(&keys, sizeof(keys));
      return;
    }
    constexpr std::int64_t each = 1 << 16;
    tile.parallel_for((count + each - 1) / each, [&](std::int64_t part) {
      const std::int64_t at = part * each;
      ctr_on_cpu(view.data + at, std::min(each, count - at), key, first.plus(at));
    });
  });
}

void apply_ctr(Runtime& runtime, const std::filesystem::path& input,
               const std::filesystem::path& output, const Key& key, Counter start,
               const SaveOptions& saving) {
  Records<Block> data = load_records<Block>(runtime, input, {.layout = {.scratch = false}});
  OutputFile file(runtime, output, data.bytes, saving);
  apply_ctr(data.array, key, start);
  file.write(0, data.array, data.bytes);
  data.array = {};  // With no handle left, the result goes to the file and nowhere else.
  file.commit();
}

}  // namespace spillway::aes
