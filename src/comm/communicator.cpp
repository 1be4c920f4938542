#include "comm/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <new>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/backoff.hpp"
#include "base/hash.hpp"
#include "base/machine.hpp"
#include "base/patience.hpp"
#include "base/text.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

/// Past this, the time of an all-reduce is no longer its latency, and MPI's own ways are faster.
constexpr std::size_t most_words_in_agreement = 8192;

/// An exception travels as a letter for its type, then its text.
char letter_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return 'U';
  } catch (const FileError&) {
    return 'F';
  } catch (const BudgetError&) {
    return 'B';
  } catch (const BoundsError&) {
    return 'R';
  } catch (const DeviceError&) {
    return 'D';
  } catch (...) {
    return 'E';
  }
}

std::exception_ptr make_error(char letter, const std::string& text) {
  switch (letter) {
    case 'U': return std::make_exception_ptr(UsageError(text));
    case 'F': return std::make_exception_ptr(FileError(text));
    case 'B': return std::make_exception_ptr(BudgetError(text));
    case 'R': return std::make_exception_ptr(BoundsError(text));
    case 'D': return std::make_exception_ptr(DeviceError(text));
    default: return std::make_exception_ptr(Error(text));
  }
}

}  // namespace

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return "out of host memory";
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

Topic::Topic(const std::string& words)
    : Topic(Hash().add(words).value(), [words] { return words; }) {}

Communicator::Communicator(MPI_Comm ranks, void (*start)()) {
  int started = 0;
  int finalised = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finalised);
  if (finalised != 0) {
    throw UsageError(
        "MPI is already finalised. To have several runtimes one after another, call "
        "spillway::start_mpi or MPI_Init yourself.");
  }
  if (started == 0) {
    start();
    owns_mpi_ = true;
  }
  MPI_Comm_dup(ranks == MPI_COMM_NULL ? MPI_COMM_WORLD : ranks, &all_);
  // Ranks cannot agree on anything once MPI itself fails.
  MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(all_, &rank_);
  MPI_Comm_size(all_, &size_);
  MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_);
  MPI_Comm_rank(node_, &node_rank_);
  MPI_Comm_size(node_, &node_size_);
  MPI_Op_create(&Ballot::merge, 1, &merging_);
}

Communicator::~Communicator() { release(); }

void Communicator::release() {
  closed_ = true;
  int finalised = 0;
  MPI_Finalized(&finalised);
  // Finalising alone would hang. Exiting without it makes the launcher end the job.
  if (all_ == MPI_COMM_NULL || stranded_ || finalised != 0) return;
  if (pulse_) pulse_->stop();
  pulse_.reset();
  MPI_Op_free(&merging_);
  MPI_Comm_free(&node_);
  MPI_Comm_free(&all_);
  if (owns_mpi_) MPI_Finalize();
}

bool Communicator::is_world() const {
  int world = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &world);
  return size_ >= world;
}

void Communicator::require_open() const {
  if (closed_) throw UsageError("the runtime has ended, on this rank or on another");
}

Verdict Communicator::agree(const Vote& vote) {
  require_open();
  if (size_ == 1) {
    closed_ = vote.leaving;
    return {.error = vote.error ? share_error(vote.error, 0) : nullptr, .objected = vote.objects};
  }
  // The largest of each: the topic, its complement, the lowest failed rank reversed, a farewell,
  // the lowest unwinding rank reversed, an objection.
  const auto reversed = static_cast<Word>(size_ - rank_);
  std::array<Word, 6> ballot{vote.topic.digest,
                             ~vote.topic.digest,
                             vote.error ? reversed : 0,
                             vote.leaving ? 1U : 0U,
                             vote.unwinding ? reversed : 0,
                             vote.objects ? 1U : 0U};
  auto cast = std::make_unique<Ballot>();
  cast->add({ballot, Combine::max});
  // After a failure, the results may still be being written.
  const bool blank = !vote.results.empty() && (vote.error || alarm_raised());
  for (const Tally& result : vote.results) cast->add(result, blank);
  MPI_Request request = MPI_REQUEST_NULL;
  cast->start(all_, merging_, request);
  if (!finish(request, vote.patience)) {
    closed_ = stranded_ = true;
    std::ignore = cast.release();  // MPI may yet write to it.
    return {.reached = false, .error = vote.error};
  }
  cast->finish();
  closed_ = ballot[3] != 0;
  if (ballot[4] != 0) {
    const Error gone(fmt::format("rank {}: an exception ended its Runtime", size_ - ballot[4]));
    return {.error = vote.error ? vote.error : std::make_exception_ptr(gone)};
  }
  if (ballot[2] != 0)
    return {.error = share_error(vote.error, size_ - static_cast<int>(ballot[2]))};
  if (ballot[0] == ~ballot[1]) return {.objected = ballot[5] != 0};
  return {.error = first_difference(vote.topic.describe())};
}

