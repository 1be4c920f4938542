#include "spillway/checkpoint.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <set>
#include <sstream>
#include <tuple>

#include "api/engine.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "io/checkpoint_file.hpp"
#include "io/checksum.hpp"
#include "io/shared_output.hpp"
#include "spillway/load.hpp"

namespace spillway {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "step-";
constexpr std::string_view file_ending = ".checkpoint";

fs::path checkpoint_path(const fs::path& folder, std::int64_t step) {
  return folder / fmt::format("{}{:09}{}", file_prefix, step, file_ending);
}

/// Calls `visit(path, step, whole)` for each checkpoint, and each draft that a killed run has left.
void each_checkpoint(const fs::path& folder,
                     const std::function<void(const fs::path&, std::int64_t, bool)>& visit) {
  try {
    fs::create_directories(folder);
    for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(folder), {})) {
      const std::string name = entry.path().filename();
      std::int64_t step = -1;
      if (name.starts_with(file_prefix))
        std::from_chars(&name[file_prefix.size()], name.data() + name.size(), step);
      const std::string own = checkpoint_path(folder, step).filename();
      if (step >= 0 && (name == own || name.starts_with(own + ".partial-")))
        visit(entry.path(), step, name == own);
    }
  } catch (const fs::filesystem_error& error) {
    throw FileError(fmt::format("cannot keep checkpoints in {}: {}", in_quotes(folder),
                                error.code().message()));
  }
}

/// The newest first, as rank 0 sees them.
std::vector<std::int64_t> steps_in(Communicator& comm, const fs::path& folder) {
  std::string listed;
  comm.together("list the checkpoints", [&] {
    if (comm.rank() != 0) return;
    each_checkpoint(folder, [&](const fs::path&, std::int64_t step, bool whole) {
      if (whole) listed += fmt::format("{} ", step);
    });
  });
  std::istringstream text(comm.broadcast(listed));
  std::vector<std::int64_t> steps(std::istream_iterator<std::int64_t>(text), {});
  std::ranges::sort(steps, std::greater());
  return steps;
}

void remove_all_but(Communicator& comm, const fs::path& folder,
                    const std::set<std::int64_t>& kept) {
  comm.together("remove old checkpoints", [&] {
    if (comm.rank() != 0) return;
    each_checkpoint(folder, [&](const fs::path& path, std::int64_t step, bool whole) {
      if (!whole || !kept.contains(step)) fs::remove(path);
    });
  });
}

std::uint32_t over_ranks(Communicator& comm, const Checksum& mine) {
  std::uint32_t all = 0;
  for (const std::uint32_t part : comm.gather_values(mine.value())) all ^= part;
  return all;
}

/// The ranks share the reading, a few pieces at a time so that none is silent for long.
bool is_intact(Communicator& comm, ThreadPool& threads, const File& file,
               const CheckpointFile::Entry& array) {
  constexpr std::uint64_t piece = MiB;
  constexpr std::uint64_t pieces_at_once = 256;
  const std::uint64_t pieces = divide_up(array.bytes, piece);
  const std::uint64_t end = pieces * (comm.rank() + 1) / comm.size();
  Checksum checksum(array.bytes);
  comm.together("check a checkpoint", [&] {
    const Spanning span(comm.recorder.get(), SpanKind::file, "check a checkpoint");
    for (std::uint64_t first = pieces * comm.rank() / comm.size(); first < end;
         first += pieces_at_once) {
      parallel_for(threads,
                   static_cast<std::int64_t>(std::min<std::uint64_t>(end - first, pieces_at_once)),
                   [&](std::uint64_t i) {
                     const std::uint64_t at = (first + i) * piece;
                     std::vector<std::byte> bytes(std::min(piece, array.bytes - at));
                     file.read(array.offset + at, bytes.data(), bytes.size());
                     checksum.add(at, bytes);
                   });
      comm.keep_watch();
    }
  });
  return over_ranks(comm, checksum) == array.checksum;
}

