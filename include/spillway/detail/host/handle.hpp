#pragma once

#include <cstddef>
#include <memory>

#include "spillway/layout.hpp"
#include "spillway/shape.hpp"

namespace spillway::detail {

class Engine;
struct Version;

/// An array without its type: the one claim of the program on the array's current version.
class Handle {
 public:
  Handle() = default;
  Handle(std::shared_ptr<Engine> engine, std::shared_ptr<Version> version);
  Handle(Handle&& other) noexcept = default;
  Handle& operator=(Handle&& other) noexcept;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  /// An array of zero bytes. It takes no memory until something reads it.
  static Handle blank(const std::shared_ptr<Engine>& engine, int axes, const Index3& extent,
                      std::size_t cell_bytes, const Layout& layout);

  /// A blank array that shares this one's partition.
  [[nodiscard]] Handle sibling(const Index3& extent, std::size_t cell_bytes) const;

  [[nodiscard]] bool empty() const { return version_ == nullptr; }

  // These throw UsageError on an empty handle.
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const;
  [[nodiscard]] const std::shared_ptr<Version>& version() const;
  [[nodiscard]] Index3 extent() const;
  [[nodiscard]] Box3 owned() const;

 private:
  std::shared_ptr<Engine> engine_;  // First, because the version returns its memory to it.
  std::shared_ptr<Version> version_;
};

}  // namespace spillway::detail
