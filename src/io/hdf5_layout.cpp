#include "io/hdf5_layout.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "io/array_file.hpp"
#include "io/hdf5_attributes.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {
namespace {

class Hdf5Maker {
 public:
  /// If there is a `model`, the new file gets room for its user block, and a format that is as new.
  Hdf5Maker(const std::filesystem::path& path, const std::string& label,
            const std::filesystem::path* model)
      : calls_("cannot write " + label), links_(calls_.own(H5Pcreate(H5P_LINK_CREATE))) {
    const hdf5::Id access = calls_.file_access();
    const hdf5::Id creation = calls_.timeless(H5P_FILE_CREATE);
    if (model != nullptr) {
      model_ = calls_.own(H5Fopen(model->c_str(), H5F_ACC_RDONLY, access.get()));
      calls_.check(
          H5Pget_userblock(calls_.own(H5Fget_create_plist(model_.get())).get(), &user_block));
      calls_.check(H5Pset_userblock(creation.get(), user_block));
      H5F_info2_t facts{};
      calls_.check(H5Fget_info2(model_.get(), &facts));
      if (facts.super.version >= 2)  // Its attributes may then be of any size.
        calls_.check(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_LATEST));
    }
    // A user block must be a multiple of the alignment.
    if (user_block == 0) calls_.check(H5Pset_alignment(access.get(), 1U << 20U, 4096));
    file_ = calls_.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation.get(), access.get()));
    calls_.check(H5Pset_create_intermediate_group(links_.get(), 1));
    calls_.check(H5Pset_char_encoding(links_.get(), H5T_CSET_UTF8));
  }

  /// Returns where the cells go.
  std::uint64_t add(const Hdf5Contents::Dataset& dataset) {
    const hdf5::Id creation = calls_.timeless(H5P_DATASET_CREATE);
    calls_.check(H5Pset_alloc_time(creation.get(), H5D_ALLOC_TIME_EARLY));
    calls_.check(H5Pset_fill_time(creation.get(), H5D_FILL_TIME_NEVER));
    const std::vector<hsize_t> extents(dataset.shape.begin(), dataset.shape.end());
    const hdf5::Id space =
        calls_.own(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    hdf5::Id cells =
        calls_.own(H5Dcreate2(file_.get(), dataset.name.c_str(),
                              calls_.type_of(dataset.element, hdf5::native_order).get(),
                              space.get(), links_.get(), creation.get(), H5P_DEFAULT));
    const haddr_t offset = H5Dget_offset(cells.get());
    calls_.check(H5Dclose(cells.release()));
    return offset == HADDR_UNDEF ? 0 : offset;  // An empty dataset has no place.
  }

  void add(const Hdf5Contents::Attribute& attribute) {
    hdf5::Id object(H5Oopen(file_.get(), attribute.object.c_str(), H5P_DEFAULT));
    if (object.get() < 0) {
      object = calls_.own(H5Gcreate2(file_.get(), attribute.object.c_str(), links_.get(),
                                     calls_.timeless(H5P_GROUP_CREATE).get(), H5P_DEFAULT));
    }
    std::visit(
        [&](const auto& values) {
          const auto [type, space] = describe_value(values);
          const hdf5::Id made =
              calls_.own(H5Acreate2(object.get(), attribute.name.c_str(), type.get(), space.get(),
                                    H5P_DEFAULT, H5P_DEFAULT));
          if (!values.empty()) calls_.check(H5Awrite(made.get(), type.get(), values.data()));
        },
        attribute.value);
  }

  void inherit(bool unpacked) { hdf5::copy_metadata(calls_, model_, file_, unpacked); }

  void close() { calls_.check(H5Fclose(file_.release())); }

  hsize_t user_block = 0;  ///< The bytes before HDF5's own, where MATLAB has its header.

 private:
  [[nodiscard]] std::pair<hdf5::Id, hdf5::Id> describe_value(const std::string& text) const {
    hdf5::Id type = calls_.own(H5Tcopy(H5T_C_S1));
    calls_.check(H5Tset_size(type.get(), std::max<std::size_t>(text.size(), 1)));
    calls_.check(H5Tset_strpad(type.get(), H5T_STR_NULLPAD));
    if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; })) {
      calls_.check(H5Tset_cset(type.get(), H5T_CSET_UTF8));
    }
    return {std::move(type), calls_.own(H5Screate(H5S_SCALAR))};
  }

  template <class T>
  [[nodiscard]] std::pair<hdf5::Id, hdf5::Id> describe_value(const std::vector<T>& numbers) const {
    const hsize_t count = numbers.size();
    return {calls_.type_of(element_of<T>, hdf5::native_order),
            calls_.own(H5Screate_simple(1, &count, nullptr))};
  }

  hdf5::Calls calls_;
  hdf5::Id links_;
  hdf5::Id model_;
  hdf5::Id file_;
};

}  // namespace

std::uint64_t dataset_bytes(const Hdf5Contents::Dataset& dataset) {
  const auto refuse = [&](const char* flaw) {
    return UsageError(fmt::format("the array \"{}\" of the new file {}", dataset.name, flaw));
  };
  if (dataset.element.size == 0) throw refuse("has no element type");
  if (dataset.shape.size() > H5S_MAX_RANK) throw refuse("is past the limit of 32 axes");
  if (std::ranges::any_of(dataset.shape, [](std::int64_t extent) { return extent < 0; })) {
    throw refuse("has a negative extent");
  }
  const auto bytes = array_bytes(dataset.shape, dataset.element.size);
  if (!bytes) throw refuse("is past the limit of 1 PiB");
  return *bytes;
}

/// HDF5 writes only to a file with a name, so it lays out a sparse one, whose bytes around the
/// cells are then copied to the draft.
std::vector<std::uint64_t> frame_hdf5(const Draft& draft, const std::filesystem::path& path,
                                      const Hdf5Contents& contents, Inheritance inheritance) {
  const Draft scaffold(path, {.replace = true}, false);
  std::vector<std::uint64_t> offsets;
  std::map<std::uint64_t, std::uint64_t> holes;
  Hdf5Maker maker(scaffold.location(), draft.file().label(),
                  inheritance == Inheritance::none ? nullptr : &path);
  for (const Hdf5Contents::Dataset& dataset : contents.datasets) {
    offsets.push_back(maker.add(dataset));
    holes[offsets.back()] = dataset_bytes(dataset);
  }
  for (const Hdf5Contents::Attribute& attribute : contents.attributes) maker.add(attribute);
  if (inheritance != Inheritance::none) maker.inherit(inheritance == Inheritance::without_packing);
  maker.close();

  const File frame = File::open_to_read(scaffold.location());
  draft.file().grow(frame.size());
  const auto copy = [&](const File& file, std::uint64_t first, std::uint64_t end) {
    std::vector<std::byte> bytes(end - first);
    file.read(first, bytes.data(), bytes.size());
    draft.file().write(first, bytes.data(), bytes.size());
  };
  holes[frame.size()] = 0;
  std::uint64_t from = 0;
  for (const auto& [start, size] : holes) copy(frame, std::exchange(from, start + size), start);
  if (maker.user_block > 0) copy(File::open_to_read(path), 0, maker.user_block);
  return offsets;
}

}  // namespace spillway::detail
