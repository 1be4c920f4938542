// Each rank parses and prices its share of the input's bytes. The prices are written in a second
// round, since a line's place in the output depends on the lengths of all before it.

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <utility>

#include "parsec/commands.hpp"
#include "parsec/option_text.hpp"
#include "spillway/batches.hpp"
#include "spillway/files.hpp"

namespace spillway::parsec {
namespace {

constexpr int decimals = 18;

struct Section {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  Lines lines{};
  std::vector<float> prices{};
  std::uint64_t output_bytes = 0;
};

class Pricing final : public Batch {
 public:
  Pricing(const InputFile& file, Section& section, std::atomic<bool>& faulty)
      : file_(&file), section_(&section), faulty_(&faulty) {}

  Load fill(std::span<std::byte> host, const std::atomic<bool>& /*stop*/) override {
    Lines& lines = section_->lines;
    lines = read_options(*file_, section_->first, section_->end,
                         reinterpret_cast<Option*>(host.data()));
    if (!lines.fault.empty()) *faulty_ = true;
    return {lines.options * sizeof(Option), lines.options * sizeof(float)};
  }

  void compute(const Worker& worker, std::span<const std::byte> in,
               std::span<std::byte> out) override {
    price(worker, reinterpret_cast<const Option*>(in.data()),
          std::ssize(in) / std::int64_t{sizeof(Option)}, reinterpret_cast<float*>(out.data()));
  }

  void drain(std::span<const std::byte> host, const std::atomic<bool>& /*stop*/) override {
    const auto* prices = reinterpret_cast<const float*>(host.data());
    section_->prices.assign(prices, prices + section_->lines.options);
    std::uint64_t bytes = 0;
    for (const float value : section_->prices) {
      bytes += decimals + 3;
      // NOLINTNEXTLINE(clang-analyzer-security.FloatLoopCounter,bugprone-float-loop-counter)
      for (double power = 10; power <= value; power *= 10) ++bytes;
    }
    section_->output_bytes = bytes;
  }

 private:
  const InputFile* file_;
  Section* section_;
  std::atomic<bool>* faulty_;
};

/// A batch that has nothing for the device.
class Writing final : public Batch {
 public:
  Writing(const OutputFile& file, std::uint64_t offset, const Section& section)
      : file_(&file), offset_(offset), section_(&section) {}

  Load fill(std::span<std::byte> /*host*/, const std::atomic<bool>& /*stop*/) override {
    return {};
  }
  void compute(const Worker& /*worker*/, std::span<const std::byte> /*in*/,
               std::span<std::byte> /*out*/) override {}

  void drain(std::span<const std::byte> /*host*/, const std::atomic<bool>& /*stop*/) override {
    std::string text(section_->output_bytes, '\n');
    char* at = text.data();
    for (const float value : section_->prices) {
      at = std::to_chars(at, text.data() + text.size(), double{value}, std::chars_format::fixed,
                         decimals)
               .ptr +
           1;
    }
    file_->write_own(offset_, std::as_bytes(std::span(text)));
  }

 private:
  const OutputFile* file_;
  std::uint64_t offset_;
  const Section* section_;
};

/// Collective: the sums of a member over the lower ranks' sections, and over all.
template <class Member>
std::array<std::uint64_t, 2> totals(Runtime& runtime, const std::deque<Section>& sections,
                                    const Member& member) {
  std::uint64_t own = 0;
  for (const Section& section : sections) own += member(section);
  std::array<std::uint64_t, 2> sums{};
  int rank = 0;
  for (const std::string& text : runtime.gather(std::to_string(own))) {
    if (rank++ == runtime.rank()) sums[0] = sums[1];
    sums[1] += std::stoull(text);
  }
  return sums;
}

void check_lines(Runtime& runtime, const std::deque<Section>& sections, const Heading& heading,
                 const std::string& input) {
  const auto at_line = [&](std::uint64_t line) {
    return '"' + input + "\", line " + std::to_string(line) + ": ";
  };
  std::uint64_t line =
      heading.line + totals(runtime, sections, [](auto& s) { return s.lines.count; })[0];
  runtime.agree([&] {
    for (const Section& section : sections) {
      line += section.lines.count;
      if (!section.lines.fault.empty()) throw FileError(at_line(line) + section.lines.fault);
    }
  });
  const std::uint64_t options =
      totals(runtime, sections, [](auto& s) { return s.lines.options; })[1];
  if (options != heading.count) {
    throw FileError(at_line(heading.line) + "the count is " + std::to_string(heading.count) +
                    ", but the file has " + std::to_string(options) +
                    (options == 1 ? " option" : " options"));
  }
}

}  // namespace

void blackscholes(const apps::Program& program, Runtime& runtime, const std::string& input,
                  const std::string& output) {
  std::unique_ptr<InputFile> file;
  FileStamp stamp;
  Heading heading;
  runtime.agree([&] {
    file = std::make_unique<InputFile>(input);
    stamp = file->stamp();
    heading = read_heading(*file, input);
  });
  const Share share = share_of(runtime, stamp.bytes - heading.end);
  const auto show = program.meter("blackscholes");
  std::deque<Section> sections;
  std::atomic<bool> faulty = false;
  std::uint64_t at = share.first;
  run_batches(
      runtime, "price",
      [&](std::size_t bytes) -> std::unique_ptr<Batch> {
        if (at == share.end || faulty) return nullptr;
        const std::uint64_t first =
            std::exchange(at, std::min(at + bytes / sizeof(Option) * shortest_line, share.end));
        show(static_cast<double>(at - share.first) / static_cast<double>(share.end - share.first));
        return std::make_unique<Pricing>(
            *file, sections.emplace_back(Section{heading.end + first, heading.end + at}), faulty);
      },
      {.bytes = 2 * MiB});
  runtime.agree([&] { file->check_unchanged(stamp); });
  check_lines(runtime, sections, heading, input);
  if (runtime.any(
          std::ranges::any_of(sections, [](const Section& s) { return s.lines.has_dividends; }))) {
    program.warn("Some options have dividends, which are left out of the prices, as in PARSEC.");
  }

  const std::string count = std::to_string(heading.count) + '\n';
  const auto [before, all] = totals(runtime, sections, [](auto& s) { return s.output_bytes; });
  OutputFile prices(runtime, output, count.size() + all);
  prices.write(0, std::as_bytes(std::span(count)));
  at = count.size() + before;
  auto section = sections.begin();
  run_batches(runtime, "write", [&](std::size_t /*bytes*/) -> std::unique_ptr<Batch> {
    if (section == sections.end()) return nullptr;
    const std::uint64_t offset = std::exchange(at, at + section->output_bytes);
    return std::make_unique<Writing>(prices, offset, *section++);
  });
  prices.commit();
}

}  // namespace spillway::parsec
