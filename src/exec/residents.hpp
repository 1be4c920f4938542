#pragma once

#include <cstdint>
#include <memory>

#include "exec/keeper.hpp"

namespace spillway::detail {

/// Moves the cells of a live run between the tiers.
class Residents final : public Keeper {
 public:
  /// `tiers` and `machine` must outlive it.
  Residents(Tiers& tiers, const plan::Machine& machine, int rank)
      : Keeper(machine), tiers_(&tiers), rank_(rank) {}

  [[nodiscard]] Tiers& tiers() const { return *tiers_; }

  /// Makes `buffer`, which stores `box`, the version's home.
  void admit(const std::shared_ptr<Version>& version, std::shared_ptr<DeviceBuffer> buffer,
             const Box3& box);

  /// Gives `version` the home that another has had.
  void inherit(const std::shared_ptr<Version>& version, Home home) {
    note(version);
    version->home = std::move(home);
  }

  /// Waits until it is done.
  void copy(const Home& from, const Home& to, const Dense& cells) const;

 private:
  [[nodiscard]] plan::Tenant tenant_of(const std::shared_ptr<Version>& version) const override;
  [[nodiscard]] std::uint64_t share_bytes(const Version& version) const override {
    return version.share(rank_).bytes();
  }
  [[nodiscard]] std::uint64_t device_room() const override { return tiers_->device_pool.room(); }
  [[nodiscard]] std::uint64_t host_room() const override { return tiers_->host.room(); }
  void keep_free(std::uint64_t bytes) override { tiers_->device_pool.keep_free(bytes); }
  void settle(const std::shared_ptr<Version>& version, std::uint64_t on_device) override;
  void house(const std::shared_ptr<Version>& version, std::uint64_t on_device) override;
  void drop_copy(const std::shared_ptr<Version>& version) override { version->home.keep_copy({}); }

  Tiers* tiers_;
  int rank_;
};

}  // namespace spillway::detail
