#pragma once

#include <mpi.h>

#include <functional>
#include <utility>

namespace spillway::detail {

/// Calls `work`, which must not throw, if the program finalises MPI while the hook lives. MPI
/// starts by deleting the attributes of `MPI_COMM_SELF`, and is still whole then.
class FinalizeHook {
 public:
  explicit FinalizeHook(std::function<void()> work) : work_(std::move(work)) {
    const auto deleted = [](MPI_Comm, int, void* hook, void*) {
      if (const auto due = std::exchange(static_cast<FinalizeHook*>(hook)->work_, nullptr)) due();
      return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleted, &key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
  }

  ~FinalizeHook() {
    if (!std::exchange(work_, nullptr)) return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
  }

  FinalizeHook(const FinalizeHook&) = delete;
  FinalizeHook& operator=(const FinalizeHook&) = delete;

 private:
  std::function<void()> work_;
  int key_ = MPI_KEYVAL_INVALID;
};

}  // namespace spillway::detail
