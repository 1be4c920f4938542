#pragma once

// GHASH (NIST SP 800-38D) by a warp. Lane l takes blocks l, l + 32, ... by Horner's rule in H^32,
// and at the end multiplies by the power of H that its last block lacks.

#include <cstdint>

#include "aes/cipher/gpu/rounds.hpp"

namespace spillway::aes::gpu {

inline constexpr unsigned all_lanes = 0xFFFFFFFF;

/// Between a block as it is stored and its polynomial, whose bit i stands for x^i. Its own inverse.
__device__ inline State reflected(const State& s) {
  return {{__brev(big_endian(s[0])), __brev(big_endian(s[1])), __brev(big_endian(s[2])),
           __brev(big_endian(s[3]))}};
}

/// A GPU has no carry-less product. With only every fourth bit set, an ordinary one's carries stay
/// in the gaps.
__device__ inline std::uint64_t carry_less(std::uint32_t a, std::uint32_t b) {
  std::uint64_t product = 0;
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) {
    std::uint64_t part = 0;
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      part ^= std::uint64_t{a & 0x11111111U << i} * (b & 0x11111111U << (k - i) % 4);
    }
    product |= part & 0x1111111111111111ULL << k;
  }
  return product;
}

/// Of two 64-bit polynomials, by Karatsuba's method.
__device__ inline State carry_less(std::uint32_t a0, std::uint32_t a1, std::uint32_t b0,
                                   std::uint32_t b1) {
  const std::uint64_t low = carry_less(a0, b0);
  const std::uint64_t high = carry_less(a1, b1);
  const std::uint64_t middle = carry_less(a0 ^ a1, b0 ^ b1) ^ low ^ high;
  return {{static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(low >> 32U ^ middle),
           static_cast<std::uint32_t>(high ^ middle >> 32U),
           static_cast<std::uint32_t>(high >> 32U)}};
}

/// Of two polynomials, modulo x^128 + x^7 + x^2 + x + 1.
__device__ inline State product(const State& a, const State& b) {
  const State low = carry_less(a[0], a[1], b[0], b[1]);
  const State high = carry_less(a[2], a[3], b[2], b[3]);
  const State middle = carry_less(a[0] ^ a[2], a[1] ^ a[3], b[0] ^ b[2], b[1] ^ b[3]) ^ low ^ high;
  std::uint32_t w[8] = {low[0],
                        low[1],
                        low[2] ^ middle[0],
                        low[3] ^ middle[1],
                        high[0] ^ middle[2],
                        high[1] ^ middle[3],
                        high[2],
                        high[3]};
#pragma unroll
  for (int i = 7; i >= 4; --i) {
    w[i - 4] ^= w[i] ^ w[i] << 1U ^ w[i] << 2U ^ w[i] << 7U;
    w[i - 3] ^= w[i] >> 31U ^ w[i] >> 30U ^ w[i] >> 25U;
  }
  return {{w[0], w[1], w[2], w[3]}};
}

__device__ inline State times_x(const State& a) {
  return {{a[0] << 1U ^ (a[3] >> 31U) * 0x87, __funnelshift_l(a[0], a[1], 1),
           __funnelshift_l(a[1], a[2], 1), __funnelshift_l(a[2], a[3], 1)}};
}

__device__ inline State from_lane(const State& s, unsigned lane) {
  return {{__shfl_sync(all_lanes, s[0], lane), __shfl_sync(all_lanes, s[1], lane),
           __shfl_sync(all_lanes, s[2], lane), __shfl_sync(all_lanes, s[3], lane)}};
}

/// With `Tabled`, the products by H^32 come from a table at `Offset` in shared memory, which has an
/// entry for each value of each of a block's 16 bytes.
template <bool Tabled, int Offset>
class Ghash {
 public:
  static constexpr int bytes = Tabled ? 256 * 16 * 16 : 0;

  /// All the block's threads take part.
  __device__ explicit Ghash(const State& h) : power_(reflected(h)) {
    const unsigned lane = threadIdx.x % 32;
#pragma unroll 1
    for (unsigned known = 1; known < 32; known *= 2) {
      const State more = product(power_, from_lane(power_, known - 1));
      const State mine = from_lane(more, lane % known);
      if (lane >= known) power_ = mine;
    }
    stride_ = from_lane(power_, 31);
    if constexpr (Tabled) fill_table();
  }

  /// `sum` times H^32. Both are as blocks are stored.
  [[nodiscard]] __device__ State advance(const State& sum) const {
    if constexpr (!Tabled) return reflected(product(reflected(sum), stride_));
    // Eight lanes load 16 bytes each at a time. The banks of an entry depend only on its byte's
    // position, so each of the eight goes through the positions in its own order: i XOR its number.
    const std::uint32_t own = threadIdx.x % 8;
    const State words = own >= 4 ? State{{sum[1], sum[0], sum[3], sum[2]}} : sum;
    State result{};
#pragma unroll
    for (std::uint32_t i = 0; i < 16; ++i) {
      const std::uint32_t columns = (i / 4 % 2 == 0 ? 0x30201000 : 0x70605040) ^ own * 0x10101010;
      // 0xC selects the sign of a column, which gives the zeros that __byte_perm cannot.
      const std::uint32_t selector = 0xCC04 | (i ^ own) % 4 << 4U | i % 4;
      std::uint32_t offset = 0;
      asm("prmt.b32 %0, %1, %2, %3;"
          : "=r"(offset)
          : "r"(words[i / 4]), "r"(columns), "r"(selector));
      result = result ^ State::load(shared_memory() + (Offset + i / 8 * 128) + offset);
    }
    return result;
  }

  /// The hash of `blocks` blocks on every lane, from the lanes' sums.
  [[nodiscard]] __device__ State finish(const State& sum, unsigned blocks) const {
    State hash = product(reflected(sum), from_lane(power_, (blocks - 1 - threadIdx.x) % 32));
#pragma unroll
    for (unsigned distance = 16; distance > 0; distance /= 2) {
      hash = hash ^ from_lane(hash, threadIdx.x % 32 ^ distance);
    }
    return reflected(hash);
  }

 private:
  /// A thread makes the eight entries of one position that differ in their lowest three bits.
  __device__ void fill_table() const {
    static_assert(threads == 16 * 32);
    const unsigned position = threadIdx.x % 16;
    const unsigned high = threadIdx.x / 16 * 8;
    State unit;
#pragma unroll
    for (unsigned c = 0; c < 4; ++c) unit[c] = position / 4 == c ? 1U << position % 4 * 8 : 0;
    State term = product(unit, stride_);
    State entries[8] = {};
#pragma unroll
    for (unsigned bit = 0x80; bit > 0; bit /= 2, term = times_x(term)) {
#pragma unroll
      for (unsigned low = 0; low < 8; ++low) {
        if ((bit < 8 ? low & bit : high & bit) != 0) entries[low] = entries[low] ^ term;
      }
    }
    __syncthreads();  // Other warps may still be reading the table of the key before.
#pragma unroll
    for (unsigned low = 0; low < 8; ++low) {
      reflected(entries[low]).store(shared_memory() + Offset + (high + low) * 256 + position * 16);
    }
    __syncthreads();
  }

  State power_;   ///< H^(lane + 1), as a polynomial.
  State stride_;  ///< H^32
};

}  // namespace spillway::aes::gpu
