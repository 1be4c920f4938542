// Preloaded, it stands in for what other sites have, as its variables ask, and says what it sees.
//   SITE_LOG        a file that gets a line for each read, write and collective of any rank
//   SITE_PAGES      memory has pages of 64 KiB, and direct transfers must be whole ones, as on
//   Lustre SITE_SIGNED     MPI compares unsigned words as signed, as MPICH 4.0 does SITE_OPENS_GPU
//   MPI_Init leaves a context current, as a CUDA-aware MPICH 4.1 does

#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace {

constexpr int large_page = 64 << 10;

bool asks(const char* variable) { return std::getenv(variable) != nullptr; }

void say(const std::string& what, std::size_t number = 0) {
  if (!asks("SITE_LOG")) return;
  static const int log = open(std::getenv("SITE_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  const std::string line = what + ' ' + std::to_string(number) + '\n';
  if (write(log, line.data(), line.size()) < 0) std::abort();
}

ssize_t transfer(int call, int descriptor, auto* memory, size_t bytes, off_t offset) {
  const bool direct = (fcntl(descriptor, F_GETFL) & O_DIRECT) != 0;
  say(std::string(direct ? "direct-" : "") + (call == SYS_pread64 ? "read" : "write"), bytes);
  if (direct && asks("SITE_PAGES") && (bytes % large_page != 0 || offset % large_page != 0)) {
    errno = EINVAL;
    return -1;
  }
  return syscall(call, descriptor, memory, bytes, offset);
}

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  if (reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) != 0) std::abort();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

ssize_t pread(int descriptor, void* to, size_t bytes, off_t offset) {
  return transfer(SYS_pread64, descriptor, to, bytes, offset);
}

ssize_t pwrite(int descriptor, const void* from, size_t bytes, off_t offset) {
  return transfer(SYS_pwrite64, descriptor, from, bytes, offset);
}

int getpagesize() noexcept {
  return asks("SITE_PAGES") ? large_page : static_cast<int>(getauxval(AT_PAGESZ));
}

int MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm ranks, MPI_Request* request) {
  say("collective");
  if (asks("SITE_SIGNED") && op == MPI_MAX && type == MPI_UINT64_T) type = MPI_INT64_T;
  return PMPI_Iallreduce(from, to, count, type, op, ranks, request);
}

int MPI_Iallgather(const void* from, int sent, MPI_Datatype sent_type, void* to, int count,
                   MPI_Datatype type, MPI_Comm ranks, MPI_Request* request) {
  say("collective");
  return PMPI_Iallgather(from, sent, sent_type, to, count, type, ranks, request);
}

int MPI_Ibcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm ranks,
               MPI_Request* request) {
  say("collective");
  return PMPI_Ibcast(data, count, type, root, ranks, request);
}

int MPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
  if (asks("SITE_OPENS_GPU")) {
    void* context = nullptr;
    call_driver("cuInit", 0);
    call_driver("cuDevicePrimaryCtxRetain", &context, 0);
    call_driver("cuCtxSetCurrent", context);
  }
  return PMPI_Init_thread(argc, argv, wanted, provided);
}

/// A runtime calls this before it looks for its GPU.
int MPI_Comm_dup(MPI_Comm ranks, MPI_Comm* copy) {
  if (asks("SITE_OPENS_GPU")) {
    void* context = nullptr;
    call_driver("cuCtxGetCurrent", &context);
    say("context", context != nullptr ? 1 : 0);
  }
  return PMPI_Comm_dup(ranks, copy);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
