// NIST's CAVP vectors, as Python's cryptography_vectors package has them.

#include <gtest/gtest.h>

#include <fstream>
#include <map>

#include "apps/aes/messages.hpp"

namespace spillway::aes {
namespace {

using Vector = std::map<std::string, Bytes>;

class Cavp : public testing::Test {
 protected:
  void SetUp() override {
    const char* given = std::getenv("SPILLWAY_AES_VECTORS");
    folder_ = given != nullptr ? given
                               : "/usr/lib/python3/dist-packages/cryptography_vectors/ciphers/AES";
    if (given == nullptr && !exists(folder_)) {
      GTEST_SKIP() << "install python3-cryptography-vectors, or set SPILLWAY_AES_VECTORS";
    }
  }

  /// Of all the files in `mode` whose names start with `prefix`. A bare word is an empty field.
  [[nodiscard]] std::vector<Vector> read(const std::string& mode, const std::string& prefix) const {
    std::vector<Vector> vectors;
    for (const auto& file : std::filesystem::directory_iterator(folder_ / mode)) {
      if (!file.path().filename().string().starts_with(prefix)) continue;
      std::ifstream lines(file.path());
      for (std::string line; std::getline(lines, line);) {
        if (line.empty() || std::isalpha(line[0]) == 0) continue;
        const std::string name = line.substr(0, line.find_first_of(" \r"));
        if (name == "COUNT" || name == "Count") {
          vectors.emplace_back();
          continue;
        }
        Bytes& value = vectors.back()[name];
        for (std::size_t at = name.size() + 3; at + 1 < line.size(); at += 2) {
          value.push_back(std::stoi(line.substr(at, 2), nullptr, 16));
        }
      }
    }
    return vectors;
  }

 private:
  std::filesystem::path folder_;
};

/// SP 800-38D, algorithm 1.
Bytes field_product(const Bytes& x, Bytes v) {
  Bytes z(16);
  for (unsigned bit = 0; bit < 128; ++bit) {
    const bool set = (x[bit / 8] & (0x80U >> (bit % 8))) != 0;
    unsigned carry = 0;
    for (int i = 0; i < 16; ++i) {
      if (set) z[i] ^= v[i];
      v[i] = v[i] / 2 + 0x80 * std::exchange(carry, v[i] % 2);
    }
    v[0] ^= 0xE1 * carry;
  }
  return z;
}

Bytes xored(Bytes a, const Bytes& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] ^= b[i];
  return a;
}

/// The kernels take no associated data. So they hash it as ciphertext before the real one, and this
/// is what then separates their tag from the real one: H times the difference of the length blocks.
Bytes tag_correction(const Vector& vector, const Bytes& h) {
  const std::size_t associated = vector.at("AAD").size();
  const std::size_t secret = vector.at("CT").size();
  const auto lengths =
      Counter{8 * associated, 8 * secret ^ 8 * (whole_blocks(associated) + secret)}.bytes();
  return field_product({lengths.begin(), lengths.end()}, h);
}

void check_gcm(const std::vector<Vector>& vectors, const Gpu& kind) {
  std::vector<Message> hashes;
  std::vector<Message> ciphers;
  std::vector<Message> streams;
  std::vector<Bytes> joined;
  for (const Vector& each : vectors) {
    Bytes& both = joined.emplace_back(each.at("AAD"));
    both.resize(whole_blocks(both.size()));
    both.insert(both.end(), each.at("CT").begin(), each.at("CT").end());
    hashes.push_back({each.at("Key"), Bytes(16), Bytes(16)});
    streams.push_back({each.at("Key"), each.at("IV"), both});
    ciphers.push_back({each.at("Key"), each.at("IV"), each.at("CT")});
    ciphers.back().input.resize(each.at("CT").size() + tag_bytes);
  }
  run_messages(Mode::ctr, kind, hashes);
  run_messages(Mode::open, kind, ciphers);
  run_messages(Mode::seal, kind, streams);
  // Sealed twice, data is itself again, and the second tag is that of the data as ciphertext.
  for (Message& each : streams) each.input.assign(each.output.begin(), each.output.end() - 16);
  run_messages(Mode::seal, kind, streams);

  std::vector<Message> verdicts = streams;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    const Vector& each = vectors[i];
    const Bytes& output = streams[i].output;
    const Bytes correction = tag_correction(each, hashes[i].output);
    // Where the vector's tag is short, the kernel's own makes up the rest.
    Bytes& claimed = verdicts[i].input = output;
    std::ranges::copy(xored(each.at("Tag"), correction), claimed.end() - tag_bytes);
    EXPECT_TRUE(std::equal(joined[i].begin(), joined[i].end(), output.begin()));
    EXPECT_EQ(claimed == output, !each.contains("FAIL"));
    EXPECT_TRUE(each.contains("FAIL") || ciphers[i].output == each.at("PT"));
  }
  run_messages(Mode::open, kind, verdicts);
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    EXPECT_EQ(verdicts[i].verdicts.at(0), vectors[i].contains("FAIL") ? 0 : 1);
  }
}

TEST_F(Cavp, GcmPassesAllVectorsWithANonceOf96Bits) {
  std::vector<Vector> vectors = read("GCM", "gcm");
  std::erase_if(vectors, [](const Vector& each) { return each.at("IV").size() != 12; });
  EXPECT_EQ(vectors.size(), 15'750);
  for (const Gpu& kind : kinds_of_device()) check_gcm(vectors, kind);
}

TEST_F(Cavp, CbcDecryptionPassesTheKnownAnswerAndMultiBlockVectors) {
  const std::vector<Vector> vectors = read("CBC", "CBC");
  EXPECT_EQ(vectors.size(), 2138);
  for (const Gpu& kind : kinds_of_device()) {
    std::vector<Message> messages;
    messages.reserve(vectors.size());
    for (const Vector& each : vectors) {
      messages.push_back({each.at("KEY"), each.at("IV"), each.at("CIPHERTEXT")});
    }
    run_messages(Mode::cbc_decrypt, kind, messages);
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      EXPECT_EQ(messages[i].output, vectors[i].at("PLAINTEXT"));
    }
  }
}

/// NIST tests CTR through the block cipher: each block of plaintext serves as a counter.
TEST_F(Cavp, CtrPassesTheVectorsOfTheBlockCipher) {
  const std::vector<Vector> vectors = read("ECB", "ECB");
  EXPECT_EQ(vectors.size(), 2138);
  std::vector<Message> messages;
  for (const Vector& each : vectors) {
    for (auto at = each.at("PLAINTEXT").begin(); at != each.at("PLAINTEXT").end(); at += 16) {
      const auto expected = each.at("CIPHERTEXT").begin() + (at - each.at("PLAINTEXT").begin());
      messages.push_back({each.at("KEY"), {at, at + 16}, {expected, expected + 16}});
    }
  }
  for (const Gpu& kind : kinds_of_device()) {
    run_messages(Mode::ctr, kind, messages);
    for (const Message& message : messages) EXPECT_EQ(message.output, Bytes(16));
  }
}

}  // namespace
}  // namespace spillway::aes
