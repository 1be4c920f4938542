#include "trace/feed.hpp"

#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <memory>
#include <set>
#include <utility>

#include "base/recorder.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "spillway/size.hpp"
#include "trace/parts.hpp"

namespace spillway::detail::trace {
namespace {

Feed feed_of_file(const std::filesystem::path& path) {
  const File file = File::open_to_read(path);
  const std::shared_ptr<gzFile_s> stream(gzdopen(dup(file.descriptor()), "rb"), &gzclose);
  if (!stream) throw system_error("read", file.label(), errno);
  return [stream, label = file.label()] {
    std::string piece(256 * KiB, '\0');
    const int bytes = gzread(stream.get(), piece.data(), piece.size());
    int number = 0;
    if (bytes < 0) throw FileError("cannot read " + label + ": " + gzerror(stream.get(), &number));
    piece.resize(bytes);
    return piece;
  };
}

class JoinedParts {
 public:
  explicit JoinedParts(std::filesystem::path folder)
      : folder_(std::move(folder)), ranks_(ranks_in(folder_, {".open", ".done"})) {
    if (ranks_.empty())
      throw FileError(in_quotes(folder_) + " is a folder with no parts of a trace");
  }

  std::string next() {
    std::string piece = std::exchange(head_, {});
    for (std::string line; !ended_ && piece.size() < 256 * KiB;) {
      // A killed process may have left half a line.
      if (std::getline(part_, line) && !part_.eof()) {
        if (line.starts_with('{') && line.ends_with('}')) piece.append(",\n").append(line);
      } else if (part_.bad()) {
        throw FileError("cannot read the parts in " + in_quotes(folder_));
      } else if (!ranks_.empty()) {
        open(ranks_.extract(ranks_.begin()).value());
      } else {
        piece += "\n]}\n";
        ended_ = true;
      }
    }
    return piece;
  }

 private:
  void open(int rank) {
    part_ = std::ifstream(Recorder::part(folder_, rank, false));
    if (!part_) part_ = std::ifstream(Recorder::part(folder_, rank, true));
    if (!part_)
      throw system_error("read", fmt::format("part {} in {}", rank, in_quotes(folder_)), errno);
  }

  std::filesystem::path folder_;
  std::set<int> ranks_;
  std::string head_ = fmt::format(
      "{{\"traceEvents\":[\n"
      R"({{"ph":"M","pid":0,"name":"spillway_trace","args":{{"version":{}}}}})",
      format_version);
  std::ifstream part_;
  bool ended_ = false;
};

}  // namespace

Feed feed_of(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return feed_of_file(path);
  return std::bind_front(&JoinedParts::next, std::make_shared<JoinedParts>(path));
}

}  // namespace spillway::detail::trace
