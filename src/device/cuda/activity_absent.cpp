#include "device/cuda/activity.hpp"
#include "spillway/error.hpp"

namespace spillway::detail {

std::shared_ptr<void> record_gpu_activity(Recorder& /*recorder*/, bool /*with_calls*/) {
  throw DeviceError("this build has no CUPTI");
}

}  // namespace spillway::detail
