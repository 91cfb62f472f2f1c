// The norms, and reductions of matrices. The results for the rows lie side by side.
#pragma once

#include "../basic/reduce.h"
#include "sizes.h"
#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
  bool isOutputRstd = true;
};

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false;
  bool isNoGamma = false;
  bool isOnlyOutput = false;
};

inline constexpr LayerNormConfig LNCFG_NORM{};
inline constexpr NormalizeConfig NLCFG_NORM{};

struct LayerNormPara {
  uint32_t aLength;
  uint32_t rLength;
  uint32_t rLengthWithPadding;
};

using NormalizePara = LayerNormPara;

#define TIKSIM_NORMS(PARAMETER, WORK, ...)                                                        \
  template <class T, bool = false>                                                                \
  void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma, \
               PARAMETER() sim::Scalar<T> epsilon, const RmsNormTiling& plan, TIKSIM_HERE) {      \
    sim::run_function("RmsNorm",                                                                  \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .scale = gamma,                                                            \
                       .rows = plan.bLength * plan.sLength,                                       \
                       .cols = plan.originalHLength,                                              \
                       .pitch = plan.hLength,                                                     \
                       .epsilon = epsilon},                                                       \
                      WORK, at("RmsNorm"));                                                       \
  }                                                                                               \
  template <class T, bool = false>                                                                \
  void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,                           \
                 const LocalTensor<T>& variance, const LocalTensor<T>& src,                       \
                 const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                         \
                 PARAMETER() sim::Scalar<T> epsilon, const LayerNormTiling& plan, TIKSIM_HERE) {  \
    sim::run_function("LayerNorm",                                                                \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .scale = gamma,                                                            \
                       .shift = beta,                                                             \
                       .mean = mean,                                                              \
                       .variance = variance,                                                      \
                       .rows = plan.bLength * plan.sLength,                                       \
                       .cols = plan.originalHLength,                                              \
                       .pitch = plan.hLength,                                                     \
                       .epsilon = epsilon},                                                       \
                      WORK, at("LayerNorm"));                                                     \
  }                                                                                               \
  template <class T, bool = false, bool = false>                                                  \
  void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,                            \
                const LocalTensor<T>& variance, const LocalTensor<T>& src,                        \
                const LocalTensor<T>& branch, const LocalTensor<T>& beta,                         \
                const LocalTensor<T>& gamma, PARAMETER() sim::Scalar<T> alpha,                    \
                sim::Scalar<T> epsilon, const DeepNormTiling& plan, TIKSIM_HERE) {                \
    sim::run_function("LayerNorm",                                                                \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .other = branch,                                                           \
                       .scale = gamma,                                                            \
                       .shift = beta,                                                             \
                       .mean = mean,                                                              \
                       .variance = variance,                                                      \
                       .rows = plan.bLength * plan.sLength,                                       \
                       .cols = plan.originalHLength,                                              \
                       .pitch = plan.hLength,                                                     \
                       .alpha = alpha,                                                            \
                       .epsilon = epsilon},                                                       \
                      WORK, at("DeepNorm"));                                                      \
  }                                                                                               \
  template <class U, class T, bool = false, const LayerNormConfig& kConfig = LNCFG_NORM>          \
  void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,                       \
                 const LocalTensor<float>& rstd, const LocalTensor<T>& src,                       \
                 const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,          \
                 PARAMETER() const LayerNormPara& shape, const LayerNormSeparateTiling&,          \
                 TIKSIM_HERE) {                                                                   \
    sim::run_function("LayerNorm",                                                                \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .scale = kConfig.isNoGamma ? sim::Input() : gamma,                         \
                       .shift = kConfig.isNoBeta ? sim::Input() : beta,                           \
                       .mean = mean,                                                              \
                       .reciprocal_deviation = rstd,                                              \
                       .rows = shape.aLength,                                                     \
                       .cols = shape.rLength,                                                     \
                       .pitch = shape.rLengthWithPadding,                                         \
                       .epsilon = epsilon},                                                       \
                      WORK, at("LayerNorm"));                                                     \
  }                                                                                               \
  template <class U, class T, bool = false, const NormalizeConfig& kConfig = NLCFG_NORM>          \
  void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd,                       \
                 const LocalTensor<float>& mean, const LocalTensor<float>& variance,              \
                 const LocalTensor<T>& src, const LocalTensor<U>& gamma,                          \
                 const LocalTensor<U>& beta, PARAMETER() float epsilon,                           \
                 const NormalizePara& shape, TIKSIM_HERE) {                                       \
    sim::run_function("Normalize",                                                                \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .scale = kConfig.isNoGamma ? sim::Input() : gamma,                         \
                       .shift = kConfig.isNoBeta ? sim::Input() : beta,                           \
                       .mean = mean,                                                              \
                       .variance = variance,                                                      \
                       .reciprocal_deviation = rstd,                                              \
                       .rows = shape.aLength,                                                     \
                       .cols = shape.rLength,                                                     \
                       .pitch = shape.rLengthWithPadding,                                         \
                       .epsilon = epsilon},                                                       \
                      WORK, at("Normalize"));                                                     \
  }
