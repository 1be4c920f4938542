// A thread's counters differ in a byte or two only, so that most look-ups of the first two rounds
// are done once for a run of blocks (counter-mode caching).

#include "aes/cipher/gpu/kernels.hpp"

#include "spillway/error.hpp"
#include "spillway/kernel.hpp"

#if SPILLWAY_CUDA_SOURCE
#include "aes/cipher/gpu/ghash.hpp"
#endif

namespace spillway::aes {

#if SPILLWAY_CUDA_SOURCE
namespace {

using namespace gpu;

/// Calls `use(segment, first, end)` for the block's groups, counted from each segment's first.
template <class Use>
__device__ void for_own_groups(const Work& work, const Use& use) {
  const std::uint64_t end = work.groups * (blockIdx.x + 1) / gridDim.x;
  for (std::uint64_t group = work.groups * blockIdx.x / gridDim.x; group < end;) {
    const Segment* segment = &work.segment_of(group);
    const bool is_last = segment + 1 == work.segments + work.count;
    const std::uint64_t stop = is_last ? end : std::min(end, segment[1].first_group);
    use(*segment, group - segment->first_group, stop - segment->first_group);
    group = stop;
  }
}

template <int Rotations>
__global__ void __launch_bounds__(threads, 1)
    ctr_kernel(const Work work, const __grid_constant__ RoundTable table) {
  const Rounds<Rotations> t(table);
  for_own_groups(work, [&](const Segment& segment, std::uint64_t group, std::uint64_t end) {
    const Schedule keys(segment);
    const std::uint64_t skipped = skipped_blocks(Mode::ctr, segment);
    const std::uint64_t count = whole_blocks(segment.bytes) / block_bytes;
    const Counter round{segment.start.high, segment.start.low - skipped};
    const std::byte* in = work.in + segment.in;
    std::byte* out = work.out + segment.out;
    for (; group < end; ++group) {
      const std::uint64_t first = group * group_blocks + threadIdx.x;
      // The changing byte is row 2 of column 3. Round 1 spreads it over column 1, and round 2 over
      // one look-up in each column. Those look-ups are taken out again here.
      const State start = state_of(round.plus(first)) ^ keys.key[0];
      const State once = t.round(start, keys.key[1]);
      const auto spread = [&](std::uint32_t column1) {
        return State{{t.template at<1>(column1), t.template at<0>(column1),
                      t.template at<3>(column1), t.template at<2>(column1)}};
      };
      const std::uint32_t rest_of_column1 = once[1] ^ t.template at<2>(start[3]);
      const State rest = t.round(once, keys.key[2]) ^ spread(once[1]);
#pragma unroll 1
      for (std::uint32_t step = 0; step < group_blocks; step += threads) {
        const std::uint64_t index = first + step - skipped;
        if (index >= count) continue;
        const State data = State::load(in + index * block_bytes);
        const State twice =
            rest ^ spread(rest_of_column1 ^ t.template at<2>(start[3] ^ step << 8U));
        (data ^ t.template finish<3>(twice, keys)).store(out + index * block_bytes);
      }
    }
  });
}

template <int Rotations>
__global__ void __launch_bounds__(threads, 1)
    cbc_decrypt_kernel(const Work work, const __grid_constant__ RoundTable table) {
  const Rounds<Rotations, true> t(table);
  for_own_groups(work, [&](const Segment& segment, std::uint64_t group, std::uint64_t end) {
    const Schedule keys(segment);
    const std::uint64_t stop = std::min(segment.bytes, end * group_blocks * block_bytes);
    const std::byte* in = work.in + segment.in;
    std::byte* out = work.out + segment.out;
#pragma unroll 1
    for (std::uint64_t at = (group * group_blocks + threadIdx.x) * block_bytes; at < stop;
         at += threads * block_bytes) {
      const State before = State::load(in + at - block_bytes);
      (before ^ t.template finish<1>(State::load(in + at) ^ keys.key[0], keys)).store(out + at);
    }
  });
}

/// The key stream of one GCM nonce, for counters under 2^16. Their two bytes are rows 2 and 3 of
/// column 3, which round 1 spreads over columns 1 and 0.
template <int Rotations>
class KeyStream {
 public:
  /// It reads the first three keys from memory, to leave their registers free.
  __device__ KeyStream(const Rounds<Rotations>& t, const Segment& segment, const Counter& nonce)
      : t_(t) {
    const State start = state_of(nonce) ^ State::load(segment.round_keys.data());
    const State once = t.round(start, State::load(&segment.round_keys[4]));
    column3_ = start[3];
    rest_of_column0_ = once[0] ^ t.template at<3>(column3_);
    rest_of_column1_ = once[1] ^ t.template at<2>(column3_);
    rest_ = t.round(once, State::load(&segment.round_keys[8])) ^ spread(once[0], once[1]);
  }

