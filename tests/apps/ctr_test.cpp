#include "aes/ctr.hpp"

#include <gtest/gtest.h>
#include <openssl/evp.h>

#include "aes/ctr_gpu.hpp"
#include "spillway/tile.hpp"
#include "support/dice.hpp"
#include "support/world.hpp"

namespace spillway::aes {
namespace {

/// From the block cipher alone, so that the counting is independent too.
std::vector<std::uint8_t> expected_keystream(const Key& key, Counter start, int blocks) {
  std::vector<std::uint8_t> stream;
  for (int block = 0; block < blocks; ++block) {
    for (const std::uint64_t half : {start.high, start.low}) {
      for (int shift = 56; shift >= 0; shift -= 8) {
        stream.push_back(static_cast<std::uint8_t>(half >> shift));
      }
    }
    if (++start.low == 0) ++start.high;
  }
  const std::string name = "aes-" + std::to_string(8 * key.bytes().size()) + "-ecb";
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  int length = 16 * blocks;
  EXPECT_EQ(
      EVP_EncryptInit(context, EVP_get_cipherbyname(name.c_str()), key.bytes().data(), nullptr), 1);
  EXPECT_EQ(EVP_EncryptUpdate(context, stream.data(), &length, stream.data(), length), 1);
  EVP_CIPHER_CTX_free(context);
  return stream;
}

void check_keystreams(const std::function<void(Array<Block, 1>&, const Key&, Counter)>& apply) {
  test::Dice dice(8);
  for (const std::size_t key_bytes : {16, 24, 32}) {
    // Counters that carry past 16, 32, 64 and 128 bits.
    for (const Counter last :
         {Counter{7, 0xFFFF}, Counter{7, 0xFFFFFFFF}, Counter{7, ~0ULL}, Counter{~0ULL, ~0ULL}}) {
      std::vector<std::uint8_t> bytes(key_bytes);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(dice.bits());
      const Key key(bytes);
      const int count = dice.between(1, dice.one_in(3) ? 300 : 100'000);
      const Counter start{last.high, last.low - dice.between(0, std::min(count - 1, 0xFFFF))};
      Runtime runtime(MPI_COMM_WORLD,
                      dice.one_in(2) ? test::quiet() : test::streaming(dice.between(500, 9000)));
      Array<Block, 1> blocks(runtime, {count});
      apply(blocks, key, start);
      save(blocks, test::shared_folder() / "stream.raw", {.replace = true});
      EXPECT_TRUE(test::cells_in<std::uint8_t>(test::shared_folder() / "stream.raw") ==
                  expected_keystream(key, start, count));
    }
  }
}

TEST(Ctr, EqualsTheBlockCipherOnItsCounters) {
  check_keystreams([](Array<Block, 1>& blocks, const Key& key, Counter start) {
    apply_ctr(blocks, key, start);
  });
}

TEST(Ctr, DoesSoWithTheTablesOfSmallerGpus) {
  if (!test::on_gpu()) GTEST_SKIP() << "there is no GPU";
  check_keystreams([](Array<Block, 1>& blocks, const Key& key, Counter start) {
    for_each_tile("small tables", update(blocks), [=](const Tile<1>& tile, View<Block, 1> view) {
      ctr_on_gpu(view.data, tile.box().volume(), expand(key), start.plus(tile.box().lo[0]),
                 tile.stream(), 3, true);
    });
  });
}

TEST(KeySchedule, EndsAsInFips197AppendixA1) {
  const std::array<std::uint8_t, 16> key{0x2B, 0x7E, 0x15, 0x16, 0x28, 0xAE, 0xD2, 0xA6,
                                         0xAB, 0xF7, 0x15, 0x88, 0x09, 0xCF, 0x4F, 0x3C};
  EXPECT_EQ(expand(Key(key)).words[43], 0xA60C63B6U);
}

}  // namespace
}  // namespace spillway::aes
