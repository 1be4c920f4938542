#include "spillway/files.hpp"

#include <unistd.h>

#include <array>

#include "api/engine.hpp"
#include "io/draft.hpp"
#include "io/npy.hpp"
#include "io/report.hpp"
#include "io/writer.hpp"

namespace spillway {
namespace {

constexpr std::int64_t nanoseconds = 1'000'000'000;

/// Wraps past the year 2262, and still tells two times apart.
std::int64_t since_1970(const timespec& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * nanoseconds +
                                   time.tv_nsec);
}

}  // namespace

FileStamp FileStamp::of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), since_1970(status.st_mtim),
          since_1970(status.st_ctim)};
}

InputFile::InputFile(const std::filesystem::path& path)
    : file_(std::make_shared<detail::File>(detail::File::open_to_read(path))) {}

FileStamp InputFile::stamp() const { return FileStamp::of(file_->status()); }

void InputFile::read(std::uint64_t offset, std::span<std::byte> to) const {
  file_->read(offset, to.data(), to.size());
}

void InputFile::check_unchanged(const FileStamp& before) const {
  std::byte more{};
  const bool longer = pread(file_->descriptor(), &more, 1, static_cast<off_t>(before.bytes)) > 0;
  if (stamp() != before) throw FileError(file_->label() + " was changed while it was being read");
  if (longer) throw FileError(file_->label() + " has more bytes than its size says");
}

NpyLayout read_npy_layout(const std::filesystem::path& path) {
  const detail::ArrayFile array = detail::open_npy_file(path);
  return {array.info, array.offset, array.swap_bytes, array.fortran_order};
}

std::string npy_header(const FileInfo& info) { return detail::make_npy_header(info); }

struct DraftFile::State {
  std::optional<detail::Draft> draft;      ///< Only on the rank that created it.
  std::unique_ptr<detail::Writer> writer;  ///< Not worth its cost for a small file.
  bool sync_folder = true;
  std::shared_ptr<detail::Recorder> recorder;
};

DraftFile::DraftFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
DraftFile::DraftFile(DraftFile&&) noexcept = default;
DraftFile& DraftFile::operator=(DraftFile&&) noexcept = default;
DraftFile::~DraftFile() = default;

void DraftFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  if (!state_) throw UsageError("a DraftFile is used after its commit");
  if (state_->writer) return state_->writer->write(offset, bytes.data(), bytes.size());
  if (state_->draft) state_->draft->file().write(offset, bytes.data(), bytes.size());
}

std::string DraftFile::invitation() const {
  if (!state_ || !state_->draft) throw UsageError("only a DraftFile's creator can invite others");
  return state_->draft->location();
}

void DraftFile::commit(std::optional<std::int64_t> modified) {
  if (!state_) throw UsageError("a DraftFile is used after its commit");
  const std::unique_ptr<State> state = std::move(state_);
  const detail::Spanning span(state->recorder.get(), detail::SpanKind::file, "sync");
  if (state->writer) state->writer->finish();
  state->writer.reset();
  if (!state->draft) return;
  if (modified) {
    const std::int64_t fraction = (*modified % nanoseconds + nanoseconds) % nanoseconds;
    const std::array<timespec, 2> times{
        {{0, UTIME_OMIT}, {(*modified - fraction) / nanoseconds, fraction}}};
    if (futimens(state->draft->file().descriptor(), times.data()) != 0) {
      throw detail::system_error("set the time of", state->draft->file().label(), errno);
    }
  }
  state->draft->publish(state->sync_folder);
}

Drafts::Drafts(Runtime& runtime) : options_(runtime.engine()->options()) {
  detail::Engine& engine = *runtime.engine();
  engine.require_usable();
  engine.executor().require_live("make draft files");
  engine.comm().together("prepare for draft files");
  recorder_ = engine.comm().recorder;
  see_each_other_ = detail::ranks_see_descriptors(engine.comm(), engine.comm().size());
}

DraftFile Drafts::create(const std::filesystem::path& path, const DraftOptions& options) const {
  detail::check_not_a_record(options_, path);
  auto state = std::make_unique<DraftFile::State>();
  state->sync_folder = options.sync_folder;
  state->recorder = recorder_;
  const detail::Spanning span(recorder_.get(), detail::SpanKind::file, "create");
  const SaveOptions saving{.replace = options.replace || options_.force.value_or(false),
                           .mode = options.mode};
  const detail::Draft& draft =
      state->draft.emplace(path, saving, !options.shared || see_each_other_);
  if (options.bytes) draft.file().grow(*options.bytes);
  if (options.bytes > MiB)
    state->writer = std::make_unique<detail::Writer>(draft.location(), draft.file().label());
  return DraftFile(std::move(state));
}

bool Drafts::is_draft_of(std::string_view name, std::string_view target) {
  return detail::Draft::is_temporary_name(name, target);
}

DraftFile Drafts::join(const std::filesystem::path& path, const std::string& invitation) const {
  auto state = std::make_unique<DraftFile::State>();
  state->recorder = recorder_;
  state->writer = detail::join_draft(invitation, path);
  return DraftFile(std::move(state));
}

}  // namespace spillway
