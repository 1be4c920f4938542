#include "aes/convert.hpp"

#include <algorithm>
#include <map>

#include "aes/files/guards.hpp"
#include "aes/files/output_folder.hpp"
#include "aes/files/parcel.hpp"
#include "aes/files/parts.hpp"
#include "aes/files/wire.hpp"

namespace spillway::aes {
namespace {

/// The conversions that are opened and committed together with the other ranks, by their file.
using Held = std::map<std::size_t, std::shared_ptr<Conversion>>;

/// With a key file on each host, a file could otherwise be written that no key reads.
void check_same_secret(Runtime& runtime, const Scheme& scheme) {
  if (runtime.ranks() == 1) return;
  const std::vector<std::string> all = runtime.gather(scheme.fingerprint());
  const auto other = std::ranges::find_if(all, [&](const auto& each) { return each != all[0]; });
  if (other == all.end()) return;
  throw FileError("rank " + std::to_string(other - all.begin()) +
                  " has another key, password, context or IV than rank 0");
}

FileError unfinished(const Task& task) {
  return FileError{label_of(task.input) + " is incomplete, as " + unfinished_mark +
                   " in it shows: its encryption has not finished. Run that again."};
}

Listing survey_folder(const Task& task, const Scheme& scheme, const Listener& listener) {
  if (scheme.header_bytes() == 0) {
    throw UsageError(
        "--format ctr cannot take a folder, and nor can --salt or --nosalt: its files would share "
        "a key and an IV");
  }
  if (task.range) throw UsageError("--range is for one file, and not for a folder");
  if (task.writes() && is_stream(task.output)) {
    throw UsageError("a folder cannot be written to a pipe. Pipe tar's output in instead.");
  }
  if (task.writes() && (lies_in(task.output, task.input) || lies_in(task.input, task.output))) {
    throw FileError(label_of(task.input) + " and " + label_of(task.output) +
                    " are the same folder, or one lies in the other");
  }
  const Listing listing = list_folder(task.input);
  if (listing.unfinished && task.encrypts()) throw unfinished(task);
  if (const auto& others = listing.passed_over; !others.empty()) {
    listener.warn("links and special files are left out: " + label_of(task.input / others[0]) +
                  (others.size() > 1 ? " and " + std::to_string(others.size() - 1) + " more" : ""));
  }
  if (task.encrypts() && !task.secret_file.empty() && lies_in(task.secret_file, task.input)) {
    listener.warn(label_of(task.secret_file) +
                  " lies in the folder that it encrypts. Keep a copy of it somewhere else.");
  }
  return listing;
}

Listing survey(const Task& task, const Scheme& scheme, const Listener& listener) {
  Listing listing{.from_stream = is_stream(task.input),
                  .to_stream = task.writes() && is_stream(task.output)};
  if (std::error_code error; !listing.from_stream && is_directory(task.input, error)) {
    return survey_folder(task, scheme, listener);
  }
  if (task.range && listing.from_stream) throw UsageError("--range needs a file, and not a pipe");
  listing.files = {{"", listing.from_stream ? FileStamp{} : InputFile(task.input).stamp()}};
  if (task.writes()) check_distinct(task, task.input, task.output);
  return listing;
}

Held open_together(Runtime& runtime, Job& job, const std::vector<Part>& parts) {
  Held held;
  std::string invitation;
  runtime.agree([&] {
    for (const Part& part : parts) {
      if (job.listing.is_folder && !part.shared) continue;
      const auto& conversion = held[part.file] = std::make_shared<Conversion>(job, part, true);
      if (!part.leads) continue;
      put(invitation, part.file);
      invitation += conversion->lead();
    }
  });
  const std::vector<std::string> invitations = runtime.gather(invitation);
  runtime.agree([&] {
    for (std::string_view each : invitations) {
      if (each.empty()) continue;
      const auto found = held.find(take<std::size_t>(each));
      if (found != held.end() && !found->second->part().leads) found->second->join(each);
    }
  });
  return held;
}

void run_parts(Runtime& runtime, Job& job, const std::vector<Part>& parts, const Held& held,
               const Listener& listener) {
  std::uint64_t total = 0;
  for (const Part& part : parts) total += part.units.end - part.units.first;
  std::uint64_t begun = 0;
  auto part = parts.begin();
  std::shared_ptr<Conversion> current;
  const auto next = [&](std::size_t bytes) -> std::unique_ptr<Batch> {
    auto parcel = std::make_unique<Parcel>(job, bytes);
    while (!parcel->full() && part != parts.end()) {
      if (!current) {
        current = held.contains(part->file) ? held.at(part->file)
                                            : std::make_shared<Conversion>(job, *part, false);
      }
      if (parcel->take_from(current)) continue;
      current.reset();
      ++part;
    }
    if (parcel->units() == 0) return nullptr;
    if (!job.listing.from_stream) {
      listener.progress(static_cast<double>(begun) / static_cast<double>(total));
    }
    begun += parcel->units();
    return parcel;
  };
  run_batches(runtime, "aes", next,
              {.least_bytes = Parcel::least_bytes(job.units),
               .wipe = true,
               .patient = job.listing.from_stream || job.listing.to_stream});
}

/// A file gets its name once every rank has written and synced its part.
void commit_together(Runtime& runtime, Job& job, const Held& held) {
  for (const bool leaders : {false, true}) {
    runtime.agree([&] {
      for (const auto& [file, conversion] : held) {
        if (conversion->part().leads == leaders && !job.ledger.has_failed(file)) {
          conversion->commit();
        }
      }
    });
    job.ledger.share(runtime);
  }
}

std::string count_of_files(std::size_t count) {
  return std::to_string(count) + (count == 1 ? " file" : " files");
}

void report(const Job& job, const Listener& listener) {
  const Ledger& ledger = job.ledger;
  const std::size_t files = job.listing.files.size();
  if (!job.listing.is_folder) {
    if (ledger.failed() > 0) throw FileError(ledger.causes());
    if (!job.task.writes()) listener.inform("all that was read is authentic");
    return;
  }
  constexpr std::array verbs{" encrypted", " decrypted", " verified"};
  listener.inform(
      count_of_files(files - ledger.failed() - ledger.skipped()) +
      verbs[static_cast<std::size_t>(job.task.action)] +
      (ledger.skipped() > 0 ? ", " + std::to_string(ledger.skipped()) + " already finished" : ""));
  if (ledger.failed() == 0) return;
  throw FileError(std::to_string(ledger.failed()) + " of " + count_of_files(files) + " failed:\n" +
                  ledger.causes());
}

}  // namespace

void convert(Runtime& runtime, const Task& task, const Scheme& scheme, const Listener& listener) {
  const auto on_rank_0 = [&](const std::function<void()>& work) {
    runtime.agree([&] {
      if (runtime.rank() == 0) work();
    });
  };
  check_same_secret(runtime, scheme);
  Listing listing;
  FolderLock lock;
  on_rank_0([&] {
    listing = survey(task, scheme, listener);
    if (listing.is_folder && task.writes()) lock = prepare_output_folder(task, listing);
  });
  listing.share(runtime);

  Job job{task,
          scheme,
          listing,
          Units(scheme, task.encrypts()),
          Drafts(runtime),
          runtime.info().device == DeviceKind::cuda};
  const std::vector<Part> parts = own_parts(runtime, job);
  const Held held = open_together(runtime, job, parts);
  run_parts(runtime, job, parts, held, listener);
  if (!listing.is_folder) on_rank_0([&] { check_still_as_listed(task, listing); });
  commit_together(runtime, job, held);
  if (listing.is_folder) {
    on_rank_0([&] {
      if (task.writes()) sync_output_folder(task, listing);
      if (job.ledger.failed() > 0) return;
      check_still_as_listed(task, listing);
      if (listing.unfinished) throw unfinished(task);
      if (task.encrypts()) remove_unfinished_mark(task);
    });
  }
  if (job.ledger.failed() == 0) listener.progress(1);
  report(job, listener);
}

}  // namespace spillway::aes
