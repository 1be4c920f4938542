#include <gtest/gtest.h>
#include <openssl/evp.h>

#include "apps/aes/messages.hpp"
#include "support/dice.hpp"

namespace spillway::aes {
namespace {

Bytes random_bytes(test::Dice& dice, std::size_t count) {
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(dice.bits());
  return bytes;
}

/// Around the ends of blocks, of a warp's stride, of chunks and of groups.
std::vector<Message> random_messages(test::Dice& dice, std::size_t iv_bytes, int multiple = 1) {
  std::vector<Message> messages;
  for (const int edge : {16, 496, 512, 16'384, 262'144}) {
    for (const int beyond : {-17, -16, -15, -1, 0, 1, 15, 16, 17, dice.between(0, edge)}) {
      const int size = std::max(edge * dice.between(1, 3) + beyond, 0) / multiple * multiple;
      messages.push_back({random_bytes(dice, 8 * dice.between(2, 4)), random_bytes(dice, iv_bytes),
                          random_bytes(dice, size)});
    }
  }
  messages.insert(messages.begin() + 7, {messages[0].key, messages[0].iv, {}});
  return messages;
}

/// OpenSSL's encryption without padding, and in GCM its tag.
Bytes by_openssl(const std::string& mode, const Bytes& key, const Bytes& iv, Bytes data) {
  const std::string name = "aes-" + std::to_string(8 * key.size()) + '-' + mode;
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  const int size = static_cast<int>(data.size());
  int length = 0;
  data.resize(size + tag_bytes);
  EXPECT_EQ(EVP_EncryptInit(context, EVP_get_cipherbyname(name.c_str()), key.data(), iv.data()), 1);
  EXPECT_EQ(EVP_EncryptUpdate(context, data.data(), &length, data.data(), size), 1);
  if (mode == "gcm") {
    EXPECT_EQ(EVP_EncryptFinal(context, &data[size], &length), 1);
    EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, tag_bytes, &data[size]), 1);
  } else {
    data.resize(size);
  }
  EVP_CIPHER_CTX_free(context);
  return data;
}

/// From the block cipher alone, so that the counting is independent too.
Bytes expected_ctr(const Message& message) {
  Bytes counters;
  for (Bytes counter = message.iv; counters.size() < message.input.size();) {
    counters.insert(counters.end(), counter.begin(), counter.end());
    for (int i = 15; i >= 0 && ++counter[i] == 0;) --i;
  }
  Bytes result = by_openssl("ecb", message.key, {}, counters);
  result.resize(message.input.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] ^= message.input[i];
  return result;
}

Bytes expected_chunks(const Message& message) {
  Bytes result;
  for (std::size_t chunk = 0; chunk * chunk_bytes <= message.input.size(); ++chunk) {
    Bytes nonce = message.iv;
    for (unsigned i = 0; i < 8; ++i) nonce[11 - i] ^= (message.first_chunk + chunk) >> (8 * i);
    const auto rest = std::span(message.input).subspan(chunk * chunk_bytes);
    const auto plain = rest.first(std::min(rest.size(), chunk_bytes));
    const Bytes sealed = by_openssl("gcm", message.key, nonce, {plain.begin(), plain.end()});
    result.insert(result.end(), sealed.begin(), sealed.end());
  }
  return result;
}

TEST(Ctr, EqualsTheBlockCipherOnCountersThatCarryPast16And32And64And128Bits) {
  test::Dice dice(8);
  for (const Gpu& kind : kinds_of_device()) {
    for (const int carrying_bytes : {0, 2, 4, 8, 16}) {
      std::vector<Message> messages = random_messages(dice, 16);
      for (Message& message : messages) {
        if (carrying_bytes == 0) break;
        std::fill(message.iv.end() - carrying_bytes, message.iv.end(), 0xFF);
        const unsigned before = dice.between(0, static_cast<int>(message.input.size() / 16));
        message.iv[14] -= before / 256;
        message.iv[15] -= before % 256;
      }
      run_messages(Mode::ctr, kind, messages);
      for (const Message& message : messages) {
        EXPECT_TRUE(message.output == expected_ctr(message)) << message.input.size();
      }
    }
  }
}

TEST(Cbc, DecryptsWhatOpensslEncrypts) {
  test::Dice dice(9);
  for (const Gpu& kind : kinds_of_device()) {
    const std::vector<Message> plain = random_messages(dice, 16, 16);
    std::vector<Message> messages = plain;
    for (Message& each : messages) each.input = by_openssl("cbc", each.key, each.iv, each.input);
    run_messages(Mode::cbc_decrypt, kind, messages);
    for (std::size_t i = 0; i < plain.size(); ++i) {
      EXPECT_TRUE(messages[i].output == plain[i].input) << plain[i].input.size();
    }
  }
}

TEST(Gcm, SealsLikeOpensslAndOpensAllButTheChunkWithAFlippedBit) {
  test::Dice dice(10);
  for (const Gpu& kind : kinds_of_device()) {
    std::vector<Message> sealed = random_messages(dice, 12);
    // Chunk numbers that carry past 32 bits, and the format's highest.
    for (Message& each : sealed) {
      each.first_chunk =
          std::array{0ULL, (1ULL << 32U) - 2, (1ULL << 38U) - 70}[dice.between(0, 2)];
    }
    run_messages(Mode::seal, kind, sealed);
    std::vector<Message> opened = sealed;
    for (Message& each : opened) {
      EXPECT_TRUE(each.output == expected_chunks(each)) << each.input.size();
      each.input = each.output;
    }
    std::vector<Message> damaged = opened;
    std::vector<int> places;
    for (Message& each : damaged) {
      const int last = static_cast<int>(each.input.size()) - 1;
      places.push_back(dice.between(dice.one_in(2) ? std::max(last - 32, 0) : 0, last));
      each.input[places.back()] ^= 1U << static_cast<unsigned>(dice.between(0, 7));
    }
    run_messages(Mode::open, kind, opened);
    run_messages(Mode::open, kind, damaged);
    for (std::size_t i = 0; i < sealed.size(); ++i) {
      EXPECT_TRUE(opened[i].output == sealed[i].input) << sealed[i].input.size();
      Bytes verdicts(sealed[i].input.size() / chunk_bytes + 1, 1);
      EXPECT_EQ(opened[i].verdicts, verdicts);
      verdicts[places[i] / sealed_chunk_bytes] = 0;
      EXPECT_EQ(damaged[i].verdicts, verdicts);
    }
  }
}

TEST(KeySchedule, EndsAsInFips197AppendixA1) {
  const std::array<std::uint8_t, 16> key{0x2B, 0x7E, 0x15, 0x16, 0x28, 0xAE, 0xD2, 0xA6,
                                         0xAB, 0xF7, 0x15, 0x88, 0x09, 0xCF, 0x4F, 0x3C};
  RoundKeys keys;
  expand(key, keys);
  EXPECT_EQ(keys[43], 0xA60C63B6U);
}

}  // namespace
}  // namespace spillway::aes
