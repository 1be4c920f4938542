#include "common/digest.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#include "spillway/launch.hpp"
#include "spillway/reduce.hpp"

namespace spillway::apps {
namespace {

/// The finaliser of SplitMix64, which is one to one.
SPILLWAY_HOST_DEVICE std::uint64_t mixed(std::uint64_t word) {
  word = (word ^ word >> 30U) * 0xBF58476D1CE4E5B9U;
  word = (word ^ word >> 27U) * 0x94D049BB133111EBU;
  return word ^ word >> 31U;
}

struct CellDigest {
  template <class T, int N>
  SPILLWAY_HOST_DEVICE std::uint64_t operator()(const Index<N>& cell, const T& value) const {
    std::array<std::uint64_t, (sizeof(T) + 7) / 8> words{};
    std::memcpy(words.data(), &value, sizeof(T));
    std::uint64_t digest = 1;
    for (int axis = 0; axis < N; ++axis) digest = mixed(digest + cell[axis]);
    for (const std::uint64_t word : words) digest = mixed(digest + word);
    return digest;
  }
};

using Vector = std::array<double, 3>;

}  // namespace

template <class T, int N>
std::string digest_of(const Array<T, N>& array) {
  return std::to_string(sum("digest", position, read(array), CellDigest{}).get());
}

template std::string digest_of(const Array<float, 1>&);
template std::string digest_of(const Array<float, 2>&);
template std::string digest_of(const Array<float, 3>&);
template std::string digest_of(const Array<double, 1>&);
template std::string digest_of(const Array<double, 2>&);
template std::string digest_of(const Array<double, 3>&);
template std::string digest_of(const Array<Vector, 1>&);
template std::string digest_of(const Array<Vector, 2>&);
template std::string digest_of(const Array<Vector, 3>&);

}  // namespace spillway::apps