TIKSIM_BOTH_FORMS(TIKSIM_NORMS, )
#undef TIKSIM_NORMS

struct SumParams {
  uint32_t outter = 1;
  uint32_t inner;
  uint32_t n;
};

using MeanParams = SumParams;

enum class CumSumAlgorithm : uint8_t { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

#define TIKSIM_SUMS(PARAMETER, WORK, ...)                                                       \
  template <class T, int32_t = -1, bool = false, bool = false>                                  \
  void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                \
           PARAMETER() const SumParams& shape, TIKSIM_HERE) {                                   \
    sim::run_function(                                                                          \
        "Sum of rows",                                                                          \
        {.dst = dst, .src = src, .rows = shape.outter, .cols = shape.n, .pitch = shape.inner},  \
        WORK, at("Sum"));                                                                       \
  }                                                                                             \
  template <class T, class = T, bool = false, bool = false, int32_t = -1>                       \
  void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
            PARAMETER() const MeanParams& shape, TIKSIM_HERE) {                                 \
    sim::run_function("Sum of rows",                                                            \
                      {.dst = dst,                                                              \
                       .src = src,                                                              \
                       .rows = shape.outter,                                                    \
                       .cols = shape.n,                                                         \
                       .pitch = shape.inner,                                                    \
                       .alpha = 1.0 / shape.n},                                                 \
                      WORK, at("Mean"));                                                        \
  }                                                                                             \
  template <class T, const CumSumConfig& kConfig = defaultCumSumConfig>                         \
  void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& last_row,                        \
              const LocalTensor<T>& src, PARAMETER() const CumSumInfo& shape, TIKSIM_HERE) {    \
    const uint32_t cols = shape.inner;                                                          \
    if (kConfig.isLastAxis)                                                                     \
      sim::run_function("CumSum", {.dst = dst, .src = src, .rows = shape.outter, .cols = cols}, \
                        WORK, at("CumSum"));                                                    \
    for (uint32_t row = 0; !kConfig.isLastAxis && row < shape.outter; ++row) {                  \
      row == 0 ? Muls(dst, src, T(1), cols, at)                                                 \
               : Add(dst[row * cols], dst[(row - 1) * cols], src[row * cols], cols, at);        \
      sim::pipe_barrier(tiksim::Pipe::V, at("CumSum"));                                         \
    }                                                                                           \
    if (kConfig.outputLastRow) Muls(last_row, dst[(shape.outter - 1) * cols], T(1), cols, at);  \
  }
TIKSIM_BOTH_FORMS(TIKSIM_SUMS, )
#undef TIKSIM_SUMS

namespace Pattern::Reduce {

struct AR : std::true_type {};   ///< Each row gives a result.
struct RA : std::false_type {};  ///< Each column does.

}  // namespace Pattern::Reduce

#define TIKSIM_REDUCE(PARAMETER, WORK, Name, kind, averages)                         \
  template <class T, class EachRow, bool = false>                                    \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                    \
            PARAMETER() const uint32_t* shape, bool rows_are_padded, TIKSIM_HERE) {  \
    const tiksim::Index pitch =                                                      \
        tiksim::round_up(shape[1], rows_are_padded ? ONE_BLK_SIZE / sizeof(T) : 1);  \
    sim::run_function(EachRow::value ? kind " of rows" : kind " of columns",         \
                      {.dst = dst,                                                   \
                       .src = src,                                                   \
                       .rows = shape[0],                                             \
                       .cols = shape[1],                                             \
                       .pitch = pitch,                                               \
                       .alpha = averages ? 1.0 / shape[EachRow::value ? 1 : 0] : 1}, \
                      WORK, at(#Name));                                              \
  }
TIKSIM_BOTH_FORMS(TIKSIM_REDUCE, ReduceSum, "Sum", false)
TIKSIM_BOTH_FORMS(TIKSIM_REDUCE, ReduceMean, "Sum", true)
TIKSIM_BOTH_FORMS(TIKSIM_REDUCE, ReduceMax, "Max", false)
TIKSIM_BOTH_FORMS(TIKSIM_REDUCE, ReduceMin, "Min", false)
#undef TIKSIM_REDUCE

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
