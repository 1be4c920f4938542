#include "io/shared_output.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "io/report.hpp"

namespace spillway::detail {

bool ranks_see_descriptors(Communicator& comm, int creators) {
  if (comm.size() == 1 || comm.node_size() < comm.size()) return comm.size() == 1;
  struct Sign {
    int process;
    int descriptor;
    dev_t device;
    ino_t inode;
  };
  const File probe(memfd_create("spillway-probe", MFD_CLOEXEC), "a probe");
  struct stat facts{};
  if (probe) fstat(probe.descriptor(), &facts);
  const auto is_seen = [](const Sign& sign) {
    struct stat seen{};
    return stat(fmt::format("/proc/{}/fd/{}", sign.process, sign.descriptor).c_str(), &seen) == 0 &&
           seen.st_dev == sign.device && seen.st_ino == sign.inode;
  };
  const Sign mine{getpid(), probe.descriptor(), facts.st_dev, facts.st_ino};
  const std::vector<Sign> signs = comm.gather_values(mine);
  return !comm.any(!std::ranges::all_of(std::span(signs).first(creators), is_seen));
}

std::unique_ptr<Writer> join_draft(const std::string& location, const std::filesystem::path& path) {
  try {
    return std::make_unique<Writer>(location, in_quotes(path));
  } catch (const FileError& error) {
    throw FileError(
        fmt::format("{}.\nAn output's folder must be shared by all ranks.", error.what()));
  }
}

SharedOutput::SharedOutput(Communicator& comm, const Options& options, const Request& request)
    : SharedOutput(comm, request) {
  SaveOptions saving = request.options;
  saving.replace = saving.replace || options.force.value_or(false);
  const std::string topic = fmt::format("create {} for {} bytes", in_quotes(path_), data_bytes_);
  comm.together(topic);
  const bool nameless = ranks_see_descriptors(comm, 1);
  std::array<Word, 1> offset{};
  comm.together(topic, [&] {
    if (comm.rank() != 0) return;
    check_not_a_record(options, path_);
    const Spanning span(comm.recorder.get(), SpanKind::file, "create");
    draft_ = std::make_unique<Draft>(path_, saving, nameless);
    draft_->file().grow(data_bytes_);  // Refuses a file that cannot fit before anything is written.
    if (request.header) offset[0] = request.header(*draft_);
    draft_->file().grow(offset[0] + data_bytes_);
  });
  comm.combine(offset, Combine::max);
  data_offset_ = offset[0];
  const std::string location = comm.broadcast(draft_ ? draft_->location() : "");
  comm.together("open the output", [&] {
    writer_ =
        draft_ ? std::make_unique<Writer>(location, in_quotes(path_)) : join_draft(location, path_);
  });
}

void SharedOutput::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  comm_->together("write bytes", [&] {
    if (!draft_) return;
    const Spanning span(comm_->recorder.get(), SpanKind::file, "write", bytes.size());
    write_own(offset, bytes);
  });
}

void SharedOutput::write_own(std::uint64_t offset, std::span<const std::byte> bytes) const {
  if (writer_) writer_->write(offset, bytes.data(), bytes.size());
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
