#pragma once

// Values in the text that ranks exchange.

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace spillway::aes {

template <class T>
void put(std::string& message, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    put(message, value.size());
    message += value;
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    message.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
}

/// The next value that was put, which it removes from `message`.
template <class T>
[[nodiscard]] T take(std::string_view& message) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    const auto size = take<std::size_t>(message);
    value = message.substr(0, size);
    message.remove_prefix(size);
  } else {
    message.copy(reinterpret_cast<char*>(&value), sizeof(T));
    message.remove_prefix(sizeof(T));
  }
  return value;
}

}  // namespace spillway::aes
