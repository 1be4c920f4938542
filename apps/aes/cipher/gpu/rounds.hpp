#pragma once

// AES rounds by table look-ups in shared memory, whose rate is what limits them. Each lane has its
// own copy of the tables in its own bank, so no look-up conflicts, whatever the key and the data.

#include <cstdint>

#include "aes/cipher/segment.hpp"

namespace spillway::aes::gpu {

inline constexpr int threads = 32 * group_chunks;

/// A block as four columns.
struct State {
  std::uint32_t word[4];

  [[nodiscard]] __device__ static State load(const void* from) {
    const uint4 all = *static_cast<const uint4*>(from);
    return {{all.x, all.y, all.z, all.w}};
  }

  __device__ void store(void* to) const {
    *static_cast<uint4*>(to) = {word[0], word[1], word[2], word[3]};
  }

  __device__ std::uint32_t& operator[](int c) { return word[c]; }
  __device__ std::uint32_t operator[](int c) const { return word[c]; }

  __device__ State operator^(const State& other) const {
    return {{word[0] ^ other[0], word[1] ^ other[1], word[2] ^ other[2], word[3] ^ other[3]}};
  }
};

__device__ inline std::uint32_t big_endian(std::uint64_t word) {
  return __byte_perm(static_cast<std::uint32_t>(word), 0, 0x0123);
}

__device__ inline State state_of(const Counter& counter) {
  return {{big_endian(counter.high >> 32U), big_endian(counter.high),
           big_endian(counter.low >> 32U), big_endian(counter.low)}};
}

__device__ inline char* shared_memory() {
  extern __shared__ uint4 shared_blocks[];
  return reinterpret_cast<char*>(shared_blocks);
}

/// A segment's round keys, in registers.
struct Schedule {
  State key[14];
  State last;
  int rounds;

  __device__ explicit Schedule(const Segment& segment)
      : last(State::load(&segment.round_keys[4 * rounds_for(segment.key_bytes)])),
        rounds(rounds_for(segment.key_bytes)) {
#pragma unroll
    for (int round = 0; round < 14; ++round) {
      key[round] = State::load(&segment.round_keys[4 * round]);
    }
  }
};

/// Four rotations of the round table take 128 KiB. Smaller GPUs keep two and rotate.
template <int Rotations, bool Inverse = false>
class Rounds {
 public:
  static constexpr int bytes = Rotations * 256 * 32 * 4;

  __device__ explicit Rounds(const RoundTable& table) : lane_offset_(threadIdx.x % 32 * 4) {
    // A row of 256 bytes holds one entry of two tables for 32 lanes.
    for (int i = threadIdx.x; i < bytes / 16; i += threads) {
      const std::uint32_t entry = table[i / 16 % 256];
      const std::uint32_t word = __funnelshift_l(entry, entry, 8 * (i / 4096 * 2 + i / 8 % 2));
      State{{word, word, word, word}}.store(shared_memory() + 16 * i);
    }
    __syncthreads();
  }

  /// What byte `Row` of `column` adds to a column of the next round.
  template <int Row>
  [[nodiscard]] __device__ std::uint32_t at(std::uint32_t column) const {
    constexpr int table = Row % Rotations;
    const std::uint32_t offset = __byte_perm(column, lane_offset_, 0x5504 | Row << 4);
    const std::uint32_t entry = *reinterpret_cast<const std::uint32_t*>(
        shared_memory() + (table / 2 * 65536 + table % 2 * 128) + offset);
    return Row == table ? entry : __byte_perm(entry, 0, 0x1032);
  }

  [[nodiscard]] __device__ State round(const State& s, const State& key) const {
    State next;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      next[c] = of<0>(s, c) ^ of<1>(s, c) ^ of<2>(s, c) ^ of<3>(s, c) ^ key[c];
    }
    return next;
  }

  /// Round `First` and all later ones.
  template <int First>
  [[nodiscard]] __device__ State finish(State s, const Schedule& keys) const {
#pragma unroll
    for (int r = First; r < 10; ++r) s = round(s, keys.key[r]);
    if (keys.rounds > 10) {
      s = round(round(s, keys.key[10]), keys.key[11]);
      if (keys.rounds > 12) s = round(round(s, keys.key[12]), keys.key[13]);
    }
    return State{{last(s, 0), last(s, 1), last(s, 2), last(s, 3)}} ^ keys.last;
  }

 private:
  /// The look-up that ShiftRows brings to row `Row` of column `c`.
  template <int Row>
  [[nodiscard]] __device__ std::uint32_t of(const State& s, int c) const {
    return at<Row>(s[(c + (Inverse ? 4 - Row : Row)) % 4]);
  }

  /// The last round has no MixColumns. A forward entry holds the plain S-box as one of its bytes,
  /// and an inverse one as the XOR of all four.
  [[nodiscard]] __device__ std::uint32_t last(const State& s, int c) const {
    const std::uint32_t e[4] = {of<0>(s, c), of<1>(s, c), of<2>(s, c), of<3>(s, c)};
    if constexpr (Inverse) {
      const std::uint32_t low = __byte_perm(e[0], e[1], 0x5140) ^ __byte_perm(e[0], e[1], 0x7362);
      const std::uint32_t high = __byte_perm(e[2], e[3], 0x5140) ^ __byte_perm(e[2], e[3], 0x7362);
      return __byte_perm(low, high, 0x5410) ^ __byte_perm(low, high, 0x7632);
    } else {
      return __byte_perm(__byte_perm(e[0], e[1], 0x0061), __byte_perm(e[2], e[3], 0x4300), 0x7610);
    }
  }

  std::uint32_t lane_offset_;
};

}  // namespace spillway::aes::gpu
