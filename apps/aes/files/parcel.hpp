#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "aes/files/conversion.hpp"
#include "spillway/batches.hpp"

namespace spillway::aes {

/// Pieces of files that go through the device together, in one launch.
///
/// Its input is the segments and then the pieces, each after the block that precedes it. Its output
/// is the verdicts and then the pieces.
class Parcel final : public Batch {
 public:
  Parcel(const Job& job, std::size_t bytes);

  /// The smallest buffer that holds a unit.
  [[nodiscard]] static std::size_t least_bytes(const Units& units);

  /// Takes as much of the conversion as fits. False if it had nothing more to give.
  bool take_from(const std::shared_ptr<Conversion>& conversion);

  [[nodiscard]] bool full() const;
  [[nodiscard]] std::uint64_t units() const { return units_; }

  Load fill(std::span<std::byte> host, const std::atomic<bool>& stop) override;
  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override;
  void drain(std::span<const std::byte> host, const std::atomic<bool>& stop) override;

 private:
  struct Item {
    std::shared_ptr<Conversion> conversion;
    Piece piece;
    bool was_read = false;
    std::size_t out = 0;
    std::size_t verdicts = 0;
  };

  const Job* job_;
  std::size_t room_;
  std::uint64_t units_ = 0;
  std::vector<Item> items_;
  int segments_ = 0;
  std::uint64_t groups_ = 0;
};

}  // namespace spillway::aes
