#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "graph/record.hpp"
#include "plan/chain.hpp"

namespace spillway::detail {

/// The launches that are recorded and have not run.
class Backlog {
 public:
  void append(Record record);

  [[nodiscard]] std::vector<Record>& records() { return records_; }

  /// True when it holds as much as is worth looking ahead at, or much memory, or many open files.
  [[nodiscard]] bool full() const;

  /// Drops the launches whose results nobody can see, and the copies that nobody could miss.
  void prune();

  /// Brings each family's launches together, as `order_by_family` does.
  void group(const Outcome* wanted);

  /// The outcome of the pending save to a file of this name, in whatever folder; or null.
  [[nodiscard]] std::shared_ptr<Outcome> save_to(const std::filesystem::path& path);

  /// Forgets the first `count` records.
  void pop(std::size_t count);

  struct Snapshot {
    plan::Chain chain;
    std::vector<std::weak_ptr<Version>> versions;  ///< By their numbers in the chain.
  };

  /// The planner's view. It refers to the names in the records, and has its own partitions.
  [[nodiscard]] Snapshot snapshot();

 private:
  void recount();

  std::vector<Record> records_;
  std::size_t small_bytes_ = 0;
  std::size_t open_files_ = 0;
  std::uint64_t walks_ = 0;
};

}  // namespace spillway::detail
