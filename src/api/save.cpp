#include "spillway/save.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "api/chunks_of.hpp"
#include "api/engine.hpp"
#include "base/text.hpp"
#include "io/dataset_parts.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_layout.hpp"
#include "io/npy.hpp"
#include "io/shared_output.hpp"
#include "spillway/stack_file.hpp"

namespace spillway {
namespace detail {
namespace {

Format format_of(const std::filesystem::path& path, const SaveOptions& options) {
  if (options.format != Format::by_name) return options.format;
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".npy") return Format::npy;
  if (ending == ".h5" || ending == ".hdf5" || ending == ".hdf") return Format::hdf5;
  if (ending == ".raw" || ending == ".bin" || ending == ".dat") return Format::raw;
  throw UsageError(
      fmt::format("the name {} does not say what format to write. End it in .npy, .h5 or .raw.",
                  in_quotes(path)));
}

std::uint64_t bytes_of(const Version& version) {
  return Dense{{{}, version.extent}, version.cell_bytes}.bytes();
}

/// Writes all of an HDF5 file but the cells of `dataset`, and returns where they go. If the runtime
/// has loaded an array of that shape from `path`, the new file keeps all else that the old one has.
std::uint64_t frame_dataset(const Engine& engine, const Draft& draft,
                            const std::filesystem::path& path, Hdf5Contents::Dataset dataset) {
  const std::optional<std::string> old_name = only_dataset_in(path);
  const auto input = engine.hdf5_inputs.find(resolved(path));
  const auto proper_axes = [](const std::vector<std::int64_t>& shape) {
    return shape | std::views::drop_while([](std::int64_t extent) { return extent == 1; });
  };
  const auto is_its_name = [&](const std::filesystem::path& name) {
    return name == SaveOptions{}.dataset || name == input->second.dataset ||
           name.lexically_normal().relative_path() == old_name;
  };
  if (!old_name || input == engine.hdf5_inputs.end() || !is_its_name(dataset.name) ||
      !std::ranges::equal(proper_axes(input->second.shape), proper_axes(dataset.shape))) {
    return frame_hdf5(draft, path, {.datasets = {dataset}})[0];
  }
  return frame_hdf5(draft, path, {.datasets = {{*old_name, dataset.element, input->second.shape}}},
                    input->second.unpacked ? Inheritance::without_packing : Inheritance::whole)[0];
}

/// A file that has all but the cells of one array.
std::shared_ptr<SharedOutput> create_array_output(Engine& engine, const std::filesystem::path& path,
                                                  const FileInfo& info,
                                                  const SaveOptions& options) {
  const Format format = format_of(path, options);
  const Hdf5Contents::Dataset dataset{options.dataset, info.element, info.shape};
  const auto header = [&](const Draft& draft) -> std::uint64_t {
    if (format == Format::hdf5) return frame_dataset(engine, draft, path, dataset);
    const std::string text = format == Format::npy ? make_npy_header(info) : "";
    draft.file().grow(text.size());
    draft.file().write(0, reinterpret_cast<const std::byte*>(text.data()), text.size());
    return text.size();
  };
  const std::uint64_t bytes = dataset_bytes(dataset);
  engine.prepare_for_file(path);
  engine.make_room_to_record();
  return engine.executor().create_output({path, options, bytes, header});
}

/// A result that is a guest, such as a halved image, is saved in the pass that computes it. Chunks
/// that lie in several shares are gathered by those shares, which a guest's pass may not have.
void join_pass_of(const Record* writer, Record& save) {
  if (writer == nullptr || writer->kind != Record::Kind::kernel || writer->landing) return;
  const std::shared_ptr<Version>& version = save.uses[0].input;
  const auto output = std::ranges::find(writer->uses, version, &Record::Use::output);
  if (output == writer->uses.end() || !output->guest || output->mapped ||
      writer->call.box != save.call.box ||
      (save.sink.chunks && version->family->partition.ranks() > 1)) {
    return;
  }
  save.family = writer->family;
  save.anchoring = writer->anchoring;
  save.uses[0].guest = output->guest;
}

}  // namespace

Promise record_sink(const Handle& array, Sink sink) {
  Record save = make_reading(Record::Kind::save, "save", array.version());
  save.sink = std::move(sink);
  join_pass_of(array.engine()->last_record(), save);
  return {array.engine(), array.engine()->append(std::move(save))};
}

Promise record_save(const Handle& array, const Element& element, const Numbers& numbers,
                    const std::filesystem::path& path, const SaveOptions& options) {
  const Version& version = *array.version();
  FileInfo info{element, {}};
  for (int axis = 0; axis < version.family->partition.axes(); ++axis) {
    info.shape.push_back(version.extent[axis]);
  }
  if (numbers.element != element && numbers.element.kind != Element::Kind::bytes) {
    info.element = numbers.element;
    info.shape.push_back(static_cast<std::int64_t>(numbers.count));
  }
  const auto file = create_array_output(*array.engine(), path, info, options);
  return record_sink(array, {file, file->data_offset(), file->data_bytes(), file});
}

Promise record_save_with(const Handle& array, std::function<void(const Box3&, std::byte*)> writer,
                         const Index3& chunk) {
  Engine& engine = *array.engine();
  engine.make_room_to_record();
  auto chunks =
      std::make_shared<Chunks>(chunks_of(engine, *array.version(), chunk, std::move(writer)));
  engine.comm().together("save in chunks of " + describe(chunks->shape, 3));
  return record_sink(array, {.file = {}, .chunks = std::move(chunks)});
}

}  // namespace detail

