// For host references: dense matrices of doubles, multiplied by OpenBLAS.
#pragma once

#include <vector>

#include "tiksim/tiles/matrix.hpp"

namespace tiksim::tiles {

/// Row-major.
struct HostMatrix {
  HostMatrix(Index row_count, Index col_count)
      : rows(row_count), cols(col_count), values(static_cast<std::size_t>(rows * cols)) {}

  double& operator()(Index row, Index col) { return values[row * cols + col]; }
  double operator()(Index row, Index col) const { return values[row * cols + col]; }
  HostMatrix t() const;

  Index rows;
  Index cols;
  std::vector<double> values;
};

/// A view of an input, as it was before any launch.
HostMatrix host_matrix(Tik& tik, const Matrix& input);

/// Writes `values` where `place` lies in `tensor`, the storage of a whole output.
void scatter(std::vector<double>& tensor, const Matrix& place, const HostMatrix& values);

HostMatrix product(const HostMatrix& a, const HostMatrix& b);
/// Of two views of inputs. Large ones are never whole in memory as doubles.
HostMatrix product(Tik& tik, const Matrix& a, const Matrix& b);

/// The relative spacing of a type's values; 0 for integers.
double spacing_of(DType type);

/// What rounding to `type` allows.
Tolerance rounding_tolerance(DType type);

/// The root mean square of a sample of an input's finite elements; 0 where values are not computed.
double typical_size(Tik& tik, const Gm<>& input);

/// For a sum of `terms` products of about `product_size`, accumulated in f32 and rounded to `out`.
Tolerance sum_tolerance(DType out, Index terms, double product_size);

}  // namespace tiksim::tiles
