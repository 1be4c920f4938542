#include "runtime/shared_output.hpp"

#include <array>

#include "base/text.hpp"
#include "runtime/report.hpp"

namespace spillway::detail {

SharedOutput::SharedOutput(Resources& resources, const std::filesystem::path& path,
                           SaveOptions options, std::uint64_t data_bytes, const Header& header)
    : comm_(&resources.comm), path_(path), data_bytes_(data_bytes) {
  if (resources.dry_ranks > 0) return;
  options.replace = options.replace || resources.options.force.value_or(false);
  const std::string label = in_quotes(path);
  std::string location;
  for (bool nameless = comm_->node_size() == comm_->size();; nameless = false) {
    std::array<Word, 3> facts{};
    comm_->together(concat("create ", label, " for ", data_bytes, " bytes"), [&] {
      if (comm_->rank() != 0) return;
      check_not_a_record(resources.options, path);
      const Spanning span(comm_->recorder.get(), SpanKind::file, "create");
      draft_.reset();
      draft_ = std::make_unique<Draft>(path, options, nameless);
      draft_->file().grow(
          data_bytes);  // Refuses a file that cannot fit before anything is written.
      const std::uint64_t offset = header ? header(*draft_) : 0;
      draft_->file().grow(offset + data_bytes);
      facts = {offset, draft_->file().status().st_dev, draft_->file().status().st_ino};
      location = draft_->location();
    });
    comm_->combine(facts, Combine::max);
    location = comm_->broadcast(location);
    data_offset_ = facts[0];
    if (!nameless) break;
    // Ranks in containers of their own do not see rank 0's descriptors.
    struct stat seen{};
    std::array<Word, 1> blind{stat(location.c_str(), &seen) != 0 || seen.st_dev != facts[1] ||
                                      seen.st_ino != facts[2]
                                  ? 1U
                                  : 0U};
    comm_->combine(blind, Combine::max);
    if (blind[0] == 0) break;
  }
  comm_->together("open the output", [&] {
    try {
      writer_ = std::make_unique<Writer>(location, label);
    } catch (const FileError& error) {
      if (comm_->rank() == 0) throw;
      throw FileError(concat(error.what(), ".\nAn output's folder must be shared by all ranks."));
    }
  });
}

void SharedOutput::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  comm_->together("write bytes", [&] {
    if (!draft_) return;
    const Spanning span(comm_->recorder.get(), SpanKind::file, "write", bytes.size());
    writer_->write(offset, bytes.data(), bytes.size());
  });
}

void SharedOutput::commit() {
  if (!writer_) return;
  comm_->together("sync the output", [&] {
    const Spanning span(comm_->recorder.get(), SpanKind::file, "sync");
    writer_->finish();
  });
  comm_->together("publish the output", [&] {
    if (!draft_) return;
    const Spanning span(comm_->recorder.get(), SpanKind::file, "sync");
    draft_->publish();
  });
}

}  // namespace spillway::detail
