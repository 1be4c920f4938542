#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "spillway/runtime.hpp"

namespace spillway::apps {

inline std::string kind_of(const RankInfo& info) {
  return info.device == DeviceKind::cuda ? "cuda" : "cpu";
}

inline nlohmann::ordered_json json_of(const std::vector<RankInfo>& ranks) {
  nlohmann::ordered_json list;
  for (const RankInfo& info : ranks) {
    list.push_back({{"rank", list.size()},
                    {"host", info.host},
                    {"device", kind_of(info)},
                    {"device_name", info.device_name},
                    {"gpu", info.gpu},
                    {"device_budget", info.device_budget},
                    {"host_budget", info.host_budget},
                    {"cores", info.cores},
                    {"threads", info.threads},
                    {"transport", info.transport},
                    {"scratch", info.scratch},
                    {"warnings", info.warnings}});
  }
  return list;
}

/// Bytes that are no UTF-8, as a path may have, are replaced.
inline std::string text_of(const nlohmann::ordered_json& json) {
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace spillway::apps
