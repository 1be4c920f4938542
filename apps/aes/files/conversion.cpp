#include "aes/files/conversion.hpp"

#include <algorithm>

#include "aes/files/guards.hpp"
#include "aes/files/wire.hpp"

namespace spillway::aes {

Conversion::Conversion(Job& job, const Part& part, bool held)
    : job_(&job),
      part_(part),
      held_(held),
      entry_(&job.listing.files[part.file]),
      next_unit_(part.units.first),
      unread_(part.units.end - part.units.first),
      unwritten_(part.units.end - part.units.first) {}

void Conversion::fail(std::uint64_t unit, const std::string& why) {
  job_->ledger.fail(part_.file, unit, why);
  for (std::uint64_t end = end_; unit < end && !end_.compare_exchange_weak(end, unit);) {
  }
}

void Conversion::attempt(const std::function<void()>& work) {
  try {
    if (wants(0)) work();
  } catch (const FileError& error) {
    fail(0, error.what());
  }
}

const FileKey& Conversion::key() const {
  if (!key_) throw Error("a file is converted before it has a key");
  return *key_;
}

void Conversion::open_input() {
  const Task& task = job_->task;
  const std::filesystem::path input = path_of(task.input, entry_->name);
  if (job_->listing.is_folder && task.writes() && part_.leads &&
      is_finished(task, job_->scheme, input, task.output / entry_->name)) {
    job_->ledger.count_skipped();
    end_ = 0;
    return;
  }
  source_ = job_->listing.from_stream ? stream_source(input, job_->units)
                                      : file_source(input, entry_->stamp, job_->units);
  label_ = source_->label();
  if (part_.leads) header_ = task.encrypts() ? job_->scheme.new_header() : source_->read_header();
  chain_ = key_.emplace(job_->scheme.key_for(header_, label_)).start.bytes();
  if (!job_->listing.from_stream) find_window();
}

void Conversion::find_window() {
  const Units& units = job_->units;
  const Range range = job_->task.range.value_or(Range{});
  Piece all = units.whole(units.body_of(entry_->stamp.bytes));
  if (const auto fault = units.fault_in_ending(all)) {
    // A range can still be had from the whole chunks.
    all = {.count = all.count - 1, .bytes = (all.count - 1) * units.in};
    if (units.mode != Mode::open || !range.length ||
        range.offset + *range.length > units.output_of(all)) {
      throw FileError(label_ + ' ' + *fault);
    }
  }
  if (units.mode == Mode::cbc_decrypt) {
    std::array<std::byte, 2 * block_bytes> end{};
    std::memcpy(end.data(), chain_.data(), block_bytes);
    Piece last{.first = all.count - 1, .count = 1};
    source_->read(last, end, {});
    all.padding = padding_in(end, key(), label_);
  }
  const std::uint64_t bytes = units.output_of(all);
  window_ = {range.offset, range.length ? range.offset + *range.length : bytes};
  if (std::max(window_.first, window_.end) > bytes) {
    throw FileError("the range goes past the end of " + label_ + ", which holds " +
                    std::to_string(bytes) + " bytes of plaintext");
  }
}

void Conversion::open_output() {
  const Task& task = job_->task;
  if (!task.writes() || draft_ || stream_) return;
  const auto header = std::as_bytes(std::span(header_)).first(job_->units.out_header);
  if (job_->listing.to_stream) {
    const OutputStream& stream = stream_.emplace(task.output);
    if (task.encrypts() && stream.is_terminal()) {
      throw FileError("encrypted data is not written to a terminal. Redirect it, or name a file.");
    }
    return stream.write(header);
  }
  DraftOptions options{.mode = task.encrypts() ? 0666U : 0600U,
                       .shared = part_.shared,
                       .sync_folder = !job_->listing.is_folder};
  if (!job_->listing.from_stream) options.bytes = header.size() + window_.end - window_.first;
  draft_.emplace(job_->drafts.create(path_of(task.output, entry_->name), options)).write(0, header);
}

std::string Conversion::lead() {
  std::string invitation;
  attempt([&] { open_input(); });
  attempt([&] {
    open_output();
    put(invitation, header_);
    put(invitation, draft_ ? draft_->invitation() : std::string());
  });
  return invitation;
}

void Conversion::join(std::string_view invitation) {
  if (invitation.empty()) end_ = 0;
  attempt([&] {
    header_ = take<std::string>(invitation);
    open_input();
    if (!job_->task.writes()) return;
    draft_ =
        job_->drafts.join(path_of(job_->task.output, entry_->name), take<std::string>(invitation));
  });
}

void Conversion::commit() {
  if (end_ != UINT64_MAX) return;
  attempt([&] {
    if (stream_) stream_->sync();
    if (!draft_) return;
    // A later run knows a folder's finished files by their time.
    draft_->commit(job_->listing.is_folder ? std::optional(entry_->stamp.modified) : std::nullopt);
  });
}

std::optional<Piece> Conversion::next_piece(std::uint64_t most_units) {
  if (job_->listing.from_stream) {
    if (stream_ended_ || end_ != UINT64_MAX) return std::nullopt;
    return Piece{.count = most_units};
  }
  if (next_unit_ == part_.units.end || !wants(next_unit_)) return std::nullopt;
  const Piece piece{next_unit_, std::min(most_units, part_.units.end - next_unit_)};
  next_unit_ += piece.count;
  return piece;
}

void Conversion::read_checked(Piece& piece, std::span<std::byte> data,
                              const std::atomic<bool>& stop) {
  const Units& units = job_->units;
  source_->read(piece, data, [&] { return !stop && end_ == UINT64_MAX; });
  if (job_->listing.from_stream) {
    stream_ended_ = piece.last;
    if (const auto fault = units.fault_in_ending(piece)) {
      piece = {piece.first, piece.count - 1, (piece.count - 1) * units.in};
      fail(piece.first + piece.count, label_ + ' ' + *fault);
    }
  } else if (unread_.fetch_sub(piece.count) == piece.count) {
    std::exchange(source_, nullptr)->check_unchanged();
  }
  if (units.mode == Mode::cbc_encrypt || piece.first == 0) {
    std::memcpy(data.data(), chain_.data(), block_bytes);
  }
  if (units.mode == Mode::cbc_encrypt) {
    units.encrypt_here(piece, key(), data);
    std::memcpy(chain_.data(), &data[units.output_of(piece)], block_bytes);
  } else if (units.mode == Mode::cbc_decrypt && piece.last) {
    piece.padding =
        padding_in(data.subspan(piece.bytes - block_bytes).first<2 * block_bytes>(), key(), label_);
  }
}

bool Conversion::read(Piece& piece, std::span<std::byte> data, Segment& segment,
                      const std::atomic<bool>& stop) {
  {
    const std::scoped_lock lock(opening_);
    if (!key_) attempt([&] { open_input(); });
  }
  if (wants(piece.first)) attempt([&] { read_checked(piece, data, stop); });
  if (!wants(piece.first) || piece.count == 0) return false;
  job_->units.describe(piece, key(), job_->on_gpu, segment);
  return true;
}

void Conversion::deliver(std::uint64_t at, std::span<const std::byte> data) {
  {
    const std::scoped_lock lock(opening_);
    open_output();
  }
  const std::uint64_t first = std::max(at, window_.first);
  const std::uint64_t end = std::min(at + data.size(), window_.end);
  if (first >= end) return;
  data = data.subspan(first - at, end - first);
  if (draft_) draft_->write(job_->units.out_header + first - window_.first, data);
  if (stream_) stream_->write(data);
}

void Conversion::write(const Piece& piece, std::span<const std::byte> data,
                       std::span<const std::byte> verdicts) {
  if (!wants(piece.first)) return;
  const Units& units = job_->units;
  const std::uint64_t authentic =
      std::ranges::find_if(verdicts, [](std::byte each) { return each != std::byte{1}; }) -
      verdicts.begin();
  const bool damaged = authentic < verdicts.size();
  if (job_->task.writes()) {
    attempt([&] {
      deliver(piece.first * units.out, damaged ? data.first(authentic * units.out) : data);
    });
  }
  if (damaged) {
    const bool at_end = piece.last && authentic + 1 == piece.count;
    return fail(piece.first + authentic,
                label_ + " is damaged" + (at_end ? ", truncated or extended: " : ": ") +
                    units.describe_chunk(piece, piece.first + authentic) + " fails authentication");
  }
  if (!held_ && unwritten_.fetch_sub(piece.count) == piece.count) commit();
}

}  // namespace spillway::aes
