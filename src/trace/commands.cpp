#include "base/text.hpp"
#include "spillway/trace.hpp"
#include "trace/feed.hpp"
#include "trace/page.hpp"

namespace spillway {

std::string summarize_trace(const std::filesystem::path& trace, SummaryStyle style) {
  const detail::trace::Summary summary(detail::trace::read_trace(trace));
  return style == SummaryStyle::json ? summary.json() : summary.words();
}

void convert_trace(const std::filesystem::path& trace, const std::filesystem::path& output,
                   bool replace) {
  namespace inner = detail::trace;
  std::error_code error;
  if (!inner::is_page(output) && std::filesystem::is_regular_file(trace, error)) {
    throw UsageError(
        fmt::format("the page's name, {}, must end in .html", detail::in_quotes(output)));
  }
  if (std::filesystem::equivalent(trace, output, error)) {
    throw UsageError(fmt::format("{} is the trace itself", detail::in_quotes(output)));
  }
  inner::Output file(output, replace);
  if (inner::is_page(output)) {
    write_page(inner::Summary(inner::read_trace(trace)), file);
  } else {
    const inner::Feed feed = inner::feed_of(trace);
    for (std::string piece = feed(); !piece.empty(); piece = feed()) file.write(piece);
  }
  file.publish();
}

}  // namespace spillway
