#include "trace/output.hpp"

#include <fstream>

#include "base/text.hpp"

namespace spillway::detail::trace {

bool is_expendable(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  if (std::filesystem::is_empty(path, error)) return true;
  std::string head(512, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return head.find(is_page(path) ? "<title>Spillway trace</title>" : R"("spillway_trace")") !=
         std::string::npos;
}

Output::Output(const std::filesystem::path& path, bool replace)
    : draft_(path, {.replace = replace || is_expendable(path)}, true) {}

void Output::write(std::string_view text) {
  draft_.file().write(bytes_, reinterpret_cast<const std::byte*>(text.data()), text.size());
  bytes_ += text.size();
}

bool is_page(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".html" || ending == ".htm";
}

}  // namespace spillway::detail::trace