void check_output(Runtime& runtime, const std::filesystem::path& path, const SaveOptions& options,
                  std::uint64_t bytes) {
  runtime.engine()->require_usable();
  const auto trial = runtime.engine()->executor().create_output({path, options, bytes});
  if (detail::format_of(path, options) != Format::hdf5) return;
  runtime.agree([&] {
    if (runtime.rank() == 0) detail::only_dataset_in(path);
  });
}

OutputFile::OutputFile(Runtime& runtime, const std::filesystem::path& path, std::uint64_t bytes,
                       const SaveOptions& options)
    : engine_(runtime.engine()), bytes_(bytes) {
  engine_->prepare_for_file(path);
  file_ = engine_->executor().create_output({path, options, bytes});
}

void OutputFile::check_range(std::uint64_t offset, std::uint64_t bytes) const {
  if (!file_) throw UsageError("an OutputFile is used after its commit");
  if (offset > bytes_ || bytes > bytes_ - offset) {
    throw UsageError(
        fmt::format("{} bytes at offset {} do not fit a file of {} bytes", bytes, offset, bytes_));
  }
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  check_range(offset, bytes.size());
  engine_->require_usable();
  file_->write(offset, bytes);
}

void OutputFile::write_own(std::uint64_t offset, std::span<const std::byte> bytes) const {
  check_range(offset, bytes.size());
  file_->write_own(offset, bytes);
}

void OutputFile::write_cells(std::uint64_t offset, const detail::Handle& array,
                             std::optional<std::uint64_t> bytes) {
  const std::uint64_t all = detail::bytes_of(*array.version());
  check_range(offset, bytes.value_or(all));
  if (array.engine() != engine_) {
    throw UsageError("an OutputFile is given an array of another runtime");
  }
  if (bytes > all) throw UsageError(fmt::format("the array has only {} bytes to write", all));
  engine_->make_room_to_record();
  writes_.push_back(detail::record_sink(array, {file_, offset, bytes.value_or(all)}));
}

void OutputFile::commit() {
  check_range(0, 0);
  engine_->require_usable();
  for (const detail::Promise& write : writes_) static_cast<void>(write.await());
  std::exchange(file_, nullptr)->commit();
}

StackFile::StackFile(Runtime& runtime, const std::filesystem::path& path, const FileInfo& info,
                     const SaveOptions& options)
    : file_(create(runtime, path, info, options, parts_)) {}

OutputFile StackFile::create(Runtime& runtime, const std::filesystem::path& path,
                             const FileInfo& info, const SaveOptions& options,
                             std::shared_ptr<detail::DatasetParts>& parts) {
  auto file = detail::create_array_output(*runtime.engine(), path, info, options);
  parts = std::make_shared<detail::DatasetParts>(detail::in_quotes(path), info.element, info.shape,
                                                 file->data_offset());
  const std::uint64_t bytes = file->data_offset() + file->data_bytes();
  return {runtime.engine(), std::move(file), bytes};
}

void StackFile::write_part(const detail::Handle& array, const detail::PartCells& cells,
                           const std::vector<std::int64_t>& index) {
  file_.check_range(0, 0);
  file_.engine_->comm().together("write the part " + detail::describe_tuple(index));
  parts_->fill(index, cells, false,
               [&](std::uint64_t offset) { file_.write_cells(offset, array, {}); });
}

void StackFile::commit() {
  file_.check_range(0, 0);
  parts_->require_complete();
  file_.commit();
}

}  // namespace spillway
