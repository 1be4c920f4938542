// What every transport must do.

#include "comm/link.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "api/engine.hpp"
#include "base/text.hpp"
#include "cluster/nccl_link.hpp"
#include "support/world.hpp"

namespace spillway::test {
namespace {

using detail::Parcel;

class Links : public testing::TestWithParam<Transport> {
 protected:
  void SetUp() override {
    Options options = quiet();
    options.transport = GetParam();
    if (GetParam() == Transport::mpi) {
      options.device = DeviceKind::cpu;
      options.shuffle = 1;
    } else {
      int rank = 0;
      int ranks = 0;
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      MPI_Comm_size(MPI_COMM_WORLD, &ranks);
      if (!on_gpu() || detail::why_no_nccl() || ranks < 2 || ranks > 4) {
        GTEST_SKIP() << "NCCL is tested on a GPU, with 2 to 4 ranks";
      }
      // NCCL lets ranks share a GPU only if it takes them for different hosts.
      setenv("NCCL_HOSTID", fmt::format("host-{}", rank).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    }
    runtime_ = std::make_unique<Runtime>(MPI_COMM_WORLD, quiet());
    setup_ = detail::set_up(comm(), options, {.ranks = 0});
  }

  void TearDown() override {
    memory_.clear();
    setup_.link.reset();
    setup_.device.reset();
    runtime_.reset();
  }

  [[nodiscard]] detail::Communicator& comm() const { return runtime_->engine()->comm(); }
  [[nodiscard]] int rank_at(int distance) const {
    return (runtime_->rank() + distance + runtime_->ranks()) % runtime_->ranks();
  }

  /// What `sender` puts in its parcel of that `number`.
  static std::vector<std::byte> content(int sender, int number, std::size_t size) {
    std::vector<std::byte> bytes(size);
    for (std::size_t i = 0; i < size; ++i)
      bytes[i] = static_cast<std::byte>((i + 7 * sender + 31 * number) % 251);
    return bytes;
  }

  void copy(const Parcel& parcel, std::vector<std::byte>& bytes, detail::Toward toward) const {
    detail::Device& device = *setup_.device;
    device.copy(detail::Queue::up, {.width = bytes.size()}, parcel.bytes.data(), bytes.data(),
                toward);
    detail::await(device, device.ticket(detail::Queue::up));
  }

  Parcel parcel(int peer, std::vector<std::byte> bytes) {
    const Parcel made{
        peer,
        {memory_.emplace_back(setup_.device->allocate(bytes.size(), false)).get(), bytes.size()}};
    copy(made, bytes, detail::Toward::near);
    return made;
  }

  /// Parcel `i` goes `distances[i]` ranks on.
  void check_exchange(const std::vector<int>& distances, std::size_t size) {
    std::vector<Parcel> sends;
    std::vector<Parcel> receives;
    for (int i = 0; i < std::ssize(distances); ++i) {
      sends.push_back(parcel(rank_at(distances[i]), content(rank_at(0), i, size + i)));
      receives.push_back(parcel(rank_at(-distances[i]), std::vector<std::byte>(size + i)));
      sends.back().wave = receives.back().wave = i / 2 * 3;
    }
    comm().together_with_alarm("exchange",
                               [&] { setup_.link->start(sends, receives)->finish(comm()); });
    for (int i = 0; i < std::ssize(distances); ++i) {
      std::vector<std::byte> arrived(size + i);
      copy(receives[i], arrived, detail::Toward::far);
      EXPECT_TRUE(arrived == content(receives[i].peer, i, size + i)) << "parcel " << i;
    }
  }

  std::unique_ptr<Runtime> runtime_;
  detail::Setup setup_;
  std::vector<detail::DeviceMemory> memory_;
};

TEST_P(Links, CarryParcelsOfAnySizeBetweenAnyRanksInOrder) {
  check_exchange({}, 1);
  for (const std::size_t size : {std::size_t{1}, std::size_t{4099}, 9 * MiB})
    check_exchange({1, -1}, size);
  check_exchange({1, 1, 1, 1}, 1000);
  std::vector<int> all;
  for (int distance = 1; distance < runtime_->ranks(); ++distance) all.push_back(distance);
  check_exchange(all, 70'001);
}

TEST_P(Links, LetRanksWithNothingToMoveGoOnAndKeepTheOthersWorking) {
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  const int last = runtime_->ranks() - 1;
  if (runtime_->rank() == 0) sends.push_back(parcel(last, content(0, 0, MiB)));
  if (runtime_->rank() == last) receives.push_back(parcel(0, std::vector<std::byte>(MiB)));
  int calls = 0;
  comm().together_with_alarm("exchange", [&] {
    if (runtime_->rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(300));
    for (const auto delivery = setup_.link->start(sends, receives); !delivery->finished();
         ++calls) {
      delivery->advance();
    }
  });
  if (runtime_->rank() != last) return;
  std::vector<std::byte> arrived(MiB);
  copy(receives[0], arrived, detail::Toward::far);
  EXPECT_TRUE(arrived == content(0, 0, MiB));
  EXPECT_GT(calls, 0);
}

INSTANTIATE_TEST_SUITE_P(Transports, Links, testing::Values(Transport::mpi, Transport::nccl),
                         [](const auto& which) {
                           return which.param == Transport::mpi ? "mpi" : "nccl";
                         });

}  // namespace
}  // namespace spillway::test
