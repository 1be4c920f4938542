#include <algorithm>

#include "comm/link.hpp"
#include "comm/messages.hpp"
#include "spillway/size.hpp"

namespace spillway::detail {
namespace {

std::vector<Message> messages_of(std::span<const Parcel> parcels) {
  constexpr std::size_t most = 8 * MiB;
  std::vector<Message> messages;
  for (const Parcel& parcel : parcels) {
    for (std::size_t at = 0; at < parcel.bytes.size(); at += most) {
      messages.push_back({parcel.peer, std::min(most, parcel.bytes.size() - at),
                          [=] { return &parcel.bytes[at]; }, [](std::byte*) {}, parcel.wave});
    }
  }
  return messages;
}

class MpiLink final : public Link {
 public:
  explicit MpiLink(Communicator& comm) : comm_(&comm) {}

  std::unique_ptr<Delivery> start(std::span<const Parcel> sends,
                                  std::span<const Parcel> receives) override {
    return start_messages(*comm_, messages_of(sends), messages_of(receives));
  }

 private:
  Communicator* comm_;
};

}  // namespace

std::unique_ptr<Link> make_mpi_link(Communicator& comm) { return std::make_unique<MpiLink>(comm); }

}  // namespace spillway::detail
