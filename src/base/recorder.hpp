#pragma once

// One process's part of a trace: events in Chrome's trace format, one to a line. They go to a file
// as the run goes on, so memory stays bounded and a killed process loses half a second at most.

#include <array>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace spillway::detail {

enum class SpanKind : std::uint8_t {
  kernel,
  upload,
  download,
  copy,  ///< Within the device.
  message,
  file,
  wait,  ///< For other ranks.
  call,  ///< Into CUDA.
  pass,
  host,
};

inline constexpr std::array<std::string_view, 10> span_kinds{
    "kernel", "upload", "download", "copy", "message", "file", "wait", "call", "pass", "host"};

/// All ranks together record no more.
inline constexpr std::uint64_t most_spans = 10'000'000;

/// The members of a JSON object.
class Details {
 public:
  Details& text(std::string_view key, std::string_view value);
  Details& number(std::string_view key, double value);
  Details& bytes(std::uint64_t count) {
    return count > 0 ? number("bytes", static_cast<double>(count)) : *this;
  }
  [[nodiscard]] const std::string& json() const { return json_; }

 private:
  std::string json_;
};

/// Any thread may record. Times are nanoseconds of the host's steady clock.
class Recorder {
 public:
  [[nodiscard]] static std::int64_t now();

  struct Setup {
    std::filesystem::path folder;
    int rank = 0;
    int ranks = 1;
    std::int64_t origin = 0;              ///< The trace's time 0.
    std::string threads = "file thread";  ///< What threads but the calling one are called.
  };

  /// Throws FileError.
  explicit Recorder(Setup setup);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// A part is `RANK.open` while it is written, and then `RANK.done`.
  [[nodiscard]] static std::filesystem::path part(const std::filesystem::path& folder, int rank,
                                                  bool done);

  /// An empty `lane` is the calling thread's.
  void span(SpanKind kind, std::string_view lane, std::string_view name, std::int64_t start,
            std::int64_t end, const Details& details = {});
  void fact(std::string_view name, const Details& details, std::int64_t time = now());

  /// `collect` is called from another thread before each write, until it is replaced.
  void before_writing(std::function<void()> collect);

  /// Later events are dropped. Returns why some could not be written, or an empty text.
  std::string close();

 private:
  int lane_number(std::string_view lane);
  void begin_event(char phase, int lane, std::string_view category, std::string_view name);
  void end_event(const Details& details);
  void add_fact(std::string_view name, const Details& details, std::int64_t time);
  void write_out();
  void serve();

  Setup setup_;
  std::mutex mutex_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string lines_;
  std::uint64_t spans_left_;
  std::uint64_t written_ = 0;
  std::string failure_;
  std::map<std::string, int, std::less<>> lanes_;
  std::map<std::thread::id, std::string> threads_;

  std::mutex ticking_;
  std::condition_variable wake_;
  std::function<void()> collect_;
  bool closing_ = false;
  std::thread ticker_;
};

/// A span that lasts as long as this object, if there is a recorder. The texts must outlive it.
class Spanning {
 public:
  Spanning(Recorder* recorder, SpanKind kind, std::string_view name, std::uint64_t bytes = 0,
           std::string_view lane = {})
      : recorder_(recorder),
        kind_(kind),
        name_(name),
        lane_(lane),
        start_(recorder != nullptr ? Recorder::now() : 0) {
    if (recorder != nullptr) details.bytes(bytes);
  }
  ~Spanning() {
    if (recorder_ != nullptr)
      recorder_->span(kind_, lane_, name_, start_, Recorder::now(), details);
  }
  Spanning(const Spanning&) = delete;
  Spanning& operator=(const Spanning&) = delete;

  Details details;

 private:
  Recorder* recorder_;
  SpanKind kind_;
  std::string_view name_;
  std::string_view lane_;
  std::int64_t start_;
};

}  // namespace spillway::detail