std::exception_ptr Communicator::first_difference(const std::string& mine) {
  const std::string first = broadcast(mine);
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(mine, first).in1 - mine.begin());
  const std::size_t start = mine.substr(0, same).rfind('\n') + 1;  // 0 on the first line.
  // The earliest line, and the lowest rank that differs there.
  std::array<Word, 1> place{mine == first ? 0 : ~(Word{start} << 32U | static_cast<Word>(rank_))};
  combine(place, Combine::max);
  std::string text = "the ranks made different calls";
  if (place[0] != 0) {
    const auto line = [&](const std::string& lines) {
      const std::string call = lines.substr(start, lines.find('\n', start) - start);
      return call.empty() ? "nothing more" : call;
    };
    const auto other = static_cast<int>(~place[0] & 0xFFFFFFFFU);
    text += broadcast(fmt::format(". The first difference is:\nrank 0: {}\nrank {}: {}",
                                  line(first), other, line(mine)),
                      other);
  }
  return make_error('U', text +
                             "\nEvery rank must make the same calls in the same order, with the "
                             "same shapes and options.");
}

bool Communicator::finish(MPI_Request& request, double seconds) {
  const Spanning span(size_ > 1 ? recorder.get() : nullptr, SpanKind::wait, "meet the other ranks");
  Patience patience;
  for (const Backoff backoff(spins);; backoff.pause()) {
    keep_watch();
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
    if (patience.runs_out(seconds)) return false;
  }
}

void Communicator::watch(double seconds) {
  if (size_ == 1 || seconds == 0) return;
  timeout_ = seconds;
  if (!pulse_) pulse_.emplace(all_, pulse_tag, seconds);
  pulse_->set_timeout(seconds);
}

void Communicator::keep_watch() {
  if (!pulse_ || pulse_->beat()) return;
  std::cerr << "error: " + pulse_->complaint() + '\n';
  if (before_abort) before_abort(std::make_exception_ptr(Error(pulse_->complaint())));
  MPI_Abort(all_, 1);
}

std::exception_ptr Communicator::share_error(const std::exception_ptr& mine, int first) {
  const bool alarmed = !alarms_.empty();
  std::array<Word, 2> counts{mine ? 1U : 0U, alarmed ? 1U : 0U};
  combine(counts, Combine::add);
  for (Word left = counts[1] - (alarmed ? 1 : 0); left > 0; --left) {
    MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, alarm_tag, all_, MPI_STATUS_IGNORE);
  }
  MPI_Waitall(static_cast<int>(alarms_.size()), alarms_.data(), MPI_STATUSES_IGNORE);
  alarms_.clear();

  std::string text;
  if (rank_ == first) {
    const char letter = letter_of(mine);
    // A file's error names the file, and rank 0 often handles one on behalf of all.
    const bool general = std::cmp_equal(counts[0], size_) || (letter == 'F' && rank_ == 0);
    text = fmt::format("{}{}{}", letter,
                       general ? "" : fmt::format("rank {} on {}: ", rank_, host_name()),
                       describe(mine));
  }
  text = broadcast(text, first);
  return make_error(text[0], text.substr(1));
}

