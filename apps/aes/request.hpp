#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "aes/keys/password.hpp"
#include "aes/keys/scheme.hpp"
#include "aes/task.hpp"
#include "common/program.hpp"

namespace spillway::aes {

enum class FileFormat : std::uint8_t { cobblestone, openssl, ctr };

/// The command line.
class Request {
 public:
  /// Adds its arguments to `program`, which fills them in as it runs.
  explicit Request(apps::Program& program);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  /// Throws UsageError if the arguments do not go together.
  void check() const;

  bool keygen = false;
  int bits = 256;
  Task task;
  FileFormat format = FileFormat::cobblestone;
  std::string context;
  Counter start;
  PasswordSource password;
  OpensslSettings openssl;

 private:
  void add_openssl_flags();
  void add(const apps::Program::Argument& argument,
           const std::function<void(const std::string&)>& store);
  void check_flags(const std::string& subject, const std::set<std::string>& needed,
                   const std::set<std::string>& optional) const;

  apps::Program* program_;
  std::set<std::string> given_;
};

}  // namespace spillway::aes
