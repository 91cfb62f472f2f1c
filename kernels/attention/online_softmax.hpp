// The vector unit's part of the fused kernel. Its matrices have a column for each query, so that
// maxima, sums and rescaling all run along the lanes.
#pragma once

#include "attention/key_walk.hpp"

namespace tiksim::attention {

class OnlineSoftmax {
 public:
  /// `weigh` may run this many steps ahead of `accumulate`.
  static constexpr Index kMaxLead = 3;

  static Index ub_bytes(Index queries, Index step_keys, Index dim);

  /// For `queries` at a time. Under `causal` none sees a later key.
  OnlineSoftmax(Core& core, Index queries, Index step_keys, Index dim, double scale, bool causal);

  /// Turns a step's scores into f16 weights, relative to each query's largest score so far.
  Matrix weigh(const Step& step, const Matrix& scores, Index first_query,
               Source at = Source::current());
  /// Adds the values that those weights gave. After the last step, stores the rows `y`.
  void accumulate(const Step& step, const Matrix& values, const Matrix& y,
                  Source at = Source::current());
  void store_zeros(const Matrix& y, Source at = Source::current());

 private:
  void hide_keys(const Step& step, const Matrix& scores, Index first_query);
  void store_transposed(const Matrix& y, const Matrix& result);

  Core& core_;
  double scale_;
  bool causal_;
  Index weighed_ = 0;
  Index accumulated_ = 0;
  Tensor<Buffer::UB, half> weights_;
  Tensor<Buffer::UB, float> total_;
  Tensor<Buffer::UB, half> narrow_;
  Tensor<Buffer::UB, half> rows_;
  Tensor<Buffer::UB, float> triangle_;
  Ring<Buffer::UB, float> maxima_;
  Ring<Buffer::UB, float> sums_;
  Ring<Buffer::UB, float> decays_;  ///< By how much a step's larger maximum shrinks earlier terms.
};

}  // namespace tiksim::attention
