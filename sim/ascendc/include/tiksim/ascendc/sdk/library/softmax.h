// Softmax and its kin. A sum or a maximum of a row fills a block.
#pragma once

#include "sizes.h"
#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;

  /// Runs a function on these rows. Without a shape it takes the tensor's, or else the tiling's.
  template <bool kIsNz, class T, class Tiling>
  void run(std::string_view name, sim::LibraryArgs args, const LocalTensor<T>& src,
           const Tiling& plan, const sim::Work& work, const sim::Call& at) const {
    if (kIsNz) sim::not_provided("softmax in the NZ format", at);
    const ShapeInfo own = src.GetShapeInfo();
    args.src = src;
    args.packed = name.starts_with("packed");
    if (srcM != 0 && srcK != 0) {
      args.rows = srcM;
      args.pitch = srcK;
      args.cols = oriSrcK;
    } else if (own.shapeDim > 0) {
      args.pitch = own.shape[own.shapeDim - 1];
      args.rows = GetShapeSize(own) / args.pitch;
      args.cols = own.originalShape[own.originalShapeDim - 1];
    } else {
      args.rows = plan.srcM;
      args.pitch = args.cols = plan.srcK;
    }
    args.dst_pitch = args.pitch;
    sim::run_function(name, args, work, at);
  }
};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape,
                                                 uint32_t /*element_bytes*/, uint32_t /*sum_bytes*/,
                                                 uint32_t /*work_bytes*/, bool /*updates*/ = false,
                                                 bool /*is_whole_blocks*/ = false,
                                                 bool /*is_nz*/ = false, bool /*packs*/ = false) {
  return {static_cast<int32_t>(shape.srcM), static_cast<int32_t>(shape.srcK)};
}

template <class... Others>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t cols, Others...) {
  return {static_cast<int32_t>(rows), static_cast<int32_t>(cols)};
}

#define TIKSIM_SOFTMAX(PARAMETER, WORK, ...)                                                       \
  template <class T, bool = false, bool = false, bool kIsNz = false,                               \
            const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, class U>                           \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,    \
               const LocalTensor<T>& src, PARAMETER() const SoftMaxTiling& plan,                   \
               const SoftMaxShapeInfo& shape = {}, TIKSIM_HERE) {                                  \
    shape.run<kIsNz>("SoftMax", {.dst = dst, .sum = sum, .max = max}, src, plan, WORK,             \
                     at("SoftMax"));                                                               \
  }                                                                                                \
  template <class T, bool = false, bool = false,                                                   \
            const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>                                    \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
               PARAMETER() const SoftMaxTiling& plan, const SoftMaxShapeInfo& shape = {},          \
               TIKSIM_HERE) {                                                                      \
    shape.run<false>("SoftMax", {.dst = dst}, src, plan, WORK, at("SoftMax"));                     \
  }                                                                                                \
  template <class T, bool = false, bool kIsNz = false>                                             \
  void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max, \
                  const LocalTensor<T>& src, PARAMETER() const LogSoftMaxTiling& plan,             \
                  const SoftMaxShapeInfo& shape = {}, TIKSIM_HERE) {                               \
    shape.run<kIsNz>("LogSoftMax", {.dst = dst, .sum = sum, .max = max}, src, plan, WORK,          \
                     at("LogSoftMax"));                                                            \
  }                                                                                                \
  template <class T, bool = false, bool = false, bool kIsNz = false,                               \
            const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, class U>                           \
  void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<U>& sum,                         \
                     const LocalTensor<U>& max, const LocalTensor<T>& src,                         \
                     PARAMETER() const SoftMaxTiling& plan, const SoftMaxShapeInfo& shape = {},    \
                     TIKSIM_HERE) {                                                                \
    shape.run<kIsNz>("SimpleSoftMax", {.dst = dst, .old_sum = sum, .old_max = max}, src, plan,     \
                     WORK, at("SimpleSoftMax"));                                                   \
  }                                                                                                \
  template <class T, bool kUpdates = false, bool = false, bool = false, bool kIsNz = false,        \
            const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG, class U>                           \
  void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& sum,                        \
                      const LocalTensor<U>& max, const LocalTensor<T>& src,                        \
                      const LocalTensor<T>& correction, const LocalTensor<U>& old_sum,             \
                      const LocalTensor<U>& old_max, PARAMETER() const SoftMaxTiling& plan,        \
                      const SoftMaxShapeInfo& shape = {}, TIKSIM_HERE) {                           \
    sim::LibraryArgs args{.dst = dst, .sum = sum, .max = max};                                     \
    if (kUpdates)                                                                                  \
      std::tie(args.correction, args.old_sum, args.old_max) =                                      \
          std::tuple<tiksim::Operand, tiksim::Operand, tiksim::Operand>(correction, old_sum,       \
                                                                        old_max);                  \
    shape.run<kIsNz>(                                                                              \
        kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL ? "SoftmaxFlashV2" : "packed SoftmaxFlashV2",  \
        args, src, plan, WORK, at("SoftmaxFlashV2"));                                              \
  }                                                                                                \
  template <class T, bool = false, bool kIsNz = false>                                             \
  void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,                      \
                   const LocalTensor<T>& src, PARAMETER() const SoftMaxTiling& plan,               \
                   bool gives_sums = false, const SoftMaxShapeInfo& shape = {}, TIKSIM_HERE) {     \
    sim::LibraryArgs args{.other = gradient};                                                      \
    (gives_sums ? args.sum : args.dst) = dst;                                                      \
    shape.run<kIsNz>("SoftmaxGrad", args, src, plan, WORK, at("SoftmaxGrad"));                     \
  }                                                                                                \
  template <class T, bool = false, bool kIsNz = false>                                             \
  void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,                 \
                        const LocalTensor<T>& src, PARAMETER() const SoftMaxTiling& plan,          \
                        const SoftMaxShapeInfo& shape = {}, TIKSIM_HERE) {                         \
    shape.run<kIsNz>("SoftmaxGrad", {.other = gradient, .sum = dst}, src, plan, WORK,              \
                     at("SoftmaxGradFront"));                                                      \
  }
TIKSIM_BOTH_FORMS(TIKSIM_SOFTMAX, )
#undef TIKSIM_SOFTMAX

/// Fills each row whose maximum has the bits `from`, and says whether there was any.
template <class T, class U, bool kIsNz = false, uint8_t kIsPacked = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from,
                      sim::Scalar<T> to, const SoftMaxShapeInfo& shape, TIKSIM_HERE) {
  if (kIsNz) sim::not_provided("softmax in the NZ format", at("AdjustSoftMaxRes"));
  const auto bits =
      max.template ReinterpretCast<std::conditional_t<sizeof(U) == 2, uint16_t, uint32_t>>();
  sim::order({tiksim::Pipe::V, tiksim::Pipe::S}, at("AdjustSoftMaxRes"));
  bool adjusted = false;
  for (uint32_t row = 0; row < shape.srcM; ++row) {
    if (bits.GetValue(kIsPacked != 0 ? row : row * ONE_BLK_SIZE / sizeof(U), at) != from) continue;
    Duplicate(result[row * shape.srcK], to, shape.srcK, at);
    adjusted = true;
  }
  return adjusted;
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
