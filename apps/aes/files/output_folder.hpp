#pragma once

// The folders of an output. These functions are for rank 0, and throw FileError.

#include "aes/files/listing.hpp"
#include "aes/task.hpp"
#include "spillway/folder_lock.hpp"

namespace spillway::aes {

/// Makes the listing's folders and, if need be, the unfinished mark, and removes from them the
/// partial files of a run that was killed. The lock keeps other runs out.
[[nodiscard]] FolderLock prepare_output_folder(const Task& task, const Listing& listing);

/// Makes the names of the new files last.
void sync_output_folder(const Task& task, const Listing& listing);

void remove_unfinished_mark(const Task& task);

}  // namespace spillway::aes
