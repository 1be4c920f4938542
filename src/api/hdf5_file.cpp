#include "spillway/hdf5_file.hpp"

#include <algorithm>

#include "api/engine.hpp"
#include "io/dataset_parts.hpp"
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
                            Places& places) {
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
    const auto& [name, element, shape] = contents.datasets[i];
    places[name] = std::make_shared<detail::DatasetParts>("the dataset \"" + name + '"', element,
                                                          shape, facts[i]);
  }
  return {runtime.engine(), std::move(file), facts.back()};
}

void Hdf5File::fill(const std::string& dataset, const std::vector<std::int64_t>& index,
                    const detail::PartCells& cells,
                    const std::function<void(std::uint64_t)>& write) {
  const auto place = places_.find(dataset);
  if (place == places_.end()) throw UsageError("the file has no dataset \"" + dataset + '"');
  if (!index.empty() && file_.file_)
    file_.engine_->comm().together("write the part " + detail::describe_tuple(index));
  place->second->fill(index, cells, index.empty(), write);
}

void Hdf5File::commit() {
  for (const auto& [name, parts] : places_) parts->require_complete();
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
