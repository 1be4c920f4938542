// Preloaded, it makes every file read at 20 MB/s, however many threads ask.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <thread>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
extern "C" ssize_t pread(int descriptor, void* to, size_t bytes, off_t offset) {
  static std::mutex head;
  {
    const std::scoped_lock lock(head);
    std::this_thread::sleep_for(std::chrono::nanoseconds(50 * bytes));
  }
  return syscall(SYS_pread64, descriptor, to, bytes, offset);
}