/// Throws Damage on every rank if the file is not as it was written.
CheckpointFile verified(Communicator& comm, ThreadPool& threads, const fs::path& path) {
  File file;
  CheckpointFile contents;
  std::string damage;
  comm.together("open a checkpoint", [&] {
    file = File::open_to_read(path);
    try {
      contents = CheckpointFile::read(file);
    } catch (const Damage& found) {
      damage = found.what();
    }
  });
  for (const std::string& found : comm.gather(damage)) {
    if (!found.empty()) throw Damage(found);
  }
  for (const CheckpointFile::Entry& array : contents.arrays) {
    if (!is_intact(comm, threads, file, array))
      throw Damage(fmt::format("the array \"{}\" has a wrong checksum", array.name));
  }
  return contents;
}

void require_same_case(const fs::path& path, const std::string& theirs, const std::string& ours) {
  if (theirs == ours) return;
  const std::size_t start =
      ours.substr(0, std::ranges::mismatch(ours, theirs).in1 - ours.begin()).rfind('\n') + 1;
  const auto line = [&](const std::string& text) {
    return fmt::format("\"{}\"",
                       trim(std::string_view(text).substr(start, text.find('\n', start) - start)));
  };
  throw FileError(
      fmt::format("{} is of a different case: it has {} where this run has {}.\nRun that case, or "
                  "keep this one's checkpoints in another folder.",
                  in_quotes(path), line(theirs), line(ours)));
}

CheckpointFile contents_of(const Engine& engine, std::int64_t step,
                           const std::vector<NamedArray>& arrays) {
  if (step < 0) throw UsageError("the step of a checkpoint is not negative");
  CheckpointFile contents;
  contents.step = step;
  for (const NamedArray& array : arrays) {
    const Version& version = *array.handle->version();
    const bool plain = std::ranges::all_of(array.name, [](char c) { return c >= ' ' && c <= '~'; });
    if (!plain || std::ranges::count(arrays, array.name, &NamedArray::name) > 1) {
      throw UsageError("the arrays of a checkpoint need different names, in printable ASCII");
    }
    if (array.handle->engine().get() != &engine)
      throw UsageError("a checkpoint is given an array of another runtime");
    std::vector<std::int64_t> shape{version.extent[0], version.extent[1], version.extent[2]};
    shape.resize(version.family->partition.axes());
    contents.arrays.push_back({array.name, array.element.name(), shape,
                               Dense{{{}, version.extent}, version.cell_bytes}.bytes()});
  }
  return contents;
}

}  // namespace
}  // namespace detail

std::int64_t Checkpoint::step() const { return file_->step; }
const std::string& Checkpoint::state() const { return file_->state; }

detail::Handle Checkpoint::load_cells(const std::string& name, const Element& element, int axes,
                                      const Layout& layout) const {
  const auto array = std::ranges::find(file_->arrays, name, &detail::CheckpointFile::Entry::name);
  const std::string label = detail::in_quotes(path_);
  if (array == file_->arrays.end())
    throw FileError(fmt::format("{} has no array \"{}\"", label, name));
  if (array->type != element.name() || std::ssize(array->shape) != axes) {
    throw FileError(fmt::format("{} holds \"{}\" as {} on {} axes, not as {} on {}", label, name,
                                array->type, array->shape.size(), element.name(), axes));
  }
  detail::Index3 extent{1, 1, 1};
  for (int axis = 0; axis < axes; ++axis) extent[axis] = array->shape[axis];
  return detail::load_raw(*runtime_, path_, element, axes, extent,
                          {array->offset, array->bytes, layout});
}

