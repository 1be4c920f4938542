#include "io/checkpoint_file.hpp"

#include <nlohmann/json.hpp>
#include <span>
#include <string_view>

#include "base/text.hpp"
#include "io/checksum.hpp"

namespace spillway::detail {
namespace {

constexpr std::string_view checkpoint_magic = "SPILLWAYCKPT";
constexpr std::uint32_t checkpoint_version = 1;

// Each of these numbers has four bytes, the lowest first.
constexpr std::size_t checksum_at = 12;  // Of the rest of the header.
constexpr std::size_t version_at = 16;
constexpr std::size_t length_at = 20;  // Of the whole header.
constexpr std::size_t json_length_at = 24;
constexpr std::size_t json_at = 28;

std::string four_bytes(std::uint64_t number) {
  std::string bytes;
  for (; bytes.size() < 4; number >>= 8U) bytes += static_cast<char>(number & 0xFFU);
  return bytes;
}

std::uint32_t number_at(const std::string& bytes, std::size_t at) {
  std::uint32_t number = 0;
  for (std::size_t i = 4; i-- > 0;)
    number = number << 8U | static_cast<unsigned char>(bytes.at(at + i));
  return number;
}

std::uint32_t checksum_of(const std::string& header) {
  const auto bytes = std::as_bytes(std::span(header)).subspan(version_at);
  Checksum checksum(bytes.size());
  checksum.add(0, bytes);
  return checksum.value();
}

std::string first_bytes(const File& file, std::size_t count) {
  if (file.size() < count) throw Damage("it is cut short");
  std::string bytes(count, '\0');
  file.read(0, reinterpret_cast<std::byte*>(bytes.data()), count);
  return bytes;
}

CheckpointFile parse_header(const std::string& header) {
  std::size_t at = json_at;
  const auto take = [&](std::size_t bytes) {
    at += bytes;
    return header.substr(at - bytes, bytes);
  };
  const auto json = nlohmann::json::parse(take(number_at(header, json_length_at)));
  CheckpointFile contents;
  contents.step = json.at("step");
  contents.description = take(json.at("description_bytes"));
  contents.state = take(json.at("state_bytes"));
  for (const auto& array : json.at("arrays")) {
    contents.arrays.push_back({array.at("name"), array.at("type"), array.at("shape"),
                               array.at("bytes"), number_at(take(4), 0)});
  }
  return contents;
}

}  // namespace

std::string CheckpointFile::header() const {
  nlohmann::ordered_json json{{"step", step},
                              {"description_bytes", description.size()},
                              {"state_bytes", state.size()},
                              {"arrays", nlohmann::json::array()}};
  std::string rest = description + state;
  for (const Entry& array : arrays) {
    json["arrays"].push_back({{"name", array.name},
                              {"type", array.type},
                              {"shape", array.shape},
                              {"bytes", array.bytes}});
    rest += four_bytes(array.checksum);
  }
  const std::string text = json.dump();
  std::string all = fmt::format(
      "{}{}{}{}{}{}{}", checkpoint_magic, four_bytes(0), four_bytes(checkpoint_version),
      four_bytes(json_at + text.size() + rest.size()), four_bytes(text.size()), text, rest);
  return all.replace(checksum_at, 4, four_bytes(checksum_of(all)));
}

std::uint64_t CheckpointFile::lay_out(std::uint64_t header_bytes) {
  for (Entry& array : arrays) {
    array.offset = header_bytes;
    header_bytes += array.bytes;
  }
  return header_bytes;
}

CheckpointFile CheckpointFile::read(const File& file) {
  const std::string start = first_bytes(file, json_at);
  const std::size_t length = number_at(start, length_at);
  if (!start.starts_with(checkpoint_magic) || length < json_at || length > max_checkpoint_header) {
    throw Damage("it does not start as a checkpoint does");
  }
  const std::string header = first_bytes(file, length);
  if (checksum_of(header) != number_at(header, checksum_at))
    throw Damage("its header has a wrong checksum");
  if (const std::uint32_t version = number_at(header, version_at); version != checkpoint_version) {
    throw FileError(fmt::format("{} is a checkpoint of version {}, which needs a later Spillway",
                                file.label(), version));
  }
  CheckpointFile contents;
  try {
    contents = parse_header(header);
  } catch (const std::exception&) {
    throw Damage("its header cannot be understood");
  }
  if (const std::uint64_t bytes = contents.lay_out(length); bytes != file.size()) {
    throw Damage(fmt::format("it has {} bytes, not {}", file.size(), bytes));
  }
  return contents;
}

}  // namespace spillway::detail
