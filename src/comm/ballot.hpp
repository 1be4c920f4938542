#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "spillway/detail/host/call.hpp"

namespace spillway::detail {

/// Words that the ranks combine.
struct Tally {
  std::span<Word> words;
  Combine how = Combine::max;
};

/// Tallies of any kind but `append`, in one all-reduce.
class Ballot {
 public:
  /// Adds the words of `tally`, or with `blank` as many zeros.
  void add(const Tally& tally, bool blank = false);

  /// The ballot must stay where it is until `request` is done.
  void start(MPI_Comm ranks, MPI_Op merging, MPI_Request& request);

  /// Gives each tally its result.
  void finish();

  /// What `merging` must do.
  static void merge(void* from, void* into, int* count, MPI_Datatype* type);

 private:
  /// The number of words, and then each tally's kind, length and words.
  std::vector<Word> words_{1};
  std::vector<Tally> tallies_;
  MPI_Datatype whole_ = MPI_DATATYPE_NULL;
};

}  // namespace spillway::detail
