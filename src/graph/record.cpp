#include "graph/record.hpp"

#include "plan/window.hpp"

namespace spillway::detail {

std::size_t Record::small_bytes() const {
  std::size_t bytes = round_up(call.words * sizeof(Word), plan::small_alignment);
  if (has_spare_words()) bytes *= 2;
  if (checked) bytes += plan::small_alignment;
  for (const auto& table : call.tables) bytes += round_up(table.size(), plan::small_alignment);
  return bytes;
}

Record make_reading(Record::Kind kind, std::string name, const std::shared_ptr<Version>& version) {
  Record record;
  record.kind = kind;
  record.call.name = std::move(name);
  record.call.box = Box3{{}, version->extent};
  record.family = version->family;
  record.uses.push_back({version, nullptr});
  return record;
}

}  // namespace spillway::detail
