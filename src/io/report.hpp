#pragma once

#include "spillway/runtime.hpp"

namespace spillway::detail {

// A report or a trace replaces an earlier one or an empty file, and nothing else. `--force` is for
// the program's outputs: here it would let a forgotten name destroy the input that follows it.

/// Throws FileError if `path`, where a `record` is to go, is a file that is not empty.
void require_no_data(const std::filesystem::path& path, std::string_view record);

/// Throws UsageError if the report or the trace would replace `output`.
void check_not_a_record(const Options& options, const std::filesystem::path& output);

// Both do nothing unless `options.report` is set.

void check_report_path(const Options& options);
void write_report(const Options& options, const RankInfo& info, int ranks,
                  const Statistics& totals);

}  // namespace spillway::detail
