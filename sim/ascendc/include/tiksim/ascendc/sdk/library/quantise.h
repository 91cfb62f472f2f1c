// Quantisation to 8 bits, and the ways back.
#pragma once

#include "work.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

struct AscendQuantConfig {
  uint32_t calcCount = 0;
  uint32_t offsetCount = 0;
  uint32_t scaleCount = 0;
  uint32_t workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{};

#define TIKSIM_QUANT(PARAMETER, WORK, ...)                                                        \
  template <class T, bool = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG>           \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                     \
                   PARAMETER() float scale, float offset, uint32_t count = 0, TIKSIM_HERE) {      \
    sim::run_function("AscendQuant",                                                              \
                      {.dst = dst,                                                                \
                       .src = src,                                                                \
                       .scale = scale,                                                            \
                       .shift = offset,                                                           \
                       .cols = count != 0 ? count : src.GetSize()},                               \
                      WORK, at("AscendQuant"));                                                   \
  }                                                                                               \
  template <class T, bool = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG>           \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                     \
                   PARAMETER() const LocalTensor<T>& scale, sim::Scalar<T> offset,                \
                   uint32_t channels = 0, uint32_t count = 0, TIKSIM_HERE) {                      \
    sim::run_by_channel("AscendQuant",                                                            \
                        {.dst = dst, .src = src, .scale = scale, .shift = sim::input_of(offset)}, \
                        channels != 0 ? channels : scale.GetSize(),                               \
                        count != 0 ? count : src.GetSize(), WORK, at("AscendQuant"));             \
  }                                                                                               \
  template <class T, bool = false, const AscendQuantConfig& = ASCEND_QUANT_DEFAULT_CFG>           \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                     \
                   PARAMETER() const LocalTensor<T>& scale, const LocalTensor<T>& offset,         \
                   uint32_t channels = 0, uint32_t = 0, uint32_t count = 0, TIKSIM_HERE) {        \
    sim::run_by_channel("AscendQuant", {.dst = dst, .src = src, .scale = scale, .shift = offset}, \
                        channels != 0 ? channels : scale.GetSize(),                               \
                        count != 0 ? count : src.GetSize(), WORK, at("AscendQuant"));             \
  }
TIKSIM_BOTH_FORMS(TIKSIM_QUANT, )
#undef TIKSIM_QUANT

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;

  template <class T, DeQuantMode kMode>
  sim::LibraryArgs with(const LocalTensor<T>& dst, const tiksim::Operand& src,
                        const sim::Input& scale) const {
    constexpr uint32_t kBlock = ONE_BLK_SIZE / sizeof(T);
    if (kMode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW && m == 1 && calCount != 0 &&
        calCount % kBlock == 0 && n % calCount == 0)
      return {.dst = dst, .src = src, .scale = scale, .rows = n / calCount, .cols = calCount};
    return {.dst = dst,
            .src = src,
            .scale = scale,
            .rows = m,
            .cols = calCount,
            .pitch = n,
            .dst_pitch = tiksim::round_up(n, kBlock)};
  }
};

#define TIKSIM_DEQUANT(PARAMETER, WORK, ...)                                                       \
  template <class T, class U, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>            \
  void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                   \
                     const LocalTensor<U>& scale, PARAMETER() const DequantParams& shape,          \
                     TIKSIM_HERE) {                                                                \
    sim::run_function("AscendDequant", shape.with<T, kMode>(dst, src, scale), WORK,                \
                      at("AscendDequant"));                                                        \
  }                                                                                                \
  template <class T, sim::Number U, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>      \
  void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, U scale,          \
                     PARAMETER() const DequantParams& shape, TIKSIM_HERE) {                        \
    sim::run_function("AscendDequant", shape.with<T, kMode>(dst, src, sim::input_of(scale)), WORK, \
                      at("AscendDequant"));                                                        \
  }                                                                                                \
  template <class T, class U, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>            \
  void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                   \
                     const LocalTensor<U>& scale, PARAMETER() uint32_t count = 0, TIKSIM_HERE) {   \
    const DequantParams shape{1, src.GetSize(), count != 0 ? count : scale.GetSize()};             \
    sim::run_function("AscendDequant", shape.with<T, kMode>(dst, src, scale), WORK,                \
                      at("AscendDequant"));                                                        \
  }
TIKSIM_BOTH_FORMS(TIKSIM_DEQUANT, )
#undef TIKSIM_DEQUANT

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0;
  uint32_t offsetWidth = 0;
  uint32_t scaleHeight = 0;
  uint32_t scaleWidth = 0;

  /// `src` is [k, n], or [n, k] if it is transposed. Along k, each group has scales of its own.
  template <bool kTransposed, class U, class T>
  void run(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Input offset,
           sim::Input scale, uint32_t k, const sim::Work& work, const sim::Call& at) const {
    const uint32_t n = src.GetSize() / k;
    const uint32_t groups = std::max(kTransposed ? scaleWidth : scaleHeight, 1U);
    if (std::is_same_v<U, int4b_t> || (kTransposed && groups > 1))
      sim::not_provided("this call for 4-bit integers, or for groups of a transposed matrix", at);
    // As on the chip, only bf16 goes by way of f32.
    const char* name =
        std::is_same_v<T, half>
            ? (kTransposed ? "transposed AscendAntiQuant in f16" : "AscendAntiQuant in f16")
            : (kTransposed ? "transposed AscendAntiQuant" : "AscendAntiQuant");
    for (uint32_t first = 0; first < k * n; first += k / groups * n) {
      sim::run_function(name,
                        {.dst = dst[first],
                         .src = src[first],
                         .scale = scale,
                         .shift = offset,
                         .rows = kTransposed ? n : k / groups,
                         .cols = kTransposed ? k : n},
                        work, at);
      scale.tensor.offset += n * sizeof(T);
      offset.tensor.offset += n * sizeof(T);
    }
  }
};

#define TIKSIM_ANTI_QUANT(PARAMETER, WORK, Factor)                                                 \
  template <class U, class T, bool kTransposed>                                                    \
  void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Factor& offset, \
                       const Factor& scale, PARAMETER() uint32_t k,                                \
                       const AntiQuantShapeInfo& shape = {}, TIKSIM_HERE) {                        \
    shape.run<kTransposed>(dst, src, sim::input_of(offset), sim::input_of(scale), k, WORK,         \
                           at("AscendAntiQuant"));                                                 \
  }
TIKSIM_BOTH_FORMS(TIKSIM_ANTI_QUANT, LocalTensor<T>)
TIKSIM_BOTH_FORMS(TIKSIM_ANTI_QUANT, sim::Scalar<T>)
#undef TIKSIM_ANTI_QUANT

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
