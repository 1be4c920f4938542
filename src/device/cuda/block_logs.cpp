#include "device/cuda/block_logs.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "device/cuda/check.hpp"

namespace spillway::detail {

bool GpuBlockLogs::has_room() const {
  return kept_.size() < 16 && std::ranges::count(kept_, name_, &Kept::name) < 4;
}

BlockLogs* GpuBlockLogs::for_launch(std::string_view name, CUstream_st* stream) {
  if (wanted_ != "all" && wanted_ != name) return nullptr;
  name_ = name;
  stream_ = stream;
  return has_room() ? this : nullptr;
}

BlockLog GpuBlockLogs::take(std::uint64_t blocks, int threads) {
  if (!has_room() || blocks == 0) return {};
  const auto count = static_cast<unsigned>(std::min<std::uint64_t>(blocks, 1U << 18U));
  void* memory = nullptr;
  if (cudaMalloc(&memory, count * sizeof(BlockEntry)) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  auto* entries = static_cast<BlockEntry*>(memory);
  kept_.push_back({name_, blocks, threads, count, {entries, &cudaFree}});
  check(cudaMemsetAsync(entries, 0, count * sizeof(BlockEntry), stream_), "to clear memory");
  return {entries, count};
}

void GpuBlockLogs::write_to(Recorder& recorder) const {
  if (kept_.empty()) {
    recorder.fact(
        "note",
        Details().text(
            "text",
            fmt::format("No launch called \"{}\" has a kernel that logs its blocks.", wanted_)));
  }
  for (const Kept& log : kept_) {
    std::vector<BlockEntry> entries(log.count);
    if (cudaMemcpy(entries.data(), log.entries.get(), log.count * sizeof(BlockEntry),
                   cudaMemcpyDeviceToHost) != cudaSuccess) {
      return;
    }
    std::erase_if(entries, [](const BlockEntry& block) { return block.start == 0; });
    if (entries.empty()) continue;
    const auto first = std::ranges::min(entries, {}, &BlockEntry::start).start;
    std::string table;
    for (const BlockEntry& block : entries) {
      table += std::to_string(block.multiprocessor) + ',' + std::to_string(block.start - first) +
               ',' + std::to_string(std::max(block.end, block.start) - first) + ',' +
               std::to_string(block.busy_threads) + ' ';
    }
    table.pop_back();
    recorder.fact("blocks", Details()
                                .text("text", log.name)
                                .number("threads", log.threads)
                                .number("total", static_cast<double>(log.blocks))
                                .text("table", table));
  }
}

}  // namespace spillway::detail
