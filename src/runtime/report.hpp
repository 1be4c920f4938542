#pragma once

#include "spillway/runtime.hpp"

namespace spillway::detail {

// Both do nothing unless `options.report` is set. An earlier report is replaced without asking.

void check_report_path(const Options& options);

/// Throws UsageError if the report or the trace would replace `output`.
void check_not_a_record(const Options& options, const std::filesystem::path& output);
void write_report(const Options& options, const RankInfo& info, int ranks,
                  const Statistics& totals);

}  // namespace spillway::detail
