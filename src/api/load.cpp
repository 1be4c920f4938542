#include "spillway/load.hpp"

#include <algorithm>

#include "api/chunks_of.hpp"
#include "api/engine.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "io/dataset_parts.hpp"

namespace spillway {
namespace detail {
namespace {

/// Runs `open` on every rank, which returns a digest of what it found.
void open_together(Engine& engine, const std::filesystem::path& path,
                   const std::function<std::uint64_t()>& open) {
  engine.prepare_for_file(path);
  Word digest = 0;
  engine.comm().together("open " + path.string(), [&] { digest = open(); });
  std::array<Word, 2> extremes{digest, ~digest};
  engine.comm().combine(extremes, Combine::max);
  if (extremes[0] != ~extremes[1]) {
    throw FileError(in_quotes(path) + " is not the same file on every rank");
  }
}

ArrayFile open_array(Engine& engine, const std::filesystem::path& path,
                     const std::string& dataset) {
  ArrayFile array;
  open_together(engine, path, [&] {
    array = open_array_file(path, dataset);
    Hash hash;
    for (const std::int64_t extent : array.info.shape) hash.add(extent);
    return hash.add(array.info.element.name()).add(array.file.size()).add(array.offset).value();
  });
  return array;
}

/// The type and the shape of the part `index`.
FileInfo info_of_part(const ArrayFile& array, const std::vector<std::int64_t>& index) {
  const auto& [element, shape] = array.info;
  if (const auto flaw = flaw_of_index(index, shape, array.file.label())) throw UsageError(*flaw);
  return {element, {shape.begin() + std::ssize(index), shape.end()}};
}

/// With `parts`, the file has a last axis of that length besides the array's.
AxisRange find_axes(const ArrayFile& array, std::vector<std::int64_t> index, int axes,
                    std::size_t parts) {
  const std::vector<std::int64_t>& shape = array.info.shape;
  const int wanted = axes + (parts > 0 ? 1 : 0);
  const auto rest = shape.begin() + std::ssize(index);
  const std::ptrdiff_t extra = shape.end() - rest - wanted;
  if (extra < 0 || std::count(rest, rest + extra, 1) != extra) {
    if (!index.empty()) {
      throw FileError(fmt::format("{} has the shape {}, of which the index {} leaves {} {}, not {}",
                                  array.file.label(), describe_tuple(shape), describe_tuple(index),
                                  wanted + extra, wanted + extra == 1 ? "axis" : "axes", wanted));
    }
    throw FileError(fmt::format("{} holds an array with {}{}, not {}", array.file.label(),
                                shape.size(), shape.size() == 1 ? " axis" : " axes", wanted));
  }
  if (parts > 0 && (std::cmp_not_equal(shape.back(), parts) || array.fortran_order)) {
    throw FileError(
        fmt::format("{} needs to be in C order with a last axis of {}", array.file.label(), parts));
  }
  index.resize(index.size() + extra);
  return {std::move(index), axes};
}

/// The numbers that a cell is made of: the last axis of the file, or else one of the file's cells.
std::optional<Numbers> parts_of_cell(const FileInfo& info, const Element& element,
                                     const Numbers& numbers, int axes) {
  if (info.element == element) return std::nullopt;
  if (numbers.element != element) return numbers;
  // A struct takes the bytes of a last axis that fills it, which is how a `std::array` is saved.
  if (element.kind != Element::Kind::bytes || std::ssize(info.shape) != axes + 1 ||
      info.shape.back() * info.element.size != element.size) {
    return std::nullopt;
  }
  return Numbers{info.element, element.size / info.element.size};
}

/// From one of the file's numbers to one of the array's.
Conversion conversion_for(const ArrayFile& array, const Element& wanted, bool unpack) {
  const Packing packing = unpack ? array.packing : Packing{};
  if (!packing.flaw.empty()) throw FileError(packing.flaw);
  Element stored = array.info.element;
  if (packing.is_unsigned) stored.kind = Element::Kind::unsigned_integer;
  const auto conversion = Conversion::between(stored, array.swap_bytes, wanted);
  if (!conversion) {
    throw FileError(fmt::format("{} holds {}, which cannot be read as {} without loss",
                                array.file.label(), stored.name(), wanted.name()));
  }
  if (!packing.changes_numbers()) return *conversion;
  if (wanted.kind != Element::Kind::real) {
    if (packing.causes.empty()) return *conversion;  // Integers keep NetCDF's default fill.
    throw FileError(
        fmt::format("{} has the attributes {}, and so unpacks to float or double, not to {}",
                    array.file.label(), packing.causes, wanted.name()));
  }
  return conversion->unpacking(packing);
}

/// The file, and how many of its bytes `options` selects.
std::pair<File, std::uint64_t> open_raw(Engine& engine, const std::filesystem::path& path,
                                        const RawOptions& options) {
  File file;
  std::uint64_t size = 0;
  open_together(engine, path, [&] {
    file = File::open_to_read(path);
    return size = file.size();
  });
  if (options.offset > size || options.bytes > size - options.offset) {
    throw FileError(fmt::format("{} is truncated: it has {} bytes, not {}", file.label(), size,
                                options.offset + options.bytes.value_or(0)));
  }
  return {std::move(file), options.bytes.value_or(size - options.offset)};
}

Handle read_lazily(Runtime& runtime, const std::shared_ptr<Version>& version, std::string label,
                   Source source) {
  version->origin = plan::Origin::new_file;
  version->label = std::move(label);
  runtime.engine()->note_loaded(version);
  version->home = Home(std::move(source));
  return {runtime.engine(), version};
}

Handle read_file(Runtime& runtime, const std::shared_ptr<Version>& version, Source source) {
  Engine& engine = *runtime.engine();
  if (source.chunks() || !engine.executor().load_gathered(version, source)) {
    return read_lazily(runtime, version, version->label, std::move(source));
  }
  engine.note_loaded(version);
  version->family->enrol(version);
  return {runtime.engine(), version};
}

Handle read_raw(Runtime& runtime, const std::shared_ptr<Version>& version, File file,
                std::uint64_t offset, std::uint64_t bytes) {
  version->label = "loaded from " + file.label();
  return read_file(
      runtime, version,
      {std::move(file), offset, bytes, version->extent, Conversion(version->cell_bytes)});
}

}  // namespace

Handle load(Runtime& runtime, const std::filesystem::path& path, const Element& element,
            const Numbers& numbers, int axes, const LoadOptions& options) {
  Engine& engine = *runtime.engine();
  ArrayFile array = open_array(engine, path, options.dataset);
  if (!options.index.empty())
    engine.comm().together("load the part " + describe_tuple(options.index));
  const std::optional<Numbers> parts =
      parts_of_cell(info_of_part(array, options.index), element, numbers, axes);
  const Numbers wanted = parts.value_or(Numbers{element});
  array.axes = find_axes(array, options.index, axes, parts ? parts->count : 0);
  const bool unpack = options.unpack.value_or(false);
  const Conversion conversion = conversion_for(array, wanted.element, unpack).times(wanted.count);
  if (!options.unpack && !array.packing.causes.empty() && runtime.rank() == 0) {
    engine.log().warning(fmt::format(
        "{} is read as it is stored, without regard to its {}. The option unpack applies them.",
        array.file.label(), array.packing.causes));
  }
  if (array.is_hdf5) {
    engine.hdf5_inputs[resolved(path)] = {options.dataset, array.info.shape,
                                          unpack && !array.packing.causes.empty()};
  }
  const Index3 extent = array.on_axes(array.info.shape);
  const auto version = engine.make_version(axes, extent, element.size, options.layout);
  version->label = "loaded from " + array.file.label();

  if (auto source = source_of(array, conversion, engine.weakest().host_bytes, version->may_spill)) {
    return read_file(runtime, version, std::move(*source));
  }
  engine.note_loaded(version);
  version->family->enrol(version);
  engine.executor().load(version, "load " + path.string(), [&](const Home& home) {
    import_share(
        std::move(array), conversion, version->share(runtime.rank()),
        [&](const Dense& part, std::byte* cells) { home.write(part, cells); },
        engine.tiers().threads, [&] { return engine.comm().alarm_raised(); });
  });
  return {runtime.engine(), version};
}

Handle load_raw(Runtime& runtime, const std::filesystem::path& path, const Element& element,
                int axes, const Index3& extent, const RawOptions& options) {
  const auto version = runtime.engine()->make_version(axes, extent, element.size, options.layout);
  auto [file, bytes] = open_raw(*runtime.engine(), path, options);
  if (const std::uint64_t wanted = Dense{{{}, extent}, element.size}.bytes(); bytes != wanted) {
    throw FileError(fmt::format("{}{}{} bytes of data, but {} cells of {} take {}", file.label(),
                                bytes < wanted ? " is truncated: it has " : " has ", bytes,
                                describe(extent, axes), element.name(), wanted));
  }
  return read_raw(runtime, version, std::move(file), options.offset, bytes);
}

Handle load_with(Runtime& runtime, std::size_t cell_bytes, int axes, const Index3& extent,
                 std::function<void(const Box3&, std::byte*)> reader, const Layout& layout) {
  const auto version = runtime.engine()->make_version(axes, extent, cell_bytes, layout);
  return read_lazily(runtime, version, "loaded by a reader", Source(std::move(reader)));
}

Handle load_chunks(Runtime& runtime, std::size_t cell_bytes, int axes, const Index3& extent,
                   std::function<void(const Box3&, std::byte*)> reader, const Index3& chunk,
                   const Layout& layout) {
  Engine& engine = *runtime.engine();
  const auto version = engine.make_version(axes, extent, cell_bytes, layout);
  return read_lazily(runtime, version, "loaded by a reader",
                     Source(chunks_of(engine, *version, chunk, std::move(reader))));
}

std::pair<Handle, std::uint64_t> load_records(Runtime& runtime, const std::filesystem::path& path,
                                              std::size_t record_bytes, const RawOptions& options) {
  auto [file, bytes] = open_raw(*runtime.engine(), path, options);
  const Index3 extent{divide_up<std::uint64_t>(bytes, record_bytes), 1, 1};
  const auto version = runtime.engine()->make_version(1, extent, record_bytes, options.layout);
  return {read_raw(runtime, version, std::move(file), options.offset, bytes), bytes};
}

}  // namespace detail

FileInfo inspect(Runtime& runtime, const std::filesystem::path& path, const std::string& dataset) {
  return detail::open_array(*runtime.engine(), path, dataset).info;
}

}  // namespace spillway