Checkpoints::Checkpoints(Runtime& runtime, std::filesystem::path folder, std::string description)
    : runtime_(&runtime), folder_(std::move(folder)), description_(std::move(description)) {
  runtime.engine()->executor().require_live("keep checkpoints");
  detail::Communicator& comm = runtime.engine()->idle_comm();
  comm.together("lock the checkpoints", [&] {
    if (comm.rank() == 0) lock_ = FolderLock(folder_, FolderLock::Scope::this_host);
  });
  // Drafts that a kill has left would take the room of the next checkpoint.
  const std::vector<std::int64_t> steps = detail::steps_in(comm, folder_);
  detail::remove_all_but(comm, folder_, {steps.begin(), steps.end()});
  // A folder that cannot be written is refused now, and not at the first checkpoint.
  const SaveOptions replacing{.replace = true};
  std::ignore =
      runtime.engine()->executor().create_output({detail::checkpoint_path(folder_, 0), replacing});
}

bool Checkpoints::empty() const {
  return detail::steps_in(runtime_->engine()->idle_comm(), folder_).empty();
}

void Checkpoints::clear() {
  detail::remove_all_but(runtime_->engine()->idle_comm(), folder_, {});
  last_good_.reset();
}

std::optional<Checkpoint> Checkpoints::resume() {
  detail::Engine& engine = *runtime_->engine();
  std::string complaints;
  for (const std::int64_t step : detail::steps_in(runtime_->engine()->idle_comm(), folder_)) {
    const std::filesystem::path path = detail::checkpoint_path(folder_, step);
    try {
      const auto file = std::make_shared<detail::CheckpointFile>(
          detail::verified(engine.comm(), engine.tiers().threads, path));
      detail::require_same_case(path, file->description, description_);
      if (!complaints.empty())
        engine.log().warning(complaints + "Using " + detail::in_quotes(path) + " instead.");
      last_good_ = step;
      return Checkpoint(*runtime_, path, file);
    } catch (const detail::Damage& damage) {
      complaints += fmt::format("{} is damaged: {}.\n", detail::in_quotes(path), damage.what());
    }
  }
  if (complaints.empty()) return std::nullopt;
  throw FileError(complaints + "No checkpoint there is whole. Move them away to start again.");
}

std::filesystem::path Checkpoints::write(std::int64_t step, const std::vector<NamedArray>& arrays,
                                         const std::string& state) {
  detail::Engine& engine = *runtime_->engine();
  engine.require_usable();
  detail::CheckpointFile contents = detail::contents_of(engine, step, arrays);
  contents.description = description_;
  contents.state = state;
  const std::string blank = contents.header();
  if (blank.size() > detail::max_checkpoint_header) {
    throw UsageError("a checkpoint's state and description are limited to 64 MiB. Use an array.");
  }
  engine.comm().together(
      fmt::format("write checkpoint {}, whose state and arrays have the digest {:x}", step,
                  detail::Hash().add(blank).value()));

  std::filesystem::path path = detail::checkpoint_path(folder_, step);
  const SaveOptions replacing{.replace = true};
  const auto file =
      engine.executor().create_output({path, replacing, contents.lay_out(blank.size())});
  std::vector<std::shared_ptr<detail::Checksum>> checksums;
  std::vector<detail::Promise> writes;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const auto& entry = contents.arrays[i];
    checksums.push_back(std::make_shared<detail::Checksum>(entry.bytes));
    engine.make_room_to_record();
    writes.push_back(detail::record_sink(*arrays[i].handle, {.file = file,
                                                             .offset = entry.offset,
                                                             .bytes = entry.bytes,
                                                             .checksum = checksums.back()}));
  }
  for (const detail::Promise& written : writes) std::ignore = written.await();
  for (std::size_t i = 0; i < arrays.size(); ++i)
    contents.arrays[i].checksum = detail::over_ranks(engine.comm(), *checksums[i]);
  const std::string header = contents.header();
  file->write(0, std::as_bytes(std::span(header)));
  file->commit();
  if (last_good_ != step)
    detail::remove_all_but(engine.comm(), folder_, {step, last_good_.value_or(step)});
  last_good_ = step;
  return path;
}

}  // namespace spillway
