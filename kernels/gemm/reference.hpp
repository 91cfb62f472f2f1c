// The family's host references, in doubles.
#pragma once

#include "gemm/update.hpp"

namespace tiksim::gemm {

/// Gives one member of a batch.
using HostBatch = std::function<tiles::HostMatrix(Index member)>;

/// What a result sums before it is scaled.
struct HostTerms {
  HostBatch member;
  Index members = 1;
  Index depth = 1;  ///< The numbers that each element of a member adds up,
  double size = 0;  ///< and about how large they are.
};

/// The same elements in column-major order, as another shape.
tiles::HostMatrix reshaped(const tiles::HostMatrix& matrix, Index rows, Index cols);

/// The members of an input, each `reshaped` to rows x cols.
HostTerms terms_of(Tik& tik, const tiles::Matrix& input, Index rows, Index cols);
inline HostTerms terms_of(Tik& tik, const tiles::Matrix& input) {
  return terms_of(tik, input, input.rows(), input.cols());
}

HostTerms products(const HostTerms& a, const HostTerms& b, Index depth);

/// Declares that `out` is the terms, `reshaped` to fit and scaled. If it alone is single, they are
/// summed.
void expect(Tik& tik, const tiles::Matrix& out, const HostTerms& terms, const Scaling& scaling);

void expect(Tik& tik, const Update& update);

}  // namespace tiksim::gemm
