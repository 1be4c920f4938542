#pragma once

#include <optional>
#include <span>
#include <string>

#include "spillway/files.hpp"

namespace spillway::apps {

/// A new file of a known size, of which each rank writes some parts. `write` is not collective.
class JointFile {
 public:
  JointFile(Runtime& runtime, const std::string& path, std::uint64_t bytes) : runtime_(&runtime) {
    const Drafts drafts(runtime);
    runtime.agree([&] {
      if (runtime.rank() == 0) file_ = drafts.create(path, {.bytes = bytes, .shared = true});
    });
    const std::string invitation = runtime.gather(file_ ? file_->invitation() : "")[0];
    runtime.agree([&] {
      if (!file_) file_ = drafts.join(path, invitation);
    });
  }

  template <class Range>
  void write(std::uint64_t offset, const Range& values) const {
    if (file_) file_->write(offset, std::as_bytes(std::span(values)));
  }

  void commit() {
    for (const bool creator : {false, true}) {
      runtime_->agree([&] {
        if (file_ && creator == (runtime_->rank() == 0)) file_->commit();
      });
    }
  }

 private:
  Runtime* runtime_;
  std::optional<DraftFile> file_;
};

}  // namespace spillway::apps
