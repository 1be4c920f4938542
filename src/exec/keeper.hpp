#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "exec/job.hpp"
#include "plan/residency.hpp"

namespace spillway::detail {

/// Decides, between passes, which tier has how much of each version. A live run and a dry one
/// differ only in how they carry that out. It does not keep the versions alive.
class Keeper {
 public:
  /// `machine` must outlive it.
  explicit Keeper(const plan::Machine& machine) : machine_(&machine) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  virtual ~Keeper() = default;

  /// Sends cells to the host, least recently used first, until the device has `bytes` of room.
  /// A version whose buffer is lent to a pass stays. Throws BudgetError if the host is full.
  void make_room(std::uint64_t bytes);

  /// Drops copies of files until the host has `bytes` of room, or there are none.
  void make_host_room(std::uint64_t bytes);

  /// Before a streamed pass: makes room for its window, shares out the rest of the device, gives
  /// its outputs their homes, and copies into memory the files that will be read again.
  void share_out(const Job& job, std::uint64_t window_bytes);

 protected:
  [[nodiscard]] const plan::Machine& machine() const { return *machine_; }

  /// It has to know every version that has cells on the device.
  void note(const std::shared_ptr<Version>& version);

 private:
  /// `bytes` is 0 if it has no cells in memory or scratch.
  [[nodiscard]] virtual plan::Tenant tenant_of(const std::shared_ptr<Version>& version) const = 0;
  [[nodiscard]] virtual std::uint64_t share_bytes(const Version& version) const = 0;
  [[nodiscard]] virtual std::uint64_t device_room() const = 0;
  [[nodiscard]] virtual std::uint64_t host_room() const = 0;

  /// Resident pages are to leave so much room on the device.
  virtual void keep_free(std::uint64_t /*bytes*/) {}

  /// Moves cells so that `on_device` bytes are resident.
  virtual void settle(const std::shared_ptr<Version>& version, std::uint64_t on_device) = 0;

  /// Gives it a store with so many resident bytes. One that is in a file is read into that.
  virtual void house(const std::shared_ptr<Version>& version, std::uint64_t on_device) = 0;
  virtual void drop_copy(const std::shared_ptr<Version>& version) = 0;

  /// The versions that have cells, and at the same places what they claim.
  struct Census {
    std::vector<std::shared_ptr<Version>> versions;
    std::vector<plan::Tenant> tenants;
  };
  [[nodiscard]] Census take_census();
  [[nodiscard]] Census take_census(const Job& job);
  void add_newcomer(Census& census, const Job& job, int v) const;
  [[nodiscard]] std::uint64_t host_need(const Census& census, std::uint64_t window_bytes) const;

  const plan::Machine* machine_;
  plan::Residency residency_;
  std::vector<std::weak_ptr<Version>> versions_;
};

}  // namespace spillway::detail
