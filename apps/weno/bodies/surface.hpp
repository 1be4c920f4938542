#pragma once

#include <vector>

#include "weno/bodies/stl.hpp"
#include "weno/numerics/grid.hpp"

namespace spillway::weno {

/// A closed mesh in a tree of boxes, which tells the signed distance to it.
class Surface {
 public:
  explicit Surface(Mesh mesh);

  /// At the centres of `cells`, with x running fastest, and negative inside. Their sizes stop at
  /// `band` times the cell's longest side. Any thread may call it.
  void distances(const Grid& grid, const Extent& cells, int band, double* to) const;

 private:
  /// Node `n` has the children `2n` and `2n + 1`, each with half of its triangles.
  struct Branch {
    std::size_t node;
    std::size_t first;
    std::size_t end;

    [[nodiscard]] bool is_leaf() const { return end - first <= 4; }
    [[nodiscard]] std::array<Branch, 2> children() const {
      const std::size_t middle = (first + end) / 2;
      return {{{2 * node, first, middle}, {2 * node + 1, middle, end}}};
    }
  };

  struct Bounds {
    Corner low;
    Corner high;
  };

  void build(const Branch& branch);
  [[nodiscard]] double square_gap(const Branch& branch, const Corner& point) const;
  void approach(const Branch& branch, const Corner& point, double& square) const;
  /// Where the line along x through `point` meets triangles, and 1 or -1 for the way that each
  /// faces.
  void pierce(const Branch& branch, const Corner& point,
              std::vector<std::pair<double, int>>& hits) const;

  Mesh mesh_;
  std::vector<Bounds> bounds_;
};

}  // namespace spillway::weno
