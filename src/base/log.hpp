#pragma once

#include <memory>
#include <string>

#include "spillway/options.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace spillway::detail {

/// Lines on standard error, through a logger that no one else shares.
class Log {
 public:
  explicit Log(LogLevel level);

  [[nodiscard]] bool debugging() const { return level_ == LogLevel::debug; }
  void warning(const std::string& text) const;
  void info(const std::string& text) const;
  void debug(const std::string& text) const;

 private:
  LogLevel level_;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace spillway::detail
