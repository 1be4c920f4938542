#include "aes/keys/secret.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "aes/files/descriptor.hpp"

namespace spillway::aes {

Secret read_secret(int descriptor, const std::string& label, Reading how) {
  Secret content;
  while (content.size < content.bytes.size()) {
    std::uint8_t& next = content.bytes[content.size];
    const ssize_t got = read(descriptor, &next, 1);
    if (got < 0 && errno != EINTR) throw cannot("read", label);
    if (got == 0 || (how == Reading::first_line && next == '\n')) break;
    if (got > 0) ++content.size;
  }
  return content;
}

Secret read_secret(const std::filesystem::path& path, const std::string& label, Reading how) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw cannot("read", label);
  return read_secret(file.get(), label, how);
}

}  // namespace spillway::aes
