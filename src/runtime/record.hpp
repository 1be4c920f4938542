#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/excerpt.hpp"
#include "runtime/version.hpp"
#include "spillway/detail/call.hpp"

namespace spillway::detail {

class Checksum;
class SharedOutput;

/// Where the cells of a saved array go.
struct Sink {
  std::weak_ptr<SharedOutput> file;  ///< Expired if the program has given the file up.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::shared_ptr<SharedOutput> to_commit{};  ///< Set if the file is complete with this array.
  std::shared_ptr<Excerpt> excerpt{};         ///< Set if they go to the program and not to a file.
  std::shared_ptr<Checksum> checksum{};       ///< Set if they are to be summed up too.
};

/// A launch that waits for its pass.
struct Record {
  enum class Kind : std::uint8_t { kernel, copy, sample, save };

  struct Use {
    std::shared_ptr<Version> input;
    std::shared_ptr<Version> output;
    std::optional<Stencil> stencil{};
    int constants = plan::none;  ///< The table that holds its edges' constants.
    int argument = 0;

    [[nodiscard]] const Version& version() const { return input ? *input : *output; }
  };

  Kind kind = Kind::kernel;
  Call call;  ///< With a box, and with its arrays moved to `uses`.
  std::vector<Use> uses;
  std::weak_ptr<Outcome> outcome;  ///< Expired if nobody can ask for it.
  Sink sink;
  bool checked = false;  ///< Its reads are compared with their reach.

  /// What its tables, accumulators and check take on the device.
  [[nodiscard]] std::size_t small_bytes() const;
};

/// Checks `call` and gives the arrays that it writes their new versions. Returns its record, after
/// those of any copies that it needs. Throws UsageError, and then has changed nothing.
[[nodiscard]] std::vector<Record> make_records(Call call, const Engine& engine);

/// A record of the library's own that reads all of `version`.
[[nodiscard]] Record make_reading(Record::Kind kind, std::string name,
                                  const std::shared_ptr<Version>& version);

/// Records the writing of all of `array` to `sink`.
Promise record_sink(const Handle& array, Sink sink);

}  // namespace spillway::detail
