// AES-CTR by table look-ups in shared memory, whose rate is what limits it.
//
// Each lane has its own copy of the tables in its own bank, so no look-up conflicts. And a thread's
// counters differ in one byte only, so that 15 look-ups of the first round and 12 of the second are
// done once for a run of blocks (counter-mode caching).

#include "aes/ctr_gpu.hpp"

#include <algorithm>

#include "spillway/error.hpp"

namespace spillway::aes {

#if SPILLWAY_CUDA_SOURCE
namespace {

constexpr int threads = 1024;
constexpr int lanes = 256;      // Threads that share a run: the values of the counter's last byte.
constexpr int run_length = 32;  // Values of the byte before it.
constexpr int run_blocks = lanes * run_length;

/// Four rotations of the round table take 128 KiB. Smaller GPUs keep two and rotate.
template <int Rotations>
class Tables {
 public:
  static constexpr int bytes = Rotations * 256 * 32 * 4;

  __device__ explicit Tables(const RoundTable& table) : lane_offset_(threadIdx.x % 32 * 4) {
    extern __shared__ std::uint32_t words[];
    // A row of 256 bytes holds one entry of two tables for 32 lanes.
    for (int i = threadIdx.x; i < bytes / 4; i += threads) {
      const std::uint32_t entry = table[i / 64 % 256];
      words[i] = __funnelshift_l(entry, entry, 8 * (i / 16384 * 2 + i / 32 % 2));
    }
    __syncthreads();
    base_ = reinterpret_cast<const char*>(words);
  }

  /// What byte `Row` of `column` adds to a column of the next round.
  template <int Row>
  [[nodiscard]] __device__ std::uint32_t at(std::uint32_t column) const {
    constexpr int table = Row % Rotations;
    const std::uint32_t offset = __byte_perm(column, lane_offset_, 0x5504 | Row << 4);
    const std::uint32_t entry = *reinterpret_cast<const std::uint32_t*>(
        base_ + (table / 2 * 65536 + table % 2 * 128) + offset);
    return Row == table ? entry : __byte_perm(entry, 0, 0x1032);
  }

  __device__ void round(std::uint32_t (&s)[4], const std::uint32_t* key) const {
    std::uint32_t next[4];
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      next[c] = at<0>(s[c]) ^ at<1>(s[(c + 1) % 4]) ^ at<2>(s[(c + 2) % 4]) ^
                at<3>(s[(c + 3) % 4]) ^ key[c];
    }
#pragma unroll
    for (int c = 0; c < 4; ++c) s[c] = next[c];
  }

  /// Column `c` of the last round, which has no MixColumns: each entry holds the plain S-box too.
  [[nodiscard]] __device__ std::uint32_t last(const std::uint32_t (&s)[4], int c) const {
    return __byte_perm(__byte_perm(at<0>(s[c]), at<1>(s[(c + 1) % 4]), 0x0061),
                       __byte_perm(at<2>(s[(c + 2) % 4]), at<3>(s[(c + 3) % 4]), 0x4300), 0x7610);
  }

