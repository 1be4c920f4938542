#include "spillway/run.hpp"

#include <iostream>

#include "comm/communicator.hpp"
#include "spillway/error.hpp"

namespace spillway {

int run(int& argc, char** argv, const std::function<void(Runtime&)>& body) {
  // Outlives the runtime, so that no rank exits, and gets rank 0 killed, before the message is out.
  const detail::Communicator world(MPI_COMM_NULL, &start_mpi);
  try {
    Runtime runtime(argc, argv);
    try {
      body(runtime);
    } catch (...) {
      std::rethrow_exception(runtime.fail(std::current_exception()));
    }
  } catch (...) {
    return exit_status(std::current_exception(), world.rank() == 0);
  }
  return 0;
}

int exit_status(const std::exception_ptr& error, bool print) {
  std::string text = detail::describe(error);
  for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    text.insert(at + 1, "       ");
  }
  if (print) std::cerr << "error: " + text + '\n';
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return 2;
  } catch (...) {
    return 1;
  }
}

}  // namespace spillway
