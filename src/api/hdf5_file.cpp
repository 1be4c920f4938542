#include "spillway/hdf5_file.hpp"

#include <algorithm>

#include "api/engine.hpp"
#include "base/text.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_layout.hpp"
#include "io/shared_output.hpp"
#include "spillway/error.hpp"

namespace spillway {

Hdf5File::Hdf5File(Runtime& runtime, const std::filesystem::path& path,
                   const Hdf5Contents& contents, const SaveOptions& options)
    : file_(create(runtime, path, contents, options, places_)) {}

OutputFile Hdf5File::create(Runtime& runtime, const std::filesystem::path& path,
                            const Hdf5Contents& contents, const SaveOptions& options,
                            std::vector<Place>& places) {
  detail::Engine& engine = *runtime.engine();
  std::uint64_t cell_bytes = 0;
  for (const Hdf5Contents::Dataset& dataset : contents.datasets) {
    cell_bytes += detail::dataset_bytes(dataset);
  }
  engine.prepare_for_file(path);
  // The offsets of the datasets, and then the size of the file.
  std::vector<detail::Word> facts(contents.datasets.size() + 1);
  facts.back() = cell_bytes;
  const auto header = [&](const detail::Draft& draft) {
    std::ranges::copy(detail::frame_hdf5(draft, path, contents), facts.begin());
    facts.back() = draft.file().size();
    return std::uint64_t{0};
  };
  auto file = engine.executor().create_output({path, options, cell_bytes, header});
  engine.comm().combine(facts, detail::Combine::max);
  for (std::size_t i = 0; i < contents.datasets.size(); ++i) {
    places.push_back({contents.datasets[i], facts[i]});
  }
  return {runtime.engine(), std::move(file), facts.back()};
}

std::uint64_t Hdf5File::claim(const std::string& dataset, const Element& cell,
                              const Element& number, std::int64_t cells) {
  const auto place =
      std::ranges::find(places_, dataset, [](const Place& known) { return known.dataset.name; });
  if (place == places_.end()) throw UsageError("the file has no dataset \"" + dataset + '"');
  if (place->written) throw UsageError("the dataset \"" + dataset + "\" is written twice");
  const Element& wanted = place->dataset.element;
  const std::uint64_t bytes = detail::dataset_bytes(place->dataset);
  if ((wanted != cell && wanted != number) || bytes != cells * cell.size) {
    throw UsageError(fmt::format(
        "the dataset \"{}\" takes {} values of {}, but the array has {} of {}", dataset,
        bytes / wanted.size, wanted.name(), cells * cell.size / number.size, number.name()));
  }
  place->written = true;
  return place->offset;
}

void Hdf5File::commit() {
  for (const Place& place : places_) {
    if (place.written) continue;
    throw UsageError("the dataset \"" + place.dataset.name + "\" has not been written");
  }
  file_.commit();
}

std::optional<std::vector<double>> load_attribute(Runtime& runtime,
                                                  const std::filesystem::path& path,
                                                  const std::string& object,
                                                  const std::string& name) {
  runtime.engine()->prepare_for_file(path);
  std::optional<std::vector<double>> numbers;
  runtime.agree([&] { numbers = detail::read_hdf5_attribute(path, object, name); });
  return numbers;
}

}  // namespace spillway