 private:
  const char* base_;
  std::uint32_t lane_offset_;
};

__device__ std::uint32_t big_endian(std::uint64_t word) {
  return __byte_perm(static_cast<std::uint32_t>(word), 0, 0x0123);
}

/// `aligned` is a multiple of `run_blocks`, and stands `skipped` blocks before `blocks`.
template <int Rounds, int Rotations>
__global__ void __launch_bounds__(threads)
    ctr_kernel(uint4* blocks, std::int64_t count, Counter aligned, int skipped,
               const __grid_constant__ RoundKeys keys, const __grid_constant__ RoundTable table) {
  const Tables<Rotations> t(table);
  const std::uint32_t* key = keys.words.data();
  constexpr int runs_at_once = threads / lanes;
  for (std::int64_t run = blockIdx.x * runs_at_once + threadIdx.x / lanes;
       run * run_blocks < skipped + count; run += std::int64_t{gridDim.x} * runs_at_once) {
    const std::int64_t first = run * run_blocks + threadIdx.x % lanes;
    const Counter counter = aligned.plus(first);
    std::uint32_t fixed[4] = {
        big_endian(counter.high >> 32U) ^ key[0], big_endian(counter.high) ^ key[1],
        big_endian(counter.low >> 32U) ^ key[2], big_endian(counter.low) ^ key[3]};
    // The changing byte is row 2 of column 3. Round 1 spreads it over column 1, and round 2 over
    // one look-up in each column. Those look-ups are taken out again here.
    const std::uint32_t column3 = fixed[3];
    t.round(fixed, key + 4);
    const std::uint32_t column1 = fixed[1];
    const std::uint32_t rest_of_column1 = column1 ^ t.template at<2>(column3);
    t.round(fixed, key + 8);
    fixed[0] ^= t.template at<1>(column1);
    fixed[1] ^= t.template at<0>(column1);
    fixed[2] ^= t.template at<3>(column1);
    fixed[3] ^= t.template at<2>(column1);

#pragma unroll 1
    for (std::uint32_t step = 0; step < run_length; ++step) {
      const std::int64_t index = first + step * lanes - skipped;
      if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(count)) continue;
      const uint4 data = blocks[index];
      const std::uint32_t changed = rest_of_column1 ^ t.template at<2>(column3 ^ (step << 16U));
      std::uint32_t s[4] = {
          fixed[0] ^ t.template at<1>(changed), fixed[1] ^ t.template at<0>(changed),
          fixed[2] ^ t.template at<3>(changed), fixed[3] ^ t.template at<2>(changed)};
#pragma unroll
      for (int round = 3; round < Rounds; ++round) t.round(s, key + 4 * round);
      constexpr int end = 4 * Rounds;
      blocks[index] = {data.x ^ t.last(s, 0) ^ key[end], data.y ^ t.last(s, 1) ^ key[end + 1],
                       data.z ^ t.last(s, 2) ^ key[end + 2], data.w ^ t.last(s, 3) ^ key[end + 3]};
    }
  }
}

/// False if the GPU has too little shared memory.
template <int Rotations>
bool launch(Block* blocks, std::int64_t count, const RoundKeys& keys, Counter start,
            cudaStream_t stream, int multiprocessors) {
  auto* kernel = keys.rounds == 10 ? &ctr_kernel<10, Rotations> : &ctr_kernel<14, Rotations>;
  if (keys.rounds == 12) kernel = &ctr_kernel<12, Rotations>;
  constexpr int bytes = Tables<Rotations>::bytes;
  if (cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) !=
      cudaSuccess) {
    cudaGetLastError();
    return false;
  }
  const auto skipped = static_cast<int>(start.low % run_blocks);
  const std::int64_t wanted = (skipped + count - 1) / (std::int64_t{threads} * run_length) + 1;
  kernel<<<std::min<std::int64_t>(wanted, multiprocessors), threads, bytes, stream>>>(
      reinterpret_cast<uint4*>(blocks), count, Counter{start.high, start.low - skipped}, skipped,
      keys, round_table());
  return true;
}

}  // namespace

void ctr_on_gpu(Block* blocks, std::int64_t count, const RoundKeys& keys, Counter start,
                CUstream_st* stream, int multiprocessors, bool small_tables) {
  if ((small_tables || !launch<4>(blocks, count, keys, start, stream, multiprocessors)) &&
      !launch<2>(blocks, count, keys, start, stream, multiprocessors)) {
    throw DeviceError(
        "this GPU cannot run the AES kernel, which needs 64 KiB of shared memory and "
        "a build for its architecture");
  }
}

#else

void ctr_on_gpu(Block* /*blocks*/, std::int64_t /*count*/, const RoundKeys& /*keys*/,
                Counter /*start*/, CUstream_st* /*stream*/, int /*multiprocessors*/,
                bool /*small_tables*/) {
  throw DeviceError("this build has no CUDA");
}

#endif

}  // namespace spillway::aes
