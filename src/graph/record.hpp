#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/version.hpp"
#include "io/sink.hpp"
#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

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

  /// How many words its outcome has.
  [[nodiscard]] std::size_t result_words() const {
    return sink.hyperslab ? sink.hyperslab->words().size() : call.words;
  }
};

/// A record of the library's own that reads all of `version`.
[[nodiscard]] Record make_reading(Record::Kind kind, std::string name,
                                  const std::shared_ptr<Version>& version);

}  // namespace spillway::detail
