#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/recorder.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// The logs of the first few kernels of the launches that the user has asked to see inside.
/// All calls need the GPU's context.
class GpuBlockLogs final : public BlockLogs {
 public:
  /// `wanted` is a launch's name, or `all`.
  explicit GpuBlockLogs(std::string wanted) : wanted_(std::move(wanted)) {}

  /// This, if the launch that starts now is wanted, and else null.
  [[nodiscard]] BlockLogs* for_launch(std::string_view name, CUstream_st* stream);

  BlockLog take(std::uint64_t blocks, int threads) override;

  /// The GPU must be done with them.
  void write_to(Recorder& recorder) const;

 private:
  struct Kept {
    std::string name;
    std::uint64_t blocks;
    int threads;
    unsigned count;
    std::shared_ptr<BlockEntry> entries;
  };

  [[nodiscard]] bool has_room() const;

  std::string wanted_;
  std::string name_;
  CUstream_st* stream_ = nullptr;
  std::vector<Kept> kept_;
};

}  // namespace spillway::detail
