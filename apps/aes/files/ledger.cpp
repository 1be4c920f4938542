#include "aes/files/ledger.hpp"

#include "aes/files/wire.hpp"

namespace spillway::aes {
namespace {

constexpr std::size_t most_listed = 20;

}  // namespace

void Ledger::fail(std::size_t file, std::uint64_t unit, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = failures_.try_emplace(file, Failure{unit, why});
  if (!is_new && unit < known->second.unit) known->second = {unit, why};
}

void Ledger::share(Runtime& runtime) {
  std::string mine;
  put(mine, skipped_here_.load());
  for (std::size_t listed = 0; const auto& [file, failure] : failures_) {
    put(mine, file);
    put(mine, failure.unit);
    put(mine, listed++ < most_listed ? failure.why : std::string());
  }
  failures_.clear();
  skipped_ = 0;
  for (std::string_view theirs : runtime.gather(mine)) {
    skipped_ += take<std::size_t>(theirs);
    while (!theirs.empty()) {
      const auto file = take<std::size_t>(theirs);
      const auto unit = take<std::uint64_t>(theirs);
      fail(file, unit, take<std::string>(theirs));
    }
  }
}

std::string Ledger::causes() const {
  std::string lines;
  for (std::size_t listed = 0; const auto& [file, failure] : failures_) {
    if (listed == most_listed) {
      return lines + "\n... and " + std::to_string(failures_.size() - listed) + " more";
    }
    lines += (listed++ > 0 ? "\n" : "") + failure.why;
  }
  return lines;
}

}  // namespace spillway::aes
