#pragma once

#include <string>

#include "spillway/options.hpp"

namespace spillway::detail {

/// Lines on standard error. Any thread may write, and each line goes out whole.
class Log {
 public:
  explicit Log(LogLevel level) : level_(level) {}

  [[nodiscard]] bool debugging() const { return level_ == LogLevel::debug; }
  void warning(const std::string& text) const { write(LogLevel::warning, "warning: ", text); }
  void info(const std::string& text) const { write(LogLevel::info, "spillway: ", text); }
  void debug(const std::string& text) const { write(LogLevel::debug, "debug: ", text); }

 private:
  void write(LogLevel level, const char* prefix, const std::string& text) const;

  LogLevel level_;
};

}  // namespace spillway::detail
