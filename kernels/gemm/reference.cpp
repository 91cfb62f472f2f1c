#include "gemm/reference.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace tiksim::gemm {

using namespace tiles;

namespace {

void add_scaled(HostMatrix& sum, double factor, const HostMatrix& term) {
  for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += factor * term.values[i];
}

}  // namespace

HostMatrix reshaped(const HostMatrix& matrix, Index rows, Index cols) {
  if (rows == matrix.rows) return matrix;
  HostMatrix result(rows, cols);
  for (Index q = 0; q < rows * cols; ++q)
    result(q % rows, q / rows) = matrix(q % matrix.rows, q / matrix.rows);
  return result;
}

HostTerms terms_of(Tik& tik, const Matrix& input, Index rows, Index cols) {
  // A single matrix serves every member, so it is read once.
  const auto last = std::make_shared<std::optional<HostMatrix>>();
  const auto member = [&tik, input, rows, cols, last](Index index) {
    if (input.members > 1 || !*last)
      *last = reshaped(host_matrix(tik, input.member(index)), rows, cols);
    return **last;
  };
  return {member, input.members, 1, typical_size(tik, input.tensor())};
}

HostTerms products(const HostTerms& a, const HostTerms& b, Index depth) {
  return {[a, b](Index index) { return product(a.member(index), b.member(index)); },
          std::max(a.members, b.members), depth, a.size * b.size};
}

void expect(Tik& tik, const Matrix& out, const HostTerms& terms, const Scaling& scaling) {
  const Index summed = out.members == 1 ? terms.members : 1;
  const HostTerms c = scaling.beta == 0 ? HostTerms{} : terms_of(tik, scaling.c);
  Tolerance tolerance =
      sum_tolerance(DType::f32, summed * terms.depth, std::abs(scaling.alpha) * terms.size);
  // c may cancel the sum, but not its error.
  tolerance.absolute += 2 * tolerance.relative * std::abs(scaling.beta) * c.size;

  const Gm<> tensor = out.tensor();
  tik.reference(tensor, tolerance, [&] {
    std::vector<double> expected(tensor.size());
    for (Index member = 0; member < out.members; ++member) {
      HostMatrix result(out.rows(), out.cols());
      for (Index i = member; i < member + summed; ++i)
        add_scaled(result, scaling.alpha, reshaped(terms.member(i), out.rows(), out.cols()));
      if (c.member) add_scaled(result, scaling.beta, c.member(member));
      scatter(expected, out.member(member), result);
    }
    return expected;
  });
}

void expect(Tik& tik, const Update& update) {
  expect(tik, update.out,
         products(terms_of(tik, update.a), terms_of(tik, update.b), update.a.cols()),
         update.scaling);
}

}  // namespace tiksim::gemm
