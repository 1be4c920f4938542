#include "base/log.hpp"

#include <cstdio>

namespace spillway::detail {

void Log::write(LogLevel level, const char* prefix, const std::string& text) const {
  if (level > level_) return;
  const std::string line = prefix + text + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(stderr);
}

}  // namespace spillway::detail
