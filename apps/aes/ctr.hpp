#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

#include "aes/key.hpp"
#include "spillway/array.hpp"
#include "spillway/save.hpp"

namespace spillway::aes {

struct alignas(16) Block {
  std::array<std::uint8_t, 16> bytes;
};

/// XORs block `i` with the encryption of `start + i`, which both encrypts and decrypts.
void apply_ctr(Array<Block, 1>& blocks, const Key& key, Counter start);

/// The same from file to file, in bounded memory and without scratch files.
void apply_ctr(Runtime& runtime, const std::filesystem::path& input,
               const std::filesystem::path& output, const Key& key, Counter start,
               const SaveOptions& saving);

}  // namespace spillway::aes
