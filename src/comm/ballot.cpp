#include "comm/ballot.hpp"

#include <algorithm>
#include <bit>

namespace spillway::detail {
namespace {

constexpr std::size_t tally_head = 2;

Word merged(Word a, Word b, Combine how) {
  if (how == Combine::add_real) {
    return std::bit_cast<Word>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  }
  return how == Combine::max ? std::max(a, b) : a + b;
}

}  // namespace

void Ballot::add(const Tally& tally, bool blank) {
  words_.insert(words_.end(), {static_cast<Word>(tally.how), tally.words.size()});
  const std::size_t first = words_.size();
  words_.resize(first + tally.words.size());
  if (!blank) std::ranges::copy(tally.words, words_.data() + first);
  tallies_.push_back(tally);
}

void Ballot::start(MPI_Comm ranks, MPI_Op merging, MPI_Request& request) {
  words_[0] = words_.size();
  // As one element, which MPI cannot cut into pieces.
  MPI_Type_contiguous(static_cast<int>(words_.size()), MPI_UINT64_T, &whole_);
  MPI_Type_commit(&whole_);
  MPI_Iallreduce(MPI_IN_PLACE, words_.data(), 1, whole_, merging, ranks, &request);
}

void Ballot::finish() {
  MPI_Type_free(&whole_);
  const Word* next = words_.data() + 1;
  for (const Tally& tally : tallies_) {
    std::copy_n(next + tally_head, tally.words.size(), tally.words.begin());
    next += tally_head + tally.words.size();
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
void Ballot::merge(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
  if (*count == 0) return;
  const auto* theirs = static_cast<const Word*>(from);
  auto* ours = static_cast<Word*>(into);
  for (std::size_t at = 1; at < ours[0];) {
    const auto how = static_cast<Combine>(ours[at]);
    const std::size_t end = at + tally_head + ours[at + 1];
    for (at += tally_head; at < end; ++at) ours[at] = merged(ours[at], theirs[at], how);
  }
}

}  // namespace spillway::detail