Verdict Communicator::vote_on(Vote vote, const std::function<bool()>& work) {
  require_open();
  try {
    vote.objects = !work();
  } catch (...) {
    vote.error = std::current_exception();
  }
  Verdict verdict = agree(vote);
  if (verdict.error) std::rethrow_exception(verdict.error);
  return verdict;
}

void Communicator::together(const Topic& topic, const std::function<void()>& work) {
  vote_on({.topic = topic}, [&] {
    work();
    return true;
  });
}

bool Communicator::all_can(const Topic& topic, const std::function<bool()>& work) {
  return !vote_on({.topic = topic}, work).objected;
}

void Communicator::together_with_alarm(const Topic& topic, const std::function<void()>& work,
                                       std::span<const Tally> results) {
  std::vector<Tally> small;
  std::vector<Tally> large;
  std::size_t room = most_words_in_agreement;
  for (const Tally& result : results) {
    const bool fits = result.how != Combine::append && result.words.size() <= room;
    (fits ? small : large).push_back(result);
    if (fits) room -= result.words.size();
  }
  vote_on({.topic = topic, .results = small}, [&] {
    try {
      work();
      return true;
    } catch (...) {
      for (int peer = 0; peer < size_; ++peer) {
        if (peer == rank_) continue;
        MPI_Isend(nullptr, 0, MPI_BYTE, peer, alarm_tag, all_, &alarms_.emplace_back());
      }
      throw;
    }
  });
  for (const Tally& result : large) combine(result.words, result.how);
}

bool Communicator::alarm_raised() {
  keep_watch();
  int waiting = 0;
  if (size_ > 1) MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, all_, &waiting, MPI_STATUS_IGNORE);
  return waiting != 0;
}

void Communicator::combine(std::span<Word> words, Combine how) {
  if (size_ == 1) return;
  if (how == Combine::append) {
    const std::vector<Word> counts = gather_values(words[0]);
    const Word all = words[0] = std::reduce(counts.begin(), counts.end());
    if (all >= words.size()) return;
    // Each rank's words move to their place among zeros.
    words = words.subspan(1, all);
    const Word before = std::reduce(counts.begin(), counts.begin() + rank_);
    std::ranges::rotate(words, words.end() - static_cast<std::ptrdiff_t>(before));
  }
  // Several releases of MPICH and Open MPI compare unsigned words as signed. So signed ones are
  // compared, whose order is the same once the top bit is flipped.
  const auto flip = [&] {
    if (how != Combine::max) return;
    for (Word& word : words) word ^= Word{1} << 63U;
  };
  MPI_Datatype type = how == Combine::max ? MPI_INT64_T : MPI_UINT64_T;
  flip();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                 how == Combine::add_real ? MPI_DOUBLE : type,
                 how == Combine::max ? MPI_MAX : MPI_SUM, all_, &request);
  finish(request);
  flip();
}

bool Communicator::any(bool condition) {
  std::array<Word, 1> votes{condition ? 1U : 0U};
  combine(votes, Combine::max);
  return votes[0] != 0;
}

std::string Communicator::broadcast(std::string text, int root) {
  int length = static_cast<int>(text.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&length, 1, MPI_INT, root, all_, &request);
  finish(request);
  text.resize(length);
  MPI_Ibcast(text.data(), length, MPI_CHAR, root, all_, &request);
  finish(request);
  return text;
}

std::vector<std::string> Communicator::gather(const std::string& text) {
  const int length = static_cast<int>(text.size());
  const std::vector<int> lengths = gather_values(length);
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                  MPI_CHAR, all_, &request);
  finish(request);
  std::vector<std::string> texts;
  texts.reserve(size_);
  for (int peer = 0; peer < size_; ++peer) {
    texts.push_back(joined.substr(starts[peer], lengths[peer]));
  }
  return texts;
}

void Communicator::abort(const std::exception_ptr& error) {
  std::cerr << fmt::format("error: rank {} on {}: {}\n", rank_, host_name(), describe(error));
  if (before_abort) before_abort(error);
  MPI_Abort(all_, 1);
  std::_Exit(1);
}

}  // namespace spillway::detail