  [[nodiscard]] __device__ State block(std::uint32_t counter, const Schedule& keys) const {
    const std::uint32_t column3 = column3_ ^ big_endian(counter);
    return t_.template finish<3>(rest_ ^ spread(rest_of_column0_ ^ t_.template at<3>(column3),
                                                rest_of_column1_ ^ t_.template at<2>(column3)),
                                 keys);
  }

 private:
  [[nodiscard]] __device__ State spread(std::uint32_t column0, std::uint32_t column1) const {
    return {{t_.template at<0>(column0) ^ t_.template at<1>(column1),
             t_.template at<3>(column0) ^ t_.template at<0>(column1),
             t_.template at<2>(column0) ^ t_.template at<3>(column1),
             t_.template at<1>(column0) ^ t_.template at<2>(column1)}};
  }

  Rounds<Rotations> t_;
  std::uint32_t column3_;
  std::uint32_t rest_of_column0_;
  std::uint32_t rest_of_column1_;
  State rest_;
};

__device__ State first_bytes(State block, int bytes) {
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    block[c] &= __funnelshift_lc(0xFFFFFFFF, 0, 8 * std::max(bytes - 4 * c, 0));
  }
  return block;
}

/// One chunk by one warp. Returns the tag on every lane.
template <int Rotations, class Hash>
__device__ State gcm_chunk(bool seal, const KeyStream<Rotations>& stream, const Schedule& keys,
                           const Hash& hash, const std::byte* in, std::byte* out, int bytes) {
  // The hash ends with a block that holds the length. Its lane encrypts counter 1, the tag's mask.
  const int blocks = (bytes + 15) / 16;
  State sum{};
  State pad{};
#pragma unroll 1
  for (int i = threadIdx.x % 32; i <= blocks; i += 32) {
    const State data = i < blocks ? State::load(in + 16 * i) : State{};
    sum = hash.advance(sum);
    pad = stream.block(i < blocks ? i + 2 : 1, keys);
    const State result = data ^ pad;
    State hashed = seal ? result : data;
    if (i < blocks) result.store(out + 16 * i);
    if (16 * i + 16 > bytes) {
      hashed = i < blocks ? first_bytes(hashed, bytes - 16 * i)
                          : State{{0, 0, 0, big_endian(8 * bytes)}};
    }
    sum = sum ^ hashed;
  }
  __syncwarp();  // The tag overwrites the end of a short last block.
  return hash.finish(sum, blocks + 1) ^ from_lane(pad, blocks % 32);
}

template <int Rotations, bool Tabled>
__global__ void __launch_bounds__(threads, 1)
    gcm_kernel(const Work work, const __grid_constant__ RoundTable table, bool seal) {
  using Hash = Ghash<Tabled, Rounds<Rotations>::bytes>;
  const Rounds<Rotations> t(table);
  const unsigned lane = threadIdx.x % 32;
  for_own_groups(work, [&](const Segment& segment, std::uint64_t group, std::uint64_t end) {
    const Hash hash(KeyStream(t, segment, {}).block(0, Schedule(segment)));
    const Schedule keys(segment);
    const std::uint64_t stop = std::min(end * group_chunks, segment.chunks);
    for (std::uint64_t chunk = group * group_chunks + threadIdx.x / 32; chunk < stop;
         chunk += group_chunks) {
      const int bytes = static_cast<int>(segment.bytes_of_chunk(chunk));
      const std::byte* in = work.in + segment.in + chunk * (chunk_bytes + (seal ? 0 : tag_bytes));
      std::byte* out = work.out + segment.out + chunk * (chunk_bytes + (seal ? tag_bytes : 0));
      const KeyStream stream(t, segment, segment.start.of_chunk(segment.first_chunk + chunk));
      const State tag = gcm_chunk(seal, stream, keys, hash, in, out, bytes);
      const auto mine =
          static_cast<std::byte>((lane & 8U) == 0 ? __byte_perm(tag[0], tag[1], lane % 8)
                                                  : __byte_perm(tag[2], tag[3], lane % 8));
      if (seal) {
        if (lane < tag_bytes) out[bytes + lane] = mine;
      } else {
        const bool authentic = __all_sync(all_lanes, in[bytes + lane % 16] == mine) != 0;
        if (lane == 0) work.verdicts[segment.verdicts + chunk] = static_cast<std::byte>(authentic);
      }
    }
  });
  __syncthreads();
  for (int at = 16 * threadIdx.x; at < Hash::bytes; at += 16 * threads) {  // It gives H away.
    State{}.store(shared_memory() + Rounds<Rotations>::bytes + at);
  }
}

/// False if the GPU has too little shared memory.
template <class... Parameters, class... Arguments>
bool launch(void (*kernel)(Work, Parameters...), std::size_t bytes, const Work& work,
            const Gpu& gpu, const Arguments&... arguments) {
  if (bytes > gpu.shared_bytes) return false;
  // A failure stays standing, and the runtime reports it.
  if (cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           static_cast<int>(bytes)) == cudaSuccess) {
    kernel<<<std::min<std::uint64_t>(work.groups, gpu.multiprocessors), threads, bytes,
             gpu.stream>>>(work, arguments...);
  }
  return true;
}

