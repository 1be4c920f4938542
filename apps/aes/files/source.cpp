#include "aes/files/source.hpp"

#include <algorithm>
#include <vector>

#include "aes/files/stream.hpp"

namespace spillway::aes {
namespace {

class FileSource final : public Source {
 public:
  FileSource(const std::filesystem::path& path, const FileStamp& stamp, const Units& units)
      : Source(label_of(path)), file_(path), stamp_(stamp), units_(units) {
    file_.check_unchanged(stamp_);
  }

  std::string read_header() override {
    if (stamp_.bytes < units_.in_header) throw too_short(stamp_.bytes, units_);
    std::string header(units_.in_header, '\0');
    read_at(0, std::as_writable_bytes(std::span(header)));
    return header;
  }

  void read(Piece& piece, std::span<std::byte> data,
            const std::function<bool()>& /*wanted*/) override {
    const Piece all = units_.whole(units_.body_of(stamp_.bytes));
    const std::uint64_t at = piece.first * units_.in;
    piece.bytes = std::min(piece.count * units_.in, all.bytes - at);
    piece.last = piece.first + piece.count == all.count;
    const std::uint64_t lead = std::min(at, block_bytes);
    read_at(units_.in_header + at - lead, data.subspan(block_bytes - lead, lead + piece.bytes));
  }

  void check_unchanged() const override { file_.check_unchanged(stamp_); }

 private:
  void read_at(std::uint64_t offset, std::span<std::byte> to) const {
    try {
      file_.read(offset, to);
    } catch (const FileError&) {
      check_unchanged();  // The better explanation.
      throw;
    }
  }

  InputFile file_;
  FileStamp stamp_;
  Units units_;
};

class StreamSource final : public Source {
 public:
  StreamSource(std::unique_ptr<InputStream> stream, const Units& units)
      : Source(stream->label()), stream_(std::move(stream)), units_(units) {}

  std::string read_header() override {
    std::string header(units_.in_header, '\0');
    const std::size_t got = stream_->read(std::as_writable_bytes(std::span(header)), header.size(),
                                          [] { return true; });
    if (got < header.size()) throw too_short(got, units_);
    return header;
  }

  void read(Piece& piece, std::span<std::byte> data, const std::function<bool()>& wanted) override {
    // Only CBC's last block looks like any other, so a block waits until a byte follows it.
    const std::uint64_t ahead = units_.mode == Mode::cbc_decrypt ? 1 : 0;
    const std::span room = data.first(block_bytes + piece.count * units_.in);
    std::ranges::copy(carried_, room.begin());
    std::uint64_t bytes = carried_.size() - block_bytes;
    bytes += stream_->read(room.subspan(carried_.size()), units_.in + ahead - bytes, wanted);
    if (stream_->ended()) {
      piece = units_.whole(bytes);
    } else {
      piece.count = (bytes - std::min(bytes, ahead)) / units_.in;
      piece.bytes = piece.count * units_.in;
      const std::span rest = room.subspan(piece.bytes, block_bytes + bytes - piece.bytes);
      carried_.assign(rest.begin(), rest.end());
    }
    piece.first = units_read_;
    units_read_ += piece.count;
  }

  void check_unchanged() const override {}  // The stream does that as it ends.

 private:
  std::unique_ptr<InputStream> stream_;
  Units units_;
  std::uint64_t units_read_ = 0;
  /// The last block that was given out, and the start of the next unit.
  std::vector<std::byte> carried_ = std::vector<std::byte>(block_bytes);
};

}  // namespace

FileError Source::too_short(std::uint64_t bytes, const Units& units) const {
  return FileError{label_ + " is truncated, or not in this format: it has " +
                   std::to_string(bytes) + " bytes, and the header alone takes " +
                   std::to_string(units.in_header)};
}

std::unique_ptr<Source> file_source(const std::filesystem::path& path, const FileStamp& stamp,
                                    const Units& units) {
  return std::make_unique<FileSource>(path, stamp, units);
}

std::unique_ptr<Source> stream_source(const std::filesystem::path& path, const Units& units) {
  return std::make_unique<StreamSource>(std::make_unique<InputStream>(path), units);
}

}  // namespace spillway::aes
