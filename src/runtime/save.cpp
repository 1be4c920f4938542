#include "spillway/save.hpp"

#include <utility>

#include "base/text.hpp"
#include "runtime/engine.hpp"
#include "runtime/shared_output.hpp"
#include "storage/hdf5.hpp"
#include "storage/hdf5_layout.hpp"
#include "storage/npy.hpp"

namespace spillway {
namespace detail {
namespace {

Format format_of(const std::filesystem::path& path, const SaveOptions& options) {
  if (options.format != Format::by_name) return options.format;
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".npy") return Format::npy;
  if (ending == ".h5" || ending == ".hdf5" || ending == ".hdf") return Format::hdf5;
  if (ending == ".raw" || ending == ".bin" || ending == ".dat") return Format::raw;
  throw UsageError(concat("the name ", in_quotes(path),
                          " does not say what format to write. End it in .npy, .h5 or .raw."));
}

std::uint64_t bytes_of(const Version& version) {
  return Dense{{{}, version.extent}, version.cell_bytes}.bytes();
}

}  // namespace

Promise record_sink(const Handle& array, Sink sink) {
  Record save = make_reading(Record::Kind::save, "save", array.version());
  save.sink = std::move(sink);
  return {array.engine(), array.engine()->append(std::move(save))};
}

Promise record_save(const Handle& array, const Element& element, const std::filesystem::path& path,
                    const SaveOptions& options) {
  const Version& version = *array.version();
  FileInfo info{element, {}};
  for (int axis = 0; axis < version.family->partition.axes(); ++axis) {
    info.shape.push_back(version.extent[axis]);
  }
  const Format format = format_of(path, options);
  const auto header = [&](const Draft& draft) -> std::uint64_t {
    if (format == Format::hdf5) {
      require_one_dataset_at_most(path);
      return frame_hdf5(draft, path, {.datasets = {{options.dataset, element, info.shape}}})[0];
    }
    const std::string text = format == Format::npy ? make_npy_header(info) : "";
    draft.file().grow(text.size());
    draft.file().write(0, reinterpret_cast<const std::byte*>(text.data()), text.size());
    return text.size();
  };
  array.engine()->prepare_for_file(path);
  array.engine()->make_room_to_record();
  const auto file = std::make_shared<SharedOutput>(array.engine()->resources(), path, options,
                                                   bytes_of(version), header);
  return record_sink(array, {file, file->data_offset(), file->data_bytes(), file});
}

}  // namespace detail

void check_output(Runtime& runtime, const std::filesystem::path& path, const SaveOptions& options,
                  std::uint64_t bytes) {
  runtime.engine()->require_usable();
  const detail::SharedOutput trial(runtime.engine()->resources(), path, options, bytes);
  if (detail::format_of(path, options) != Format::hdf5) return;
  runtime.agree([&] {
    if (runtime.rank() == 0) detail::require_one_dataset_at_most(path);
  });
}

OutputFile::OutputFile(Runtime& runtime, const std::filesystem::path& path, std::uint64_t bytes,
                       const SaveOptions& options)
    : engine_(runtime.engine()), bytes_(bytes) {
  engine_->prepare_for_file(path);
  file_ = std::make_shared<detail::SharedOutput>(engine_->resources(), path, options, bytes);
}

void OutputFile::check_range(std::uint64_t offset, std::uint64_t bytes) const {
  if (!file_) throw UsageError("an OutputFile is used after its commit");
  engine_->require_usable();
  if (offset > bytes_ || bytes > bytes_ - offset) {
    throw UsageError(detail::concat(bytes, " bytes at offset ", offset, " do not fit a file of ",
                                    bytes_, " bytes"));
  }
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  check_range(offset, bytes.size());
  file_->write(offset, bytes);
}

void OutputFile::write_cells(std::uint64_t offset, const detail::Handle& array,
                             std::optional<std::uint64_t> bytes) {
  const std::uint64_t all = detail::bytes_of(*array.version());
  check_range(offset, bytes.value_or(all));
  if (array.engine() != engine_) {
    throw UsageError("an OutputFile is given an array of another runtime");
  }
  if (bytes > all) throw UsageError(detail::concat("the array has only ", all, " bytes to write"));
  engine_->make_room_to_record();
  writes_.push_back(detail::record_sink(array, {file_, offset, bytes.value_or(all)}));
}

void OutputFile::commit() {
  check_range(0, 0);
  for (const detail::Promise& write : writes_) static_cast<void>(write.await());
  std::exchange(file_, nullptr)->commit();
}

}  // namespace spillway
