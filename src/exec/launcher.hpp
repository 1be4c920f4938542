#pragma once

#include <functional>
#include <span>
#include <vector>

#include "exec/window_memory.hpp"

namespace spillway::detail {

/// Puts the launches of a pass on the compute queue, and looks after their tables and accumulators.
class Launcher {
 public:
  /// Without `staging`, kernels read global memory directly. The others must outlive it.
  Launcher(Device& device, const Job& job, const WindowMemory& memory, const plan::Machine& machine,
           bool staging);

  /// Adds the upload of the tables, and of zeros for the accumulators.
  void upload_small_data(Lane& up) const;

  /// Runs launch `j` on `positions`, which may lie beyond the faces of a periodic axis.
  void launch(int j, const Box3& positions);

  /// Adds the download of the accumulators to `words`.
  void download_words(Lane& down);

  /// Throws BoundsError if a checked launch has left its reach. It follows that download.
  void check_reads() const;

  /// Tells the fused kernels that were timed what they took. The launches must be done.
  void note_timings() const;

  /// This rank's accumulators for launch `j`.
  [[nodiscard]] std::span<Word> words(int j);

 private:
  struct Timed {
    KnownFusion* kernel;
    double cell_steps;
  };

  void launch_piece(int j, const Box3& box, const Index3& by);
  // In these three, the family's positions stand at `by` in the frame.
  [[nodiscard]] Box3 owned_part(const Box3& box, const Index3& by) const;
  [[nodiscard]] Located locate(int j, std::size_t k, const Box3& box, const Index3& by) const;
  [[nodiscard]] Piece make_piece(int j, const Box3& positions, const Index3& by) const;
  void fill_edges(const Record& record, const Piece& piece) const;
  void run(const Record& record, Piece piece) const;
  void run_steps(int j, Piece piece);
  void enqueue(const LaunchLabel& label, std::function<void(const Processor&)> work) const;

  Device* device_;
  const Job* job_;
  const WindowMemory* memory_;
  const plan::Machine* machine_;
  bool staging_;
  // The extra buffer holds all the accumulators and checks, then all the tables and spare
  // accumulators, then the workspace. These have the place of each for each launch of the pass.
  std::vector<std::size_t> words_at_;
  std::vector<std::size_t> strays_at_;
  std::vector<std::size_t> spares_at_;
  std::vector<std::size_t> tables_at_;
  std::vector<Word> words_;
  std::vector<Timed> timed_;
};

}  // namespace spillway::detail
