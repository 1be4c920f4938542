#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace spillway::detail {

Log::Log(LogLevel level)
    : level_(level),
      logger_(std::make_shared<spdlog::logger>("spillway",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern("%v");
  switch (level) {
    case LogLevel::quiet: logger_->set_level(spdlog::level::off); break;
    case LogLevel::warning: logger_->set_level(spdlog::level::warn); break;
    case LogLevel::info: logger_->set_level(spdlog::level::info); break;
    case LogLevel::debug: logger_->set_level(spdlog::level::debug); break;
  }
}

void Log::warning(const std::string& text) const {
  logger_->log(spdlog::level::warn, "warning: " + text);
}

void Log::info(const std::string& text) const {
  logger_->log(spdlog::level::info, "spillway: " + text);
}

void Log::debug(const std::string& text) const {
  logger_->log(spdlog::level::debug, "debug: " + text);
}

}  // namespace spillway::detail
