#include "spillway/detail/host/handle.hpp"

#include "api/engine.hpp"

namespace spillway::detail {

Handle::Handle(std::shared_ptr<Engine> engine, std::shared_ptr<Version> version)
    : engine_(std::move(engine)), version_(std::move(version)) {
  version_->held = true;
}

Handle& Handle::operator=(Handle&& other) noexcept {
  Handle incoming(std::move(other));
  engine_.swap(incoming.engine_);
  version_.swap(incoming.version_);
  return *this;
}

Handle::~Handle() {
  if (version_) version_->held = false;
}

Handle Handle::blank(const std::shared_ptr<Engine>& engine, int axes, const Index3& extent,
                     std::size_t cell_bytes, const Layout& layout) {
  Handle handle(engine, engine->make_version(axes, extent, cell_bytes, layout));
  handle.version_->origin = plan::Origin::blank;
  return handle;
}

Handle Handle::sibling(const Index3& extent, std::size_t cell_bytes) const {
  const std::shared_ptr<Family>& family = version()->family;
  Handle handle(engine_,
                engine_->make_version(family->partition.axes(), extent, cell_bytes,
                                      {family->wanted_ranks, version_->may_spill}, family));
  handle.version_->origin = plan::Origin::blank;

  return handle;
}

const std::shared_ptr<Version>& Handle::version() const {
  if (!version_) {
    throw UsageError("an array is used that is empty: default-constructed or moved from");
  }
  return version_;
}

const std::shared_ptr<Engine>& Handle::engine() const {
  static_cast<void>(version());
  return engine_;
}

Index3 Handle::extent() const { return version()->extent; }

Box3 Handle::owned() const { return version()->share(engine()->comm().rank()).box; }

}  // namespace spillway::detail
