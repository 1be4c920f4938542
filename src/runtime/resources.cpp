#include "runtime/resources.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spillway::detail {

Resources::Resources(Communicator& ranks, Setup setup)
    : Setup(std::move(setup)),
      comm(ranks),
      log(ranks.rank() == 0 ? options.log.value_or(LogLevel::warning) : LogLevel::quiet),
      io(std::max(info.threads, 4), info.gpu >= 0
                                        ? parse_cores(info.cores)
                                        : CoreSet{}),  // These threads mostly wait for disks.
      device_pool(*device, info.device_budget),
      host(*device, io, info.host_budget, HostPool::page_bytes_for(weakest.host_bytes),
           options.shuffle.has_value()),
      scratch(info.scratch, host.page_bytes()) {
  log.info(concat(comm.size(), comm.size() == 1 ? " rank on " : " ranks on ",
                  info.device == DeviceKind::cuda ? "cuda (" : "cpu (", info.device_name, "), ",
                  info.threads, info.threads == 1 ? " thread, " : " threads, ",
                  format_bytes(weakest.device_bytes), " of device and ",
                  format_bytes(weakest.host_bytes), " of host memory",
                  comm.size() > 1 ? " each, ghosts by " + info.transport : ""));
  for (const std::string& warning : warnings) log.warning(warning);
}

}  // namespace spillway::detail