bool launch_best(Mode mode, const Work& work, const Gpu& gpu) {
  constexpr std::size_t large = Rounds<4>::bytes;
  constexpr std::size_t small = Rounds<2>::bytes;
  constexpr std::size_t hash = Ghash<true, 0>::bytes;
  if (mode == Mode::ctr) {
    return launch(ctr_kernel<4>, large, work, gpu, round_table()) ||
           launch(ctr_kernel<2>, small, work, gpu, round_table());
  }
  if (mode == Mode::cbc_decrypt) {
    return launch(cbc_decrypt_kernel<4>, large, work, gpu, inverse_round_table()) ||
           launch(cbc_decrypt_kernel<2>, small, work, gpu, inverse_round_table());
  }
  if (mode == Mode::cbc_encrypt) throw UsageError("CBC encryption cannot run on a GPU");
  const bool seal = mode == Mode::seal;
  return launch(gcm_kernel<4, true>, large + hash, work, gpu, round_table(), seal) ||
         launch(gcm_kernel<2, true>, small + hash, work, gpu, round_table(), seal) ||
         launch(gcm_kernel<2, false>, small, work, gpu, round_table(), seal);
}

}  // namespace

void run_on_gpu(Mode mode, const Work& work, const Gpu& gpu) {
  if (work.groups > 0 && !launch_best(mode, work, gpu)) {
    throw DeviceError("this GPU cannot run the AES kernels, which need 64 KiB of shared memory");
  }
}

#else

void run_on_gpu(Mode /*mode*/, const Work& /*work*/, const Gpu& /*gpu*/) {
  throw DeviceError("this build has no CUDA");
}

#endif

}  // namespace spillway::aes
